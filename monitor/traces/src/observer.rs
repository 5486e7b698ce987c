//! How the shaped streams reach those who listen beside the trace engine.

use hypermon_specs::Value;

use crate::compare::Comparer;
use crate::{Row, Step, Stream, TraceId};

/// Listens to the shaped streams beside the trace engine.
pub trait Observer {
    fn listener(&mut self, scope: usize) -> Option<&mut dyn Listener>;
}

/// Gets the steps of one scope in either or both of two forms.
pub trait Listener: Stream {
    /// Whether it wants [`Stream::step`].
    fn wants_steps(&self) -> bool;
    /// Whether it wants [`Listener::rows`].
    fn wants_rows(&self) -> bool;
    /// Steps in their order, a batch at a time. They come after their traces' beginnings, and may come after their
    /// ends.
    fn rows(&mut self, rows: &[Row<'_>]);
}

impl Observer for () {
    fn listener(&mut self, _: usize) -> Option<&mut dyn Listener> {
        None
    }
}

/// Passes a stream on to the trace engine and to a listener. When it is dropped, both have had all of it.
pub(crate) struct Both<'a> {
    comparer: &'a mut Comparer,
    listener: Option<&'a mut dyn Listener>,
    wants_steps: bool,
}

impl<'a> Both<'a> {
    pub fn new(comparer: &'a mut Comparer, listener: Option<&'a mut dyn Listener>) -> Self {
        let wants_rows = listener.as_ref().is_some_and(|listener| listener.wants_rows());
        comparer.untold = wants_rows.then(|| comparer.untold.take().unwrap_or_default());
        Self { comparer, wants_steps: listener.as_ref().is_some_and(|listener| listener.wants_steps()), listener }
    }

    #[inline(always)]
    fn tell(&mut self, tell: impl FnOnce(&mut dyn Listener)) {
        if let Some(listener) = &mut self.listener {
            tell(*listener);
        }
    }

    #[inline(never)]
    fn tell_rows(&mut self) {
        let Comparer { store, untold, .. } = self.comparer;
        let Some(((traces, cells), listener)) = untold.as_mut().zip(self.listener.as_mut()) else { return };
        let rows = traces.iter().zip(cells.chunks_exact(store.layout.full_width()));
        listener.rows(&rows.map(|(&trace, cells)| Row { store, trace, cells }).collect::<Vec<_>>());
        traces.clear();
        cells.clear();
    }
}

impl Drop for Both<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.comparer.enter();
            self.tell_rows();
        }
    }
}

impl Stream for Both<'_> {
    fn begin(&mut self, trace: TraceId, key: &[Value]) {
        self.comparer.begin(trace, key);
        self.tell(|listener| listener.begin(trace, key));
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<'_>) {
        self.comparer.step(step);
        if self.wants_steps {
            self.tell(|listener| listener.step(step));
        }
        if self.comparer.untold.as_ref().is_some_and(|(traces, _)| !traces.is_empty()) {
            self.tell_rows();
        }
    }

    fn end(&mut self, trace: TraceId) {
        self.comparer.end(trace);
        self.tell(|listener| listener.end(trace));
    }

    fn pad(&mut self, interval: u64) {
        self.comparer.pad(interval);
        self.tell(|listener| listener.pad(interval));
    }

    fn close_windows(&mut self, time: f64) {
        self.comparer.close_windows(time);
        self.tell(|listener| listener.close_windows(time));
    }
}
