//! The daemon among real peers, each started on loopback. `.ci/peers` installs them and runs these tests.

#![cfg(unix)]

mod readers;
#[path = "../daemon/support.rs"]
mod support;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use support::{Client, Process, SPEC, Scratch, clash, essence, eventually};

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&said));
}

fn start_nginx(scratch: &Scratch, log: &str, format: &str) -> (Process, Client) {
    let (root, address) = (scratch.path("").display().to_string(), format!("127.0.0.1:{}", free_port()));
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {root}tmp;"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid {root}nginx.pid; events {{}}
         http {{
           {temporary}
           log_format visits '$arg_user - - [$time_local] \"GET $uri HTTP/1.1\" $status $body_bytes_sent \"-\" \"-\"';
           log_format with_uri '$remote_addr - $remote_user [$time_local] \"$request\" $status 0 uri=$uri';
           log_format as_json escape=json '{{\"client\":\"$arg_user\",\"url\":\"$uri\",\"status\":$status}}';
           server {{ listen {address}; access_log {log} {format}; if ($arg_user ~ 7$) {{ return 403; }} return 404; }}
         }}"
    );
    scratch.write("nginx.conf", config);
    let nginx =
        Process(scratch.command("nginx").args(["-p", &root, "-c", "nginx.conf", "-e", "stderr"]).spawn().unwrap());
    eventually("nginx", || TcpStream::connect(&address).ok());
    (nginx, Client::new(&address))
}

const LEAK: &str = "trace by client\nproperty no_leak: forall p, q: G (p.url == q.url -> p.status == q.status)";

#[test]
#[ignore = "needs nginx and logrotate"]
fn no_request_is_lost_or_doubled_while_logrotate_rotates() {
    let rename = "create\ncompress\ndelaycompress\npostrotate\nkill -USR1 PID\nendscript";
    for way in [rename, "copytruncate", "copytruncate\ncompress"] {
        let scratch = Scratch::new(&format!("input access_log\n{LEAK}"));
        fs::create_dir(scratch.path("logs")).unwrap();
        let log = scratch.path("logs/access.log").display().to_string();
        let (nginx, site) = start_nginx(&scratch, &log, "visits");
        scratch.write(
            "rotate.conf",
            format!("{log} {{\nrotate 20\n{}\n}}\n", way.replace("PID", &nginx.0.id().to_string())),
        );
        for name in ["logs", "rotate.conf"] {
            fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let (start, mut visits) = (|| scratch.watch(&["logs/access.log", "--state", "state"]), 0);
        let mut visit_and_rotate = || {
            let before = visits;
            // Until nginx has reopened its log, the new file is empty.
            while visits < before + 50 || scratch.read("logs/access.log").is_empty() {
                site.send(&format!("GET /page{}?user=u{}", visits % 3, visits % 40), &[], "");
                visits += 1;
            }
            // nginx logs after it answers, and `copytruncate` itself loses what is written while it copies.
            site.send("GET /flush?user=u0", &[], "");
            visits += 1;
            eventually("the last line", || scratch.read("logs/access.log").contains("/flush").then_some(()));
            succeed(scratch.command("logrotate").args(["--force", "--state", "rotate.state", "rotate.conf"]));
            visits
        };
        let daemon = start();
        visit_and_rotate();
        daemon.has_read(visit_and_rotate());
        drop(daemon);
        visit_and_rotate();
        visit_and_rotate();
        let daemon = start();
        daemon.has_read(visit_and_rotate());

        let rotated = (1..=5).rev().flat_map(|age| ["", ".gz"].map(|end| format!("logs/access.log.{age}{end}")));
        let rotated: Vec<_> = rotated.filter(|name| scratch.path(name).exists()).collect();
        assert_eq!(essence(&daemon.verdicts()), scratch.check(&rotated.iter().map(String::as_str).collect::<Vec<_>>()));
        assert_eq!(daemon.verdict()["verdict"], "false", "{way}");
    }
}

#[test]
#[ignore = "needs nginx"]
fn nginx_logs_straight_to_the_syslog_port() {
    let scratch = Scratch::new(&format!("input syslog\nparse message as json\n{LEAK}"));
    let daemon = scratch.watch(&["--syslog", "127.0.0.1:0"]);
    let (_nginx, site) =
        start_nginx(&scratch, &format!("syslog:server={}", daemon.address_after("syslog on ").unwrap()), "as_json");
    assert_eq!(["u1", "u7"].map(|user| site.send(&format!("GET /admin?user={user}"), &[], "").status), [404, 403]);
    daemon.has_read(2);
    assert_eq!(daemon.verdict()["involved"], 2);
}

#[test]
#[ignore = "needs rsyslog"]
fn rsyslog_forwards_in_each_way() {
    let ways = [
        r#"protocol="udp""#,
        r#"protocol="tcp""#,
        r#"protocol="tcp" template="RSYSLOG_ForwardFormat""#,
        r#"protocol="tcp" TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format""#,
    ];
    for way in ways {
        let scratch = Scratch::new(
            "trace by pid\nwhere program == \"shop\"\nproperty same: forall p, q: G (p.message == q.message)",
        );
        let daemon = scratch.watch(&["--syslog", "127.0.0.1:0"]);
        let address = daemon.address_after("syslog on ").unwrap();
        let (root, port) = (scratch.path("").display().to_string(), address.rsplit(':').next().unwrap());
        let config = format!(
            "global(workDirectory=\"{root}\")
             module(load=\"imuxsock\" SysSock.Use=\"off\")
             input(type=\"imuxsock\" Socket=\"{root}log\")
             action(type=\"omfwd\" target=\"127.0.0.1\" port=\"{port}\" {way})"
        );
        scratch.write("rsyslog.conf", config);
        let _rsyslog = Process(
            scratch
                .command("rsyslogd")
                .args(["-n", "-f", &format!("{root}rsyslog.conf"), "-i", "NONE"])
                .spawn()
                .unwrap(),
        );
        let socket = std::os::unix::net::UnixDatagram::unbound().unwrap();
        eventually("rsyslog", || socket.connect(scratch.path("log")).ok());
        for number in 0..50 {
            socket
                .send(format!("<13>Jan  1 00:00:00 shop[{}]: step {}", number % 5, number / 5 + number / 49).as_bytes())
                .unwrap();
        }
        eventually(way, || (daemon.verdict()["events"] == 50).then_some(()));
        assert_eq!([&daemon.verdict()["traces"], &daemon.findings()[0]["step"]], [5, 9], "{way}");
    }
}

#[test]
#[ignore = "needs prometheus"]
fn prometheus_scrapes_and_promtool_accepts_the_metrics() {
    let scratch = Scratch::new(&format!("{SPEC}property priced: forall p: G (p[\"a \\\"b\\\"\"] != 0)"));
    let daemon = scratch.watch(&[]);
    daemon.post(&clash(1));
    daemon.send("POST /v1/events", &[], "oops");
    scratch.write("metrics", daemon.get("/metrics").body);
    succeed(
        scratch.command("promtool").args(["check", "metrics"]).stdin(fs::File::open(scratch.path("metrics")).unwrap()),
    );

    let rule_tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/alerts.yml");
    succeed(scratch.command("promtool").args(["test", "rules", rule_tests]));
    let words = include_str!("../../deploy/alerts.yml").split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for metric in words.filter(|word| word.starts_with("hypermon_")) {
        assert!(scratch.read("metrics").contains(&format!("# TYPE {metric} ")), "{metric}");
    }

    let job =
        format!("{{job_name: hypermon, scrape_interval: 1s, static_configs: [{{targets: ['{}']}}]}}", daemon.address);
    scratch.write("prometheus.yml", format!("scrape_configs: [{job}]"));
    let server = Client::new(&format!("127.0.0.1:{}", free_port()));
    let flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address", &server.address];
    let _prometheus = Process(scratch.command("prometheus").args(flags).stderr(Stdio::null()).spawn().unwrap());
    let series = eventually("a scrape", || {
        let reply = server.try_send("GET /api/v1/query?query=hypermon_violated%3E0", &[], b"").ok()?;
        (reply.status == 200).then(|| reply.json()["data"]["result"].get(0).cloned()).flatten()
    });
    assert_eq!(series["metric"]["property"], "same");
}

#[test]
#[ignore = "needs the OpenTelemetry SDK for Python"]
fn the_opentelemetry_sdk_exports_spans_and_logs() {
    let scratch = Scratch::new(
        "trace by signal, user
         let what = name ?? body
         where service.name == \"shop\"
         property same: forall p, q: G (p.what == q.what -> p.price == q.price)",
    );
    scratch.write("token", "sesame");
    for compression in ["none", "gzip"] {
        let daemon = scratch.watch(&["--token-file", "token"]);
        let mut python = scratch.command("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/export.py")).envs([
            ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", daemon.address).as_str()),
            ("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20sesame"),
            ("OTEL_EXPORTER_OTLP_COMPRESSION", compression),
            ("OTEL_SERVICE_NAME", "shop"),
        ]);
        succeed(&mut python);
        let verdicts = daemon.send("GET /v1/verdicts", &[("authorization", "Bearer sesame")], "").json();
        assert_eq!(["traces", "events", "involved"].map(|key| &verdicts[0][key]), [6, 600, 6]);
    }
}
