//! Headless Chromium, through chromedriver.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::engine::{Engine, Order};
use crate::daemon::Process;

pub struct Chromium {
    _driver: Process,
    session: String,
    agent: ureq::Agent,
}

impl Chromium {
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
        let mut browser =
            Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), _driver: Process(driver), agent };

        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage";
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
}

impl Engine for Chromium {
    fn obey(&self, order: Order<'_>) -> Value {
        match order {
            Order::Visit(url) => self.post("/url", &json!({"url": url})),
            Order::Run(script) => self.post("/execute/sync", &json!({"script": script, "args": []})),
            Order::Find(selector) => self.post("/element", &json!({"using": "css selector", "value": selector})),
            Order::Click(element) => self.post(&format!("/element/{element}/click"), &json!({})),
            Order::Press(element, keys) => self.post(&format!("/element/{element}/value"), &json!({"text": keys})),
            Order::Resize(width, height) => {
                let params = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
                self.post("/goog/cdp/execute", &json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}))
            }
            Order::Photograph => {
                let reply = self.agent.get(format!("{}/screenshot", self.session)).call();
                serde_json::from_reader::<_, Value>(reply.unwrap().into_body().into_reader()).unwrap()["value"].take()
            }
        }
    }

    fn complaints(&self) -> Vec<String> {
        let entries = self.post("/se/log", &json!({"type": "browser"}));
        entries.as_array().unwrap().iter().map(Value::to_string).collect()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
    }
}
