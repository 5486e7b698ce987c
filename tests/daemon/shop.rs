//! A web shop with three bugs, a receiver of alerts, and the story that a daemon and a cluster must both get right.

#![allow(dead_code, reason = "two test targets each use a part")]

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};

pub const SPEC: &str = r#"
trace by $row
show request_id
severity critical for own_invoices

scope accounts {
  where route != "invoices"
  # The answer does not tell whether an account exists.
  property no_enumeration: noninterference(route, [status, bytes])
}
scope invoices {
  where route == "invoices" & status == 200
  property own_invoices: tenant_isolation(tenant, path)
}
"#;

/// Serves on loopback until the test ends.
fn serve(routes: Router) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await })
    });
    url
}

#[derive(Clone, Copy, Default)]
pub struct Bugs {
    pub reset: bool,
    pub login: bool,
    pub invoices: bool,
}

#[derive(Default)]
struct Service {
    bugs: Bugs,
    log: String,
    requests: u64,
}

const TENANTS: [&str; 3] = ["acme", "globex", "initech"];

impl Service {
    /// Accounts with an even number exist, and the tenants own the invoices in turn.
    fn answer(&mut self, path: &str, tenant: &str) -> (StatusCode, &'static str) {
        let (route, number) = path[1..].split_once('/').unwrap();
        let number: usize = number.parse().unwrap();
        let exists = number.is_multiple_of(2);
        let (status, body) = match route {
            "reset" if self.bugs.reset && !exists => (404, "no such account"),
            "reset" if self.bugs.reset => (200, "sent"),
            // The fix answers unlike either of the two.
            "reset" => (200, "sent, if there is such an account"),
            "login" if self.bugs.login && !exists => (401, "no such account"),
            "login" => (401, "wrong password"),
            _ if self.bugs.invoices || TENANTS[number % TENANTS.len()] == tenant => (200, "an invoice"),
            _ => (403, "not yours"),
        };
        self.requests += 1;
        let (request_id, bytes) = (format!("r{}", self.requests), body.len());
        let line = json!({
            "request_id": request_id, "route": route, "path": path, "tenant": tenant, "status": status, "bytes": bytes,
        });
        self.log += &format!("{line}\n");
        (StatusCode::from_u16(status).unwrap(), body)
    }
}

pub struct Shop {
    service: Arc<Mutex<Service>>,
    url: String,
    random: fastrand::Rng,
}

impl Shop {
    pub fn open() -> Self {
        let service: Arc<Mutex<Service>> = Arc::default();
        let serving = service.clone();
        let answer = move |uri: Uri, headers: HeaderMap| {
            std::future::ready(serving.lock().unwrap().answer(uri.path(), headers["tenant"].to_str().unwrap()))
        };
        Self { service, url: serve(Router::new().fallback(answer)), random: fastrand::Rng::with_seed(17) }
    }

    /// The log of 400 requests to a shop with these bugs.
    pub fn traffic(&mut self, bugs: Bugs) -> String {
        self.service.lock().unwrap().bugs = bugs;
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        for _ in 0..400 {
            let route = ["reset", "login", "invoices"][self.random.usize(..3)];
            let request = agent.get(format!("{}/{route}/{}", self.url, self.random.usize(100..140)));
            let mut response = request.header("tenant", TENANTS[self.random.usize(..3)]).call().unwrap();
            response.body_mut().read_to_vec().unwrap();
        }
        std::mem::take(&mut self.service.lock().unwrap().log)
    }
}

pub struct Receiver {
    pub url: String,
    /// What it answers. It keeps only what it answers with 200.
    pub status: Arc<AtomicU16>,
    posts: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    pub fn open() -> Self {
        let (status, posts) = (Arc::new(AtomicU16::new(200)), Arc::<Mutex<Vec<Value>>>::default());
        let (answer, kept) = (status.clone(), posts.clone());
        let take = move |body: String| {
            let status = StatusCode::from_u16(answer.load(Ordering::Relaxed)).unwrap();
            kept.lock().unwrap().extend(status.is_success().then(|| serde_json::from_str(&body).unwrap()));
            std::future::ready(status)
        };
        Self { url: serve(Router::new().fallback(take)), status, posts }
    }

    /// Waits for so many in all, and fails if there are more.
    #[track_caller]
    pub fn has(&self, count: usize) -> Vec<Value> {
        wait_until("the alerts", || self.posts.lock().unwrap().len() >= count);
        let posts = self.posts.lock().unwrap().clone();
        assert_eq!(posts.len(), count, "{posts:#?}");
        posts
    }
}

#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(90), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A daemon or a cluster, which alerts a [`Receiver`].
pub trait Watcher {
    /// The body of a successful answer.
    fn ask(&self, method: &str, path: &str, body: &str) -> String;
    /// `kill -9`, and a new start.
    fn crash(&mut self);

    fn json(&self, method: &str, path: &str) -> Value {
        serde_json::from_str(&self.ask(method, path, "")).unwrap()
    }

    fn feed(&self, log: &str) {
        self.ask("POST", "/v1/events", log);
    }

    /// Once no alert is due any more, and so none can come late.
    fn problems(&self) -> Vec<Value> {
        let list = || serde_json::from_value::<Vec<Value>>(self.json("GET", "/v1/problems")).unwrap();
        let is_due = |one: &Value| (one["status"] == "open" || one["status"] == "regressed") && one["alerted"] == false;
        wait_until("the alerts to be noted", || !list().iter().any(is_due));
        let mut problems = list();
        problems.sort_by_key(|problem| problem["summary"].to_string());
        problems
    }

    /// Of all the series of this metric.
    fn sum(&self, metric: &str) -> u64 {
        let (page, start) = (self.ask("GET", "/metrics", ""), format!("hypermon_{metric}{{"));
        let series = page.lines().filter(|line| line.starts_with(&start));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}

pub fn column(problems: &[Value], key: &str) -> Value {
    problems.iter().map(|problem| problem[key].clone()).collect()
}

pub fn three_bugs_come_go_and_return(watcher: &mut impl Watcher, alerts: &Receiver) {
    let (mut shop, all) = (Shop::open(), Bugs { reset: true, login: true, invoices: true });
    watcher.feed(&shop.traffic(all));
    let problems = watcher.problems();
    let summaries = [
        "bytes differs where route is login",
        "status differs where route is reset",
        "tenant differs where path is /invoices/*",
    ];
    assert_eq!(column(&problems, "summary"), json!(summaries));
    assert_eq!(column(&problems, "severity"), json!(["error", "error", "critical"]));
    assert!(problems[0]["witnesses"][0]["witness"][0]["steps"][0]["shown"]["request_id"].is_string());
    assert!(problems[0]["first_seen"].as_f64().unwrap() <= problems[0]["last_seen"].as_f64().unwrap());
    alerts.has(3);
    let [login, reset, invoices] =
        [0, 1, 2].map(|place| format!("/v1/problems/{}", problems[place]["id"].as_str().unwrap()));
    assert_eq!(watcher.json("POST", &format!("{login}/acknowledge"))["status"], "acknowledged");
    assert_eq!(watcher.sum("open_problems"), 2);

    watcher.crash();
    assert_eq!(column(&watcher.problems(), "first_seen"), column(&problems, "first_seen"));
    watcher.feed(&shop.traffic(all));
    let problems = watcher.problems();
    assert_eq!(column(&problems, "status"), json!(["acknowledged", "open", "open"]));
    let counted: u64 = problems.iter().map(|problem| problem["findings"].as_u64().unwrap()).sum();
    assert_eq!(counted, watcher.sum("findings_total"));

    // One fix leaves the other problems as they were, even that of the same property.
    assert_eq!(watcher.json("POST", &format!("{reset}/resolve"))["status"], "resolved");
    watcher.feed(&shop.traffic(Bugs { reset: false, ..all }));
    let later = watcher.problems();
    assert_eq!(column(&later, "status"), json!(["acknowledged", "resolved", "open"]));
    let has_grown = [0, 1, 2].map(|place| later[place]["findings"] != problems[place]["findings"]);
    assert_eq!(has_grown, [true, false, true]);

    for problem in [&login, &invoices] {
        watcher.json("POST", &format!("{problem}/resolve"));
    }
    let findings = watcher.sum("findings_total");
    for _ in 0..2 {
        watcher.feed(&shop.traffic(Bugs::default()));
        assert_eq!(column(&watcher.problems(), "status"), json!(["resolved", "resolved", "resolved"]));
        assert_eq!(["findings_total", "open_problems", "violated"].map(|name| watcher.sum(name)), [findings, 0, 2]);
        alerts.has(3);
        watcher.crash();
    }

    for _ in 0..2 {
        watcher.feed(&shop.traffic(Bugs { invoices: true, ..Bugs::default() }));
        assert_eq!(column(&watcher.problems(), "status"), json!(["resolved", "resolved", "regressed"]));
        let alert = alerts.has(4).remove(3);
        assert_eq!(alert["problem"]["id"], problems[2]["id"]);
        assert!(alert["text"].as_str().unwrap().starts_with("[critical] hypermon: own_invoices is violated again"));
        watcher.crash();
    }
    assert_eq!(watcher.sum("open_problems"), 1);
}
