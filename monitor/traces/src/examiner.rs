//! The seam between the monitor and the kinds of property. Each kind stands behind [`Examiner`].

use std::sync::Arc;
use std::time::Instant;

use hypermon_outcome::{Explanation, Verdict};
use hypermon_specs::{Independence, Scope, Spec};
use hypermon_stored::{ExaminerState, Fix, TraceId};

use crate::news::{News, TraceView, Traces};
use crate::options::Options;
use crate::outbox::Outbox;
use crate::shaping::identity::Identities;
use crate::store::Layout;

/// Judges one property, or all the properties of one model.
pub trait Examiner: Send {
    /// No other examiner of the spec has it. It finds its saved state by it.
    fn name(&self) -> Arc<str>;

    /// Each of its properties' names, with a text that stays the same as long as the property's meaning does.
    fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)>;

    /// Whether it reads [`News::rows`], which are gathered only for those who do.
    fn wants_rows(&self) -> bool {
        false
    }

    /// Whether it reads a trace after the news of its end. If no examiner of a scope does, such traces are not retained.
    fn needs_ended_traces(&self) -> bool {
        true
    }

    /// Whether it can do with hearing of each trace once, just before its verdict is asked for.
    fn can_wait(&self) -> bool {
        false
    }

    /// Takes the steps and ends since the last call.
    fn take(&mut self, news: &News<'_>, outbox: &mut Outbox);

    /// Decides what it can of all that it has taken.
    fn judge(&mut self, occasion: Occasion, traces: &mut Traces, outbox: &mut Outbox);

    /// Waits for what it judges on other threads, and says whether that ended before the deadline.
    fn wait(&mut self, _deadline: Option<Instant>, _outbox: &mut Outbox) -> bool {
        true
    }

    /// Before the audit, which adds the concerns that come of the input.
    fn verdicts(&self) -> Vec<Verdict>;

    fn explain(&self, traces: &Traces) -> Vec<Explanation>;

    /// What the retained traces do not tell.
    fn save(&self, traces: &Traces) -> ExaminerState;

    /// Whether a finding has involved the trace. It gets these traces back when it is restored, and after an eviction.
    fn involves(&self, _trace: TraceView<'_>) -> bool {
        false
    }

    /// The retained traces that have met its premise, if it counts those.
    fn tested(&self) -> &[TraceId] {
        &[]
    }

    /// For a new examiner: goes on from its past, and from the retained traces, which [`Traces::retell`] gives.
    fn restore(&mut self, past: Past<'_>, traces: &Traces, outbox: &mut Outbox);

    /// One of its problems has just been resolved. Any finding of it that does not say `before_fix` reopens it.
    fn fix(&mut self, _fix: &Fix, _traces: &Traces) {}

    /// Reads, while it goes on judging, a growing copy of the traces that an eviction will leave. What it builds
    /// from them spares [`Examiner::forget`] the work. Only the changes of `news` mean anything.
    fn rehearse(&mut self, _news: &News<'_>) {}

    /// That eviction will not happen.
    fn end_rehearsal(&mut self) {}

    /// Frees what [`Examiner::forget`] is about to replace, which makes room for the copy of the traces.
    fn free_tables(&mut self) {}

    /// Starts afresh from the traces that an eviction has left, and keeps its counts.
    fn forget(&mut self, evicted: &[TraceId], involved: &[TraceId], traces: &Traces, outbox: &mut Outbox);

    /// Takes from a later [`Examiner::save`] what a replay of the events in between would not bring back.
    fn recall(&mut self, _later: &ExaminerState) {}

    /// An estimate of the bytes that grow with the input.
    fn bytes(&self) -> usize;

    /// The part of its bytes that [`Examiner::drop_index`] would free.
    fn index_bytes(&self) -> usize {
        0
    }

    /// From now on it judges only when it must, and reads the retained traces again for that.
    fn drop_index(&mut self) {}

    /// Undoes [`Examiner::drop_index`].
    fn rebuild_index(&mut self, _traces: &Traces, _outbox: &mut Outbox) {}

    /// Fails if it cannot run, as when a file that the spec names is missing.
    fn validate(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Puts `text` in the place of a file that it has read. On an error, nothing changes.
    fn replace_file(&mut self, _text: &str, _traces: &Traces, _outbox: &mut Outbox) -> anyhow::Result<()> {
        anyhow::bail!("`{}` reads no file", self.name())
    }
}

/// Why an examiner is asked to judge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    /// More is about to come, so it may stay behind if that is cheaper.
    Batch,
    /// The input pauses. All that can be decided at once must be.
    Lull,
    /// Someone waits for the verdicts, so slow checks start too.
    Question,
    /// The windows before the one that holds this time are complete.
    WindowsClosed(f64),
    /// The input is over.
    End,
}

/// What an examiner had before a restart or a reload.
pub struct Past<'a> {
    /// That of the examiner with its name, which may have had another meaning.
    pub saved: Option<&'a ExaminerState>,
    /// Whether the retained traces are those that `saved` had read.
    pub has_same_traces: bool,
    /// Those of them that it [involved](Examiner::involves).
    pub involved: &'a [TraceId],
}

/// A kind of property: makes the examiners for its properties in one scope.
pub type Appoint = fn(&mut Appointment<'_>) -> Vec<Box<dyn Examiner>>;

pub struct Appointment<'a> {
    pub spec: &'a Arc<Spec>,
    /// The scope's place. It is `None` once, for the examiners that read no traces.
    pub place: Option<usize>,
    pub options: &'a Options,
    pub(crate) layout: &'a mut Layout,
}

impl<'a> Appointment<'a> {
    pub fn scope(&self) -> Option<&'a Scope> {
        Some(&self.spec.scopes[self.place?])
    }

    /// A text that stays the same as long as the meaning of this property of the scope does.
    pub fn identity_of(&self, property: &Independence) -> String {
        self.scope().map(|scope| Identities::new(scope).independence(property)).unwrap_or_default()
    }

    pub fn traces_can_end(&self) -> bool {
        self.scope().is_some_and(|scope| self.options.lets_traces_end(scope))
    }
}
