//! A real `nats-server` and real nodes, all on loopback.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hypermon");
const PATIENCE: Duration = Duration::from_secs(120);

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub struct Process {
    pub child: Child,
    log: PathBuf,
}

impl Process {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// The rest of the first line that holds `text`.
    pub fn says(&self, text: &str) -> String {
        wait_for(text, || Some(self.log().split_once(text)?.1.split_once('\n')?.0.to_owned()))
    }

    pub fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
        // On a busy machine, its threads can go on for a while.
        if name == "STOP" {
            wait_for("the process to stop", || self.is_stopped().then_some(()));
        }
    }

    fn is_stopped(&self) -> bool {
        let Ok(threads) = std::fs::read_dir(format!("/proc/{}/task", self.child.id())) else { return true };
        let mut states =
            threads.flatten().filter_map(|thread| std::fs::read_to_string(thread.path().join("stat")).ok());
        states.all(|state| state.contains(") T "))
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("the process to end", || self.child.try_wait().unwrap()).code()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- {}\n{}", self.log.display(), self.log());
        }
    }
}

/// A scratch folder with a spec, and a broker.
pub struct Site {
    pub broker: Process,
    port: String,
    flags: Vec<String>,
    pub folder: TempDir,
}

fn spawn(folder: &TempDir, command: &mut Command) -> Process {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    let log = folder.path().join(format!("{}.log", STARTED.fetch_add(1, Ordering::Relaxed)));
    let command = command.current_dir(folder).env_remove("HYPERMON_TOKEN").env_remove("HYPERMON_WEBHOOK");
    let command = command.env_remove("HYPERMON_ALERT").env("NO_PROXY", "*").env("no_proxy", "*");
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn();
    Process { child: child.unwrap_or_else(|error| panic!("cannot start {command:?}, see .ci/cluster: {error}")), log }
}

fn start_broker(folder: &TempDir, port: &str, flags: &[String]) -> (Process, String) {
    let mut command = Command::new("nats-server");
    command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default()));
    let broker = spawn(folder, command.args(["--addr", "127.0.0.1", "--port", port]).args(flags));
    let port = broker.says("client connections on 127.0.0.1:");
    broker.says("Server is ready");
    (broker, port)
}

const JETSTREAM: &[&str] = &["--jetstream", "--store_dir", "store"];

impl Site {
    pub fn new(spec: &str) -> Self {
        Self::with_broker(spec, JETSTREAM)
    }

    pub fn with_broker(spec: &str, flags: &[&str]) -> Self {
        Self::start(spec, flags, "")
    }

    /// With JetStream, and this text as the broker's configuration.
    pub fn with_config(spec: &str, config: &str) -> Self {
        Self::start(spec, &[JETSTREAM, &["--config", "nats.conf"]].concat(), config)
    }

    fn start(spec: &str, flags: &[&str], config: &str) -> Self {
        let (folder, flags) = (TempDir::new().unwrap(), flags.iter().map(|&flag| flag.into()).collect::<Vec<_>>());
        fs::write(folder.path().join("spec.hyper"), spec).unwrap();
        fs::write(folder.path().join("nats.conf"), config).unwrap();
        let (broker, port) = start_broker(&folder, "-1", &flags);
        Self { broker, port, flags, folder }
    }

    /// Fills the broker's store through another stream, and then the room that a cluster gives up.
    pub fn fill_store(&self) {
        self.with_client(async |client| {
            let jetstream = async_nats::jetstream::new(client);
            jetstream.get_or_create_stream("filler").await.unwrap();
            for _ in 0..2 {
                while jetstream.publish("filler", vec![0; 100_000].into()).await.unwrap().await.is_ok() {}
                tokio::time::sleep(Duration::from_millis(300)).await;
            }
        });
    }

    pub fn empty_store(&self) {
        self.with_client(async |client| async_nats::jetstream::new(client).delete_stream("filler").await.unwrap());
    }

    /// Makes the stream if need be, and returns once it has stored the messages. Its name is its subject.
    pub fn publish(&self, stream: &str, messages: impl IntoIterator<Item = String>) {
        self.with_client(async |client| {
            let mut jetstream = async_nats::jetstream::new(client);
            jetstream.set_timeout(PATIENCE);
            jetstream.get_or_create_stream(stream).await.unwrap();
            for message in messages {
                jetstream.publish(stream.to_owned(), message.into()).await.unwrap().await.unwrap();
            }
        });
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Brings a killed broker back, with its store.
    pub fn restart_broker(&mut self) {
        self.broker = start_broker(&self.folder, &self.port, &self.flags).0;
    }

    pub fn hypermon(&self, arguments: &str) -> Process {
        self.run(&mut Command::new(BINARY), arguments)
    }

    fn run(&self, command: &mut Command, arguments: &str) -> Process {
        spawn(&self.folder, command.env("HYPERMON_NATS", self.address()).args(arguments.split_whitespace()))
    }

    pub fn serve(&self, arguments: &str) -> Node {
        self.serve_with(&mut Command::new(BINARY), arguments)
    }

    /// `command` takes hypermon's arguments.
    pub fn serve_with(&self, command: &mut Command, arguments: &str) -> Node {
        let process = self.run(command, &format!("{arguments} --listen 127.0.0.1:0"));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().into();
        Node { url: process.says("listening on "), process, agent }
    }

    pub fn node(&self, flags: &str) -> Node {
        self.serve(&format!("cluster spec.hyper --partitions 4 --lease 3s --checkpoint-every 1s {flags}"))
    }

    /// Runs `work` with a client of the broker.
    pub fn with_client<T>(&self, work: impl AsyncFnOnce(async_nats::Client) -> T) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let session = async { work(async_nats::connect(self.address()).await.unwrap()).await };
        runtime.block_on(async { tokio::time::timeout(PATIENCE, session).await.unwrap() })
    }
}

pub struct Node {
    pub process: Process,
    url: String,
    agent: ureq::Agent,
}

impl Node {
    pub fn send(&self, method: &str, path: &str, key: Option<&str>, body: &str) -> (u16, String) {
        self.try_send(method, path, key, body).unwrap()
    }

    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        key: Option<&str>,
        body: &str,
    ) -> Result<(u16, String), ureq::Error> {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = key.into_iter().fold(request, |request, key| request.header("idempotency-key", key));
        let mut response = self.agent.run(request.body(body)?)?;
        Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
    }

    /// Waits until `/healthz` names this trouble.
    pub fn is_unwell(&self, trouble: &str) {
        let is_named = |(status, text): &(u16, String)| *status == 503 && text.contains(trouble);
        wait_for(trouble, || Some(self.send("GET", "/healthz", None, "")).filter(is_named));
    }

    pub fn is_well(&self) {
        wait_for("health", || (self.send("GET", "/healthz", None, "") == (200, "ok\n".into())).then_some(()));
    }

    pub fn post(&self, body: &str) -> Value {
        let attempt = || Some(self.send("POST", "/v1/events", None, body)).filter(|(status, _)| *status != 503);
        let (status, receipt) = wait_for("a post to be taken", attempt);
        assert_eq!(status, 200, "{receipt}");
        serde_json::from_str(&receipt).unwrap()
    }

    pub fn get(&self, path: &str) -> String {
        // A busy machine can starve a worker for longer than its lease, and that is a trouble while it lasts.
        let ask = || self.agent.get(format!("{}{path}", self.url)).call().unwrap();
        let mut response = wait_for(path, || Some(ask()).filter(|response| response.status() != 503));
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_string().unwrap();
        assert_eq!(response.status(), 200, "{body}");
        body
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_str(&self.get(path)).unwrap()
    }

    /// Without what depends on the order in which shards meet traces, or on the pace of a model's checker.
    pub fn verdicts(&self) -> Vec<Value> {
        let keys = ["property", "verdict", "traces", "events", "involved", "evicted", "groups", "partner_counts"];
        let essence = |verdict: Value| keys.iter().map(|&key| (key, verdict[key].clone())).collect();
        wait_for("the models' checkers", || {
            let verdicts = self.list("/v1/verdicts");
            let is_final = verdicts.iter().all(|verdict| verdict["pending"] != true);
            is_final.then(|| verdicts.into_iter().map(essence).collect())
        })
    }

    pub fn metric(&self, name: &str) -> f64 {
        let prefix = format!("hypermon_{name} ");
        self.get("/metrics").lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok()).unwrap()
    }

    /// Waits until its newest word is that the cluster has this many workers.
    pub fn sees_workers(&self, count: usize) {
        let newest = || Some(self.process.log().rsplit_once("the cluster has ")?.1.starts_with(&format!("{count} ")));
        wait_for(&format!("{count} workers"), || newest().filter(|&is_right| is_right));
    }
}
