//! Tailing, against a model of what was written.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hypermon_adapters::tail::{Checkpoint, Tailer};
use hypermon_adapters::{MAX_RECORD_BYTES, Request};
use hypermon_specs::Format;
use tempfile::TempDir;

use crate::{gzip, request, show, without_lines};

/// A daemon as far as tailing goes: what it has stored survives a restart.
struct Daemon {
    folder: TempDir,
    pattern: PathBuf,
    request: Request,
    tailer: Tailer,
    checkpoint: Option<String>,
    stored: Vec<String>,
}

impl Daemon {
    fn new(pattern: &str, request: Request) -> Self {
        Self::in_folder(TempDir::new().unwrap(), pattern, request)
    }

    fn in_folder(folder: TempDir, pattern: &str, request: Request) -> Self {
        let pattern = folder.path().join(pattern);
        let tailer = Tailer::new(std::slice::from_ref(&pattern), &request, None).unwrap();
        let mut daemon = Self { folder, pattern, request, tailer, checkpoint: None, stored: Vec::new() };
        daemon.poll();
        daemon
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, name: &str, text: impl AsRef<[u8]>) {
        OpenOptions::new().append(true).create(true).open(self.path(name)).unwrap().write_all(text.as_ref()).unwrap();
    }

    fn poll(&mut self) -> bool {
        self.tailer.expect_changes();
        let Some(update) = self.tailer.poll() else { return false };
        self.stored.extend(show(update.batches));
        self.checkpoint = Some(serde_json::to_string(&update.checkpoint).unwrap());
        true
    }

    /// What was stored since the last call.
    fn news(&mut self) -> Vec<String> {
        while self.poll() {}
        std::mem::take(&mut self.stored)
    }

    fn restart(&mut self) {
        let checkpoint = self.checkpoint.as_ref().map(|text| serde_json::from_str(text).unwrap());
        self.tailer = Tailer::new(std::slice::from_ref(&self.pattern), &self.request, checkpoint).unwrap();
    }

    /// Moves `app.log.1` to `app.log.2` and so on.
    fn shift(&self, rotations: usize) {
        for (number, suffix) in (1..=rotations).rev().flat_map(|number| [(number, ""), (number, ".gz")]) {
            let name = |number: usize| self.path(&format!("app.log.{number}{suffix}"));
            fs::rename(name(number), name(number + 1)).ok();
        }
    }
}

fn lines() -> Request {
    request(Some(Format::Lines), "line")
}

fn age(path: &Path, seconds: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

#[test]
fn random_writes_rotations_and_restarts_give_each_line_once_and_in_order() {
    for seed in 0..crate::rounds(60) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut daemon = Daemon::new(["app.log", "*.log", "app.log*", "."][seed as usize % 4], lines());
        // Files may begin alike for longer than a checksum covers.
        let banner = ["", "banner\n", &format!("banner{}\n", "=".repeat(1500))][seed as usize % 3].to_owned();
        let (mut written, mut rotations, mut log) = (Vec::new(), 0, Vec::new());
        let mut write = |daemon: &mut Daemon, random: &mut fastrand::Rng| {
            let line = format!("line {} {}.", written.len(), "x".repeat(random.choice([0, 10, 700]).unwrap()));
            let (start, end) = line.split_at(random.usize(..line.len()));
            daemon.append("app.log", start);
            if random.u8(..4) == 0 {
                daemon.poll();
            }
            daemon.append("app.log", format!("{end}\n"));
            written.push(line);
        };
        daemon.append("app.log", &banner);
        for _ in 0..50 {
            let action = random.u8(..12);
            log.push(action);
            match action {
                0..=3 => write(&mut daemon, &mut random),
                4 | 5 => drop(daemon.poll()),
                6 => daemon.restart(),
                7 => {
                    // Killed between reading and storing.
                    daemon.tailer.poll();
                    daemon.restart();
                }
                8..=10 => {
                    write(&mut daemon, &mut random);
                    daemon.shift(rotations);
                    rotations += 1;
                    let (current, rotated) = (daemon.path("app.log"), daemon.path("app.log.1"));
                    if action == 8 { fs::rename(&current, rotated) } else { fs::copy(&current, rotated).map(drop) }
                        .unwrap();
                    if random.u8(..3) == 0 {
                        daemon.poll();
                    }
                    fs::write(current, &banner).unwrap();
                }
                _ => {
                    let name = format!("app.log.{}", random.usize(1..=2));
                    let Ok(text) = fs::read(daemon.path(&name)) else { continue };
                    let packed = gzip(&text);
                    let (start, end) = packed.split_at(packed.len() / 2);
                    daemon.append(&format!("{name}.gz"), start);
                    if random.bool() {
                        daemon.poll();
                    }
                    daemon.append(&format!("{name}.gz"), end);
                    fs::remove_file(daemon.path(&name)).unwrap();
                }
            }
        }
        let (banners, read): (Vec<_>, Vec<_>) =
            without_lines(daemon.news()).into_iter().partition(|line| line.starts_with("banner"));
        let short = |lines: &[String]| lines.iter().map(|line| line.replace('x', "")).collect::<Vec<_>>();
        assert_eq!(short(&read), short(&written), "seed {seed}: {log:?}");
        assert_eq!(read, written);
        assert_eq!(banners.len(), if banner.is_empty() { 0 } else { rotations + 1 }, "seed {seed}: {log:?}");
    }
}

#[test]
fn a_renamed_file_is_read_on_while_its_writer_keeps_it() {
    let mut daemon = Daemon::new("app.log", lines());
    daemon.append("app.log", "a\n");
    assert_eq!(daemon.news(), ["1: a"]);
    fs::rename(daemon.path("app.log"), daemon.path("kept.txt")).unwrap();
    daemon.append("kept.txt", "b\n");
    daemon.append("app.log", "c\n");
    assert_eq!(daemon.news(), ["2: b", "1: c"]);
    daemon.append("kept.txt", "d\n");
    daemon.restart();
    assert_eq!(daemon.news(), ["3: d"]);
}

#[test]
fn lines_written_between_the_copy_and_the_truncation_count_once() {
    let mut daemon = Daemon::new("app.log", lines());
    daemon.append("app.log", "a\n");
    fs::copy(daemon.path("app.log"), daemon.path("app.log-20240131")).unwrap();
    daemon.append("app.log", "b\n");
    assert_eq!(daemon.news(), ["1: a", "2: b"]);
    fs::write(daemon.path("app.log"), "\0\0\0\0c\n").unwrap();
    assert_eq!(daemon.news(), ["1: c"]);
}

#[test]
fn a_file_that_is_written_anew_is_read_anew_even_at_the_same_length() {
    let mut daemon = Daemon::new("*.log", lines());
    daemon.append("a.log", "same\none\n");
    daemon.append("b.log", "same\none\n");
    assert_eq!(daemon.news().len(), 4);
    fs::write(daemon.path("a.log"), "same\ntwo\n").unwrap();
    assert_eq!(daemon.news(), ["1: same", "2: two"]);
    daemon.restart();
    fs::remove_file(daemon.path("b.log")).unwrap();
    daemon.append("b.log", "same\nsix\nten\n");
    assert_eq!(daemon.news(), ["1: same", "2: six", "3: ten"]);
}

#[test]
fn files_rotated_before_the_first_start_are_read_only_if_named() {
    for (pattern, expected) in [("app.log", &["new"][..]), ("app.log*", &["older", "old", "new"])] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("app.log.10.gz"), gzip(b"older")).unwrap();
        fs::write(folder.path().join("app.log.9"), "old\n").unwrap();
        fs::write(folder.path().join("app.log"), "new\n").unwrap();
        assert_eq!(without_lines(Daemon::in_folder(folder, pattern, lines()).news()), expected);
    }
}

#[test]
fn deleted_and_idle_files_are_closed() {
    let mut daemon = Daemon::new("*.log", lines());
    daemon.append("gone.log", "a\nno line end");
    daemon.append("idle.log", "b\n");
    assert_eq!(daemon.news(), ["1: a", "1: b"]);
    assert_eq!(daemon.tailer.open_files(), 2);
    age(&daemon.path("idle.log"), 600);
    age(&daemon.path("gone.log"), 10);
    fs::remove_file(daemon.path("gone.log")).unwrap();
    daemon.poll();
    assert_eq!(daemon.news(), ["2: no line end"]);
    assert_eq!(daemon.tailer.open_files(), 0);
    daemon.append("idle.log", "c\n");
    assert_eq!(daemon.news(), ["2: c"]);
}

#[test]
fn an_oversized_line_is_rejected_once_and_the_next_is_read() {
    let mut daemon = Daemon::new("app.log", lines());
    daemon.append("app.log", "a\n");
    daemon.append("app.log", vec![b'x'; MAX_RECORD_BYTES + 500_000]);
    assert_eq!(daemon.news(), ["1: a", "2! this record is longer than the limit of 64 MiB"]);
    daemon.restart();
    daemon.append("app.log", "xx\nb\n");
    assert_eq!(daemon.news(), ["3: b"]);
}

#[test]
fn headers_and_split_lines_survive_a_restart_without_being_stored() {
    let mut daemon = Daemon::new("*.csv", request(None, "user,note"));
    daemon.append("a.csv", "note;user\nhi;ann\n\"secret\n");
    assert_eq!(daemon.news(), ["2: ann|hi"]);
    assert!(!daemon.checkpoint.as_ref().unwrap().contains("secret"));
    daemon.restart();
    daemon.append("a.csv", "word\";bob\n");
    assert_eq!(daemon.news(), ["3: bob|secret\nword"]);

    let mut daemon = Daemon::new("0.log", request(Some(Format::Cri), "message"));
    daemon.append("0.log", "2024-01-01T00:00:00Z stdout P one \n2024-01-01T00:00:00Z stderr F other\n");
    assert_eq!(daemon.news(), ["2: other"]);
    daemon.restart();
    daemon.append("0.log", "2024-01-01T00:00:00Z stdout F two\n");
    assert_eq!(daemon.news(), ["1: one two"]);
}

#[test]
fn a_long_compressed_backlog_resumes_where_it_stopped() {
    let mut daemon = Daemon::new("*.gz", lines());
    let expected: Vec<String> = (0..3_000).map(|number| format!("line {number:0>250}")).collect();
    daemon.append("old.log.gz", gzip(expected.join("\n").as_bytes()));
    daemon.poll();
    assert!((1..expected.len()).contains(&daemon.stored.len()));
    daemon.restart();
    assert_eq!(without_lines(daemon.news()), expected);
}

#[test]
fn a_stored_checkpoint_opens_and_a_newer_one_is_refused() {
    let stored = r#"{"version":1,"since":5,"files":[{"name":"a.log","family":"a.log","rotated":false,
        "id":{"inode":1,"birth_or_device":2},"modified":3,"read":{"offset":4,"first_line":5,"head":6,"tail":7},
        "line":2,"unfinished":null,"skipping":false,"complete":false}]}"#;
    let open = |text: &str| Tailer::new(&[], &lines(), Some(serde_json::from_str::<Checkpoint>(text).unwrap()));
    assert!(open(stored).is_ok());
    assert!(open(&stored.replace("\"version\":1", "\"version\":2")).err().unwrap().to_string().contains("version 2"));
}

#[test]
fn a_last_line_without_a_line_end_is_read_once_it_is_known_to_be_whole() {
    let mut daemon = Daemon::new("a.jsonl", request(None, "id"));
    daemon.append("a.jsonl", "{\"id\":1}\n{\"id\":-1}");
    assert_eq!(daemon.news(), ["1: 1", "2: -1"]);
    daemon.append("a.jsonl", "\n{\"id\":3,\"a\":{}");
    assert!(daemon.news().is_empty());
    daemon.append("a.jsonl", "}\n");
    assert_eq!(daemon.news(), ["3: 3"]);

    // The second file has been closed as idle.
    for (new_name, seconds) in [("app.log.1", 10), ("app.log.1", 600), ("kept.txt", 600)] {
        let mut daemon = Daemon::new("app.log", lines());
        daemon.append("app.log", "a\nb");
        age(&daemon.path("app.log"), seconds);
        assert_eq!(daemon.news(), ["1: a"]);
        assert!(daemon.news().is_empty());
        fs::rename(daemon.path("app.log"), daemon.path(new_name)).unwrap();
        daemon.append("app.log", "c\nd");
        assert_eq!(daemon.news(), ["2: b", "1: c"], "{new_name}, {seconds}");
        assert!(daemon.tailer.stop(true).is_none());
        assert_eq!(show(daemon.tailer.stop(false).unwrap().batches), ["2: d"]);
        assert!(daemon.tailer.stop(false).is_none());
    }
}

#[test]
fn a_message_is_joined_across_a_rotation_and_any_restart() {
    let part = |text: &str| format!("2024-01-01T00:00:00Z stdout {text}\n");
    for choices in 0..64 {
        let mut daemon = Daemon::new("0.log", request(Some(Format::Cri), "message"));
        let pause = |daemon: &mut Daemon, step: u32| {
            while choices >> step & 1 == 1 && daemon.poll() {}
            if choices & 16 != 0 {
                daemon.restart();
            }
        };
        daemon.append("0.log", part("F one") + &part("P se"));
        pause(&mut daemon, 0);
        fs::rename(daemon.path("0.log"), daemon.path("0.log.1")).unwrap();
        daemon.append("0.log", "");
        if choices & 32 != 0 {
            daemon.append("0.log.1.gz", gzip(&fs::read(daemon.path("0.log.1")).unwrap()));
            fs::remove_file(daemon.path("0.log.1")).unwrap();
        }
        pause(&mut daemon, 1);
        daemon.append("0.log", part("P cr"));
        pause(&mut daemon, 2);
        daemon.append("0.log", part("F et"));
        pause(&mut daemon, 3);
        daemon.append("0.log", part("F two"));
        assert_eq!(without_lines(daemon.news()), ["one", "secret", "two"], "{choices:06b}");
        assert!(daemon.tailer.stop(false).is_none(), "{choices:06b}");
    }
}

#[test]
#[cfg(unix)]
fn rotations_while_down_are_found_by_any_usual_name_and_through_a_link() {
    for [first, second] in [
        ["app.log.2.gz", "app.log.1"],
        ["app-2026-12-27.log", "app-2026-12-28.log"],
        ["app.2026-12-27.9.log.gz", "app.2026-12-27.10.log"],
        ["app-2026-12-27T10-00-00.000.log.gz", "app-2026-12-27T11-00-00.000.log.gz"],
        ["app.2.log", "app.1.log"],
    ] {
        for pattern in ["pod/app.log", "pod/*.log", "pod", "links/web.log", "links/*.log"] {
            let folder = TempDir::new().unwrap();
            ["pod", "links"].iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
            fs::write(folder.path().join("pod/app.log"), "a\n").unwrap();
            std::os::unix::fs::symlink("../pod/app.log", folder.path().join("links/web.log")).unwrap();
            let mut daemon = Daemon::in_folder(folder, pattern, lines());
            for (name, text) in [(first, "b\n"), (second, "c\n")] {
                daemon.append("pod/app.log", text);
                let (current, rotated) = (daemon.path("pod/app.log"), daemon.path("pod").join(name));
                if name.ends_with(".gz") {
                    fs::write(rotated, gzip(&fs::read(&current).unwrap())).unwrap();
                    fs::remove_file(current).unwrap();
                } else {
                    fs::rename(current, rotated).unwrap();
                }
            }
            daemon.append("pod/app.log", "d\n");
            daemon.restart();
            assert_eq!(without_lines(daemon.news()), ["a", "b", "c", "d"], "{pattern}, {first}");
        }
    }
}
