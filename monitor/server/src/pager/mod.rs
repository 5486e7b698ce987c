//! Alerts when a problem opens or regresses.
//!
//! There is no queue. A problem says itself whether its episode's alert has gone out, so whoever looks next, after a
//! crash or on another node, sends what is due.

mod shapes;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use hypermon_outcome::Problem;
use hypermon_problems::Action;
use hypermon_specs::Spec;
pub use shapes::Shape;
use shapes::{Alert, alertmanager_body};
use tokio_util::sync::CancellationToken;

use crate::endpoint::{Endpoint, Failure, web_url};
use crate::handle::Handle;

const TICK: Duration = Duration::from_millis(50);
/// The least time between two looks at the problems.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A baseline's entry expires by itself, and Alertmanager ends an alert that it has not heard of for five minutes.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

pub struct Pager {
    endpoint: Endpoint,
    shape: Shape,
    /// Where people reach the dashboard.
    public_url: Option<String>,
    /// The episode of each problem that it last posted, in case that could not be noted.
    posted: HashMap<Arc<str>, u32>,
    /// What Alertmanager was last told is firing, and when.
    firing: (Vec<Problem>, Instant),
}

/// What came of one look at the problems.
#[derive(Default)]
pub struct Round {
    /// To be noted with the problems.
    pub sent: Vec<(Arc<str>, Action)>,
    pub failure: Option<Failure>,
}

fn is_due(problem: &Problem) -> bool {
    problem.status.needs_attention() && !problem.alerted
}

/// How many alerts wait to go out.
pub fn due(problems: &[Problem]) -> u64 {
    problems.iter().filter(|problem| is_due(problem)).count() as u64
}

impl Pager {
    pub fn new(url: &str, shape: Shape, public_url: Option<&str>) -> Result<Self> {
        let public_url = public_url.map(|url| web_url(url, "--public-url")).transpose()?;
        Ok(Self {
            endpoint: Endpoint::new(url, "--alert")?,
            shape,
            public_url: public_url.map(|url| url.to_string().trim_end_matches('/').into()),
            posted: HashMap::new(),
            firing: (Vec::new(), Instant::now()),
        })
    }

    /// Links lead there, unless another place was named.
    pub fn link_to(&mut self, address: std::net::SocketAddr, url: String) {
        if self.public_url.is_none() && address.ip().is_unspecified() {
            tracing::warn!("alerts have no link, since {address} is no address to visit; give --public-url");
        } else {
            self.public_url.get_or_insert(url);
        }
    }

    /// Runs on a thread of its own until `stopping`. Of a cluster's nodes, only one is on duty at a time.
    pub fn start(
        mut self,
        handle: Handle,
        stopping: CancellationToken,
        is_on_duty: impl Fn() -> bool + Send + 'static,
    ) -> JoinHandle<Self> {
        handle.meters.has_pager.set(1);
        thread::spawn(move || {
            let (mut dealt_with, mut looked, mut pause) = (None, Instant::now(), Duration::ZERO);
            while !stopping.is_cancelled() {
                thread::sleep(TICK);
                let news = Some((handle.feed.newest(), handle.meters.problem_changes.get()));
                let has_cause = news != dealt_with || looked.elapsed() > LOOK_AGAIN;
                if !has_cause || looked.elapsed() < pause || !is_on_duty() {
                    continue;
                }
                (dealt_with, pause) = match self.look(&handle, &is_on_duty) {
                    Ok(()) => (news, FIRST_PAUSE),
                    Err(asked) => (None, asked.max(pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE)),
                };
                looked = Instant::now();
            }
            self
        })
    }

    /// Fails with the least time to wait before another try.
    fn look(&mut self, handle: &Handle, is_on_duty: &impl Fn() -> bool) -> Result<(), Duration> {
        let report = handle.report().blocking_recv().map_err(|_| Duration::ZERO)?;
        let round = self.send(&report.problems, &handle.reading().spec, is_on_duty);
        let noting: Vec<_> = round.sent.into_iter().map(|(id, action)| handle.change_problem(id, action)).collect();
        let is_noted = noting.into_iter().all(|reply| reply.blocking_recv().is_ok());
        let (cause, wait) = match round.failure {
            None if is_noted => return Ok(()),
            None => return Err(Duration::ZERO),
            Some(Failure::Refused(status)) => (format!("it answered {status}; is --alert-format right?"), None),
            Some(Failure::Passing { cause, retry_after }) => (cause, retry_after),
        };
        handle.meters.alert_failures.add(1);
        tracing::warn!("an alert failed, and will be tried again: {cause}");
        Err(wait.unwrap_or_default())
    }

    /// Posts what is due, for as long as `may_go_on`.
    pub fn send(&mut self, problems: &[Problem], spec: &Spec, may_go_on: &impl Fn() -> bool) -> Round {
        let mut round = Round::default();
        if self.shape == Shape::Alertmanager
            && let Err(failure) = self.keep_firing(problems, spec)
        {
            return Round { failure: Some(failure), ..round };
        }
        for problem in problems.iter().filter(|problem| is_due(problem)).take_while(|_| may_go_on()) {
            let is_posted = self.posted.get(&problem.id) == Some(&problem.episode);
            let body = Alert::new(problem, spec, self.public_url.as_deref()).body(self.shape).filter(|_| !is_posted);
            match body.map_or(Ok(()), |body| self.endpoint.post(body)) {
                Ok(()) => {
                    self.posted.insert(problem.id.clone(), problem.episode);
                    round.sent.push((problem.id.clone(), Action::Alerted(problem.episode)));
                }
                // The others may be more to its taste.
                Err(failure @ Failure::Refused(_)) => round.failure = Some(failure),
                Err(failure) => return Round { failure: Some(failure), ..round },
            }
        }
        round
    }

    /// Alertmanager wants to hear again and again of all that fires, and tells repeats itself.
    fn keep_firing(&mut self, problems: &[Problem], spec: &Spec) -> Result<(), Failure> {
        let now: Vec<Problem> = problems.iter().filter(|problem| problem.status.needs_attention()).cloned().collect();
        let (before, told) = &self.firing;
        let goes_on = |old: &Problem| {
            now.iter().any(|new| (&new.id, new.episode, new.severity) == (&old.id, old.episode, old.severity))
        };
        let alert = |problem| Alert::new(problem, spec, self.public_url.as_deref());
        let ended: Vec<_> = before.iter().filter(|old| !goes_on(old)).map(alert).collect();
        let has_changed = !ended.is_empty() || now.len() != before.len();
        if has_changed || (!now.is_empty() && told.elapsed() >= LOOK_AGAIN) {
            self.endpoint.post(alertmanager_body(&now.iter().map(alert).collect::<Vec<_>>(), &ended))?;
            self.firing = (now, Instant::now());
        }
        Ok(())
    }
}
