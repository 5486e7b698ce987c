//! A small online election, and the generator of its two logs: `cargo run --example election`.

use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

use fastrand::Rng;

const VOTERS: usize = 40;
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/election");

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Leaky,
    Fixed,
}

/// All that the service remembers of a session.
#[derive(Default)]
struct Session {
    page: &'static str,
    vote: Option<&'static str>,
}

impl Service {
    /// Serves one click, and returns the size of the response.
    fn serve(self, session: &mut Session, action: &str, choice: &'static str) -> usize {
        session.page = match (session.page, action) {
            (_, "login") => "ballot",
            ("ballot", "mark") => {
                session.vote = Some(choice);
                "review"
            }
            ("review", "confirm") => "receipt",
            ("receipt", "help") if self == Self::Fixed => "receipt_help",
            ("receipt_help", "back") => "receipt",
            // The second leak: there is one help page, and its way back forgets where the visitor came from.
            (_, "help") => "help",
            ("help", "back") => "review",
            _ => "goodbye",
        };
        // The first leak: the receipt holds the ballot, encrypted but not padded.
        let ballot = if self == Self::Leaky { session.vote.map_or(0, str::len) } else { 16 };
        2000 + 100 * session.page.len() + if session.page == "receipt" { ballot } else { 0 }
    }

    fn log(self) -> String {
        let mut rng = Rng::with_seed(1);
        let mut visits: Vec<_> = (1..=VOTERS).map(|number| visit(number, &mut rng)).collect();
        let (mut log, mut second) = (String::new(), 0);
        while !visits.is_empty() {
            let place = rng.usize(..visits.len().min(3));
            let (number, choice, session, clicks) = &mut visits[place];
            let action = clicks.remove(0);
            let bytes = self.serve(session, action, choice);
            let auth = if matches!(action, "login" | "mark" | "confirm") { "pin" } else { "link" };
            let (page, vote) = (session.page, serde_json::json!(session.vote));
            let screen = if page == "review" { &vote } else { &serde_json::Value::Null };
            second += rng.u32(1..10);
            let time = format!("2030-05-05T09:{:02}:{:02}Z", second / 60, second % 60);
            _ = writeln!(
                log,
                r#"{{"time":"{time}","session":"s{number}","auth":"{auth}","action":"{action}","page":"{page}","screen":{screen},"vote":{vote},"bytes":{bytes},"generated":true}}"#
            );
            visits.retain(|(.., clicks)| !clicks.is_empty());
        }
        log
    }
}

/// Some voters ask for help before they confirm, and some after. None of the latter ever presses "back".
fn visit(number: usize, rng: &mut Rng) -> (usize, &'static str, Session, Vec<&'static str>) {
    let clicks = match rng.u8(..4) {
        0 => "login mark help back confirm logout",
        1 => "login mark confirm help logout",
        _ => "login mark confirm logout",
    };
    (number, if rng.bool() { "yes" } else { "no" }, Session::default(), clicks.split(' ').collect())
}

fn logs() -> [(&'static str, String); 2] {
    [("leaky.jsonl", Service::Leaky.log()), ("fixed.jsonl", Service::Fixed.log())]
}

fn main() -> io::Result<()> {
    logs().into_iter().try_for_each(|(name, log)| fs::write(Path::new(FOLDER).join(name), log))
}

#[test]
fn the_bundled_logs_are_what_the_services_write() {
    for (name, log) in logs() {
        assert!(fs::read_to_string(Path::new(FOLDER).join(name)).unwrap().lines().eq(log.lines()), "{name}");
    }
}

#[test]
fn the_attack_that_the_checker_finds_works_on_the_leaky_service_alone() {
    for (service, last_page) in [(Service::Leaky, "review"), (Service::Fixed, "receipt")] {
        let mut session = Session::default();
        ["login", "mark", "confirm", "help", "back"]
            .iter()
            .for_each(|action| _ = service.serve(&mut session, action, "no"));
        assert_eq!(session.page, last_page);
    }
}
