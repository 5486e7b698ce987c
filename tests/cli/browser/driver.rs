//! Just enough WebDriver to use a page in headless Chromium.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub struct Browser {
    driver: Child,
    session: String,
    agent: ureq::Agent,
}

impl Browser {
    pub fn start() -> Self {
        let mut driver = Command::new("chromedriver")
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("chromedriver is on PATH");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok());
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut browser = Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), driver, agent };

        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1440,1000";
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let flags: Vec<_> = quiet.split(' ').chain(is_root.then_some("--no-sandbox")).collect();
        let wanted = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session = format!("{}/{}", browser.session, session["sessionId"].as_str().unwrap());
        browser
    }

    fn post(&self, route: &str, body: &Value) -> Value {
        let mut reply = self.agent.post(format!("{}{route}", self.session)).send(body.to_string()).unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{route} {body}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    /// Returns once the page has read all its findings.
    pub fn open(&self, url: &str) {
        self.post("/url", &json!({"url": url}));
        self.wait_for("body[data-state=ready] h1", "hypermon");
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each element that matches and is not hidden.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let matching = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.evaluate(&format!("{matching}.filter(e => e.checkVisibility()).map(e => e.textContent)")),
        )
        .unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.texts(selector).iter().any(|found| found.contains(text)) {
            assert!(
                Instant::now() < deadline,
                "no `{selector}` says {text:?}: {:?} {:?}",
                self.texts(selector),
                self.complaints()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn act(&self, selector: &str, action: &str, body: &Value) {
        let found = self.post("/element", &json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/{action}"), body);
    }

    pub fn click(&self, selector: &str) {
        self.act(selector, "click", &json!({}));
    }

    pub fn press(&self, selector: &str, keys: &str) {
        self.act(selector, "value", &json!({"text": keys}));
    }

    #[track_caller]
    pub fn assert_no_complaints(&self) {
        assert_eq!(self.complaints(), Vec::<Value>::new());
    }

    /// What the console has said since the last call: exceptions, refusals and failed requests.
    fn complaints(&self) -> Vec<Value> {
        serde_json::from_value(self.post("/se/log", &json!({"type": "browser"}))).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
