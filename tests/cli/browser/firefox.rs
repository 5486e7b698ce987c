//! Headless Firefox, through its own protocol, Marionette. Debian has no geckodriver to speak it for us.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::engine::{Engine, Order};
use crate::daemon::{Process, Scratch, eventually};

/// It picks a free port, and reaches nothing that has a name.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("toolkit.legacyUserProfileCustomizations.stylesheets", true);
"#;
/// Lets its window be as narrow as a phone.
const WINDOW_STYLE: &str = ":root, body { min-width: 0 !important } #navigator-toolbox { display: none !important }";

pub struct Firefox {
    socket: RefCell<BufReader<TcpStream>>,
    _process: Process,
    profile: Scratch,
}

impl Firefox {
    pub fn start() -> Self {
        let profile = Scratch::new("");
        profile.write("user.js", PREFERENCES);
        fs::create_dir(profile.path("chrome")).unwrap();
        profile.write("chrome/userChrome.css", WINDOW_STYLE);
        let log = File::create(profile.path("log")).unwrap();
        let mut command = profile.command("firefox-esr");
        command.args(["--headless", "--marionette", "--no-remote", "--profile"]).arg(profile.path(""));
        command.env("HOME", profile.path("")).stdout(log.try_clone().unwrap()).stderr(log);
        let process = Process(command.spawn().expect("firefox-esr is on PATH"));
        let port: u16 = eventually("Firefox", || profile.read("MarionetteActivePort").trim().parse().ok());
        let socket = RefCell::new(BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap()));
        let firefox = Self { socket, _process: process, profile };
        let _greeting = firefox.receive();
        firefox.send("NewSession", json!({}));
        firefox
    }

    fn receive(&self) -> Value {
        let (socket, mut length) = (&mut *self.socket.borrow_mut(), Vec::new());
        socket.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8_lossy(&length).trim_end_matches(':').parse().unwrap();
        serde_json::from_reader(socket.take(length)).unwrap()
    }

    fn send(&self, command: &str, parameters: Value) -> Value {
        let message = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        self.socket.borrow_mut().get_mut().write_all(format!("{}:{message}", message.len()).as_bytes()).unwrap();
        let mut reply = self.receive();
        assert!(reply[2].is_null(), "{message}: {}", reply[2]);
        reply[3].get_mut("value").map(Value::take).unwrap_or_default()
    }
}

impl Engine for Firefox {
    fn obey(&self, order: Order<'_>) -> Value {
        match order {
            Order::Visit(url) => self.send("Navigate", json!({"url": url})),
            Order::Run(script) => self.send("ExecuteScript", json!({"script": script, "args": []})),
            Order::Find(selector) => self.send("FindElement", json!({"using": "css selector", "value": selector})),
            Order::Click(element) => self.send("ElementClick", json!({"id": element})),
            Order::Press(element, keys) => self.send("ElementSendKeys", json!({"id": element, "text": keys})),
            Order::Resize(width, height) => self.send("SetWindowRect", json!({"width": width, "height": height})),
            Order::Photograph => self.send("TakeScreenshot", json!({"full": false})),
        }
    }

    fn complaints(&self) -> Vec<String> {
        let is_the_pages =
            |line: &&str| ["file:", "http:"].iter().any(|at| line.contains(&format!("JavaScript error: {at}")));
        self.profile.read("log").lines().filter(is_the_pages).map(String::from).collect()
    }
}
