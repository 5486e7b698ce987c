//! Runs the real daemon in a scratch folder, on loopback.

#![allow(dead_code, reason = "two test targets and a benchmark each use a part")]

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

pub const BINARY: &str = env!("CARGO_BIN_EXE_hypermon");
pub const SPEC: &str =
    "trace by session\nproperty same: forall p, q: G (p.request == q.request -> p.response == q.response)\n";

pub fn event(session: &str, request: u64, response: u64) -> String {
    format!("{}\n", json!({"session": session, "request": request, "response": response}))
}

/// Two new traces that violate [`SPEC`] with each other only.
pub fn clash(number: u64) -> String {
    event(&format!("a{number}"), number, 1) + &event(&format!("b{number}"), number, 2)
}

#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(60) {
        if let Some(found) = probe() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("waited in vain for {what}");
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What must agree between two runs. How traces pair up into findings need not.
pub fn essence(verdicts: &[Value]) -> Vec<Value> {
    let pick =
        |verdict: &Value| ["property", "verdict", "traces", "events", "involved"].map(|key| verdict[key].clone());
    verdicts.iter().filter(|entry| entry["type"] == "verdict").map(|verdict| json!(pick(verdict))).collect()
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(spec: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("spec.hyper", spec);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        let mut file = OpenOptions::new().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env("NO_PROXY", "*").env("no_proxy", "*");
        command.env_remove("HYPERMON_TOKEN").env_remove("HYPERMON_WEBHOOK").env_remove("HYPERMON_ALERT");
        command
    }

    pub fn watch_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.args(["watch", "spec.hyper", "--output", "json"]).args(arguments);
        if !arguments.iter().any(|argument| argument.ends_with("-listen")) {
            command.args(["--listen", "127.0.0.1:0"]);
        }
        command
    }

    pub fn watch(&self, arguments: &[&str]) -> Daemon {
        Daemon::spawn(&mut self.watch_command(arguments)).ready()
    }

    /// The message of a daemon that does not start.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let mut daemon = Daemon::spawn(&mut self.watch_command(arguments));
        assert_eq!(daemon.exit_status(), 2, "{}", daemon.stderr());
        daemon.stderr()
    }

    pub fn check(&self, inputs: &[&str]) -> Vec<Value> {
        let output =
            self.command(BINARY).args(["check", "spec.hyper", "--output", "json"]).args(inputs).output().unwrap();
        assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
        essence(&json_lines(&String::from_utf8(output.stdout).unwrap()))
    }
}

/// A child that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status();
        assert!(sent.unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Dropping it is `kill -9`.
pub struct Daemon {
    pub process: Process,
    pub client: Client,
    outputs: Scratch,
}

impl Daemon {
    pub fn spawn(command: &mut Command) -> Self {
        let outputs = Scratch::new("");
        let file = |name| File::create(outputs.path(name)).unwrap();
        let process = Process(command.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap());
        Self { process, client: Client::new(""), outputs }
    }

    pub fn ready(mut self) -> Self {
        eventually("the daemon to listen", || {
            assert!(self.process.0.try_wait().unwrap().is_none(), "{}", self.stderr());
            self.address_after("listening on http://")
        });
        self.client = Client::new(&self.address_after("listening on http://").unwrap());
        self
    }

    pub fn address_after(&self, words: &str) -> Option<String> {
        Some(self.stderr().split_once(words)?.1.split_once('\n')?.0.into())
    }

    pub fn stdout(&self) -> String {
        self.outputs.read("stdout")
    }

    pub fn stderr(&self) -> String {
        self.outputs.read("stderr")
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        eventually(words, || self.stderr().contains(words).then_some(()));
    }

    pub fn reload(&self) {
        let reloads = || self.stderr().matches("reloaded").count();
        let before = reloads();
        self.process.signal("HUP");
        eventually("the reload", || (reloads() > before).then_some(()));
    }

    pub fn exit_status(&mut self) -> i32 {
        eventually("the daemon to end", || self.process.0.try_wait().unwrap()).code().unwrap()
    }

    pub fn stop(&mut self) -> i32 {
        self.process.signal("TERM");
        self.exit_status()
    }
}

impl std::ops::Deref for Daemon {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

#[derive(Clone)]
pub struct Client {
    pub address: String,
    pub agent: ureq::Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        Self { address: address.into(), agent: config.timeout_global(Some(Duration::from_secs(120))).build().into() }
    }

    /// `line` is a method and a path.
    pub fn try_send(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<Reply, ureq::Error> {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let response =
            if method == "GET" { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body)?) };
        let (head, mut body) = response?.into_parts();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body: body.with_config().read_to_vec()? })
    }

    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        self.try_send(line, headers, body.as_ref()).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        let reply = self.send(&format!("GET {path}"), &[], "");
        assert_eq!(reply.status, 200, "{}", reply.text());
        reply
    }

    #[track_caller]
    pub fn post(&self, events: &str) -> Value {
        let reply = self.send("POST /v1/events", &[], events);
        assert_eq!(reply.status, 200, "{}", reply.text());
        reply.json()
    }

    pub fn verdicts(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/v1/verdicts").json()).unwrap()
    }

    /// The first property's.
    pub fn verdict(&self) -> Value {
        self.verdicts().remove(0)
    }

    pub fn findings(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/v1/findings?limit=1000000").json()).unwrap()
    }

    /// The sample with this name and these labels.
    pub fn metric(&self, series: &str) -> u64 {
        let (text, start) = (self.get("/metrics").text(), format!("hypermon_{series} "));
        text.lines().find_map(|line| line.strip_prefix(&start)).map_or(0, |value| value.parse::<f64>().unwrap() as u64)
    }

    #[track_caller]
    pub fn has_read(&self, records: u64) {
        let read = eventually("the records", || Some(self.metric("records_total")).filter(|&read| read >= records));
        assert_eq!(read, records);
    }
}
