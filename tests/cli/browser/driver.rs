//! Just enough WebDriver to use a page. `HYPERMON_BROWSER` is `chromium`, the default, or `firefox`.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::engine::{Engine, Order};
use super::{chromium::Chromium, firefox::Firefox};
use crate::daemon::eventually;

pub struct Browser(Box<dyn Engine>);

impl Browser {
    pub fn start() -> Self {
        let browser = Self(match std::env::var("HYPERMON_BROWSER").as_deref() {
            Ok("firefox") => Box::new(Firefox::start()),
            Ok("chromium") | Err(_) => Box::new(Chromium::start()),
            Ok(other) => panic!("HYPERMON_BROWSER is `chromium` or `firefox`, and not `{other}`"),
        });
        browser.resize(1440, 1000);
        browser
    }

    /// Returns once the page has read all its findings.
    pub fn open(&self, url: &str) {
        self.0.obey(Order::Visit(url));
        self.wait_for("body[data-state=ready] h1", "hypermon");
    }

    pub fn resize(&self, width: u32, height: u32) {
        self.0.obey(Order::Resize(width, height));
        self.wait_until(&format!("innerWidth == {width}"));
    }

    /// Keeps a screenshot, if `HYPERMON_SCREENSHOTS` names a folder for them.
    pub fn photograph(&self, name: &str) {
        if let Ok(folder) = std::env::var("HYPERMON_SCREENSHOTS") {
            let picture = BASE64_STANDARD.decode(self.0.obey(Order::Photograph).as_str().unwrap()).unwrap();
            std::fs::write(format!("{folder}/{name}.png"), picture).unwrap();
        }
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.0.obey(Order::Run(&format!("return {expression}")))
    }

    /// The text of each element that matches and is not hidden.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let matching = format!("[...document.querySelectorAll({})]", json!(selector));
        let script = format!("{matching}.filter(e => e.checkVisibility()).map(e => e.textContent)");
        // Firefox answers null if the page reloads meanwhile.
        eventually("the page", || serde_json::from_value(self.evaluate(&script)).ok())
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.texts(selector).iter().any(|found| found.contains(text)) {
            assert!(
                Instant::now() < deadline,
                "no `{selector}` says {text:?}: {:?} {:?}",
                self.texts(selector),
                self.0.complaints()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        eventually(condition, || (self.evaluate(condition) == true).then_some(()));
    }

    fn find(&self, selector: &str) -> String {
        let found = self.0.obey(Order::Find(selector));
        found.as_object().unwrap().values().next().unwrap().as_str().unwrap().into()
    }

    pub fn click(&self, selector: &str) {
        self.0.obey(Order::Click(&self.find(selector)));
    }

    pub fn press(&self, selector: &str, keys: &str) {
        self.0.obey(Order::Press(&self.find(selector), keys));
    }

    #[track_caller]
    pub fn assert_no_complaints(&self) {
        assert_eq!(self.0.complaints(), [""; 0]);
    }
}
