//! What the tests need of a browser.

use serde_json::Value;

pub enum Order<'a> {
    Visit(&'a str),
    Run(&'a str),
    /// By a CSS selector.
    Find(&'a str),
    Click(&'a str),
    Press(&'a str, &'a str),
    Resize(u32, u32),
    Photograph,
}

pub trait Engine {
    /// Answers as WebDriver does.
    fn obey(&self, order: Order<'_>) -> Value;

    /// What the console has said of exceptions, and in Chromium of refusals and failed requests too.
    fn complaints(&self) -> Vec<String>;
}
