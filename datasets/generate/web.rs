//! A shop's request log. Every reply follows from the requests before it, except that of the password reset.

use std::io::{self, Write};
use std::path::Path;

use crate::{timestamp, write_file};

#[derive(clap::Args)]
pub struct Web {
    #[arg(long, default_value_t = 120)]
    sessions: u32,
}

impl Web {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut events = Vec::new();
        for session in 1..=self.sessions {
            let account_exists = session % 4 > 0;
            let mut requests = vec![("GET /".to_owned(), 200)];
            if session % 15 == 0 {
                requests.push(("GET /login".into(), 200));
                requests.push(("POST /reset".into(), if account_exists { 202 } else { 404 }));
            } else {
                let items = (0..random.u32(1..5)).map(|_| random.u32(1..10));
                requests.extend(items.map(|item| (format!("GET /item/{item}"), if item == 9 { 410 } else { 200 })));
            }
            let mut second = i64::from(session) * 7;
            for (request, status) in requests {
                second += random.i64(1..20);
                events.push((second, session, account_exists, request, status));
            }
        }
        events.sort();
        write_file(&folder.join("requests.jsonl"), |out| {
            events.iter().try_for_each(|(second, session, exists, request, status)| {
                let ts = timestamp(*second);
                writeln!(
                    out,
                    r#"{{"ts":"{ts}","session":"s{session}","account_exists":{exists},"request":"{request}","status":{status}}}"#
                )
            })
        })
    }
}
