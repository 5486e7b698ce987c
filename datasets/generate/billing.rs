//! A billing site's request log, with two faults for `hypermon discover` to find.

use std::io::{self, Write};
use std::path::Path;

use crate::{timestamp, write_file};

const PAGES: [&str; 3] = ["/", "/help", "/prices"];
const LANGUAGES: [&str; 3] = ["en", "de", "fr"];
const INVOICES_EACH: usize = 2;

#[derive(clap::Args)]
pub struct Billing {
    #[arg(long, default_value_t = 1_500)]
    requests: usize,
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(2..))]
    users: u32,
}

impl Billing {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let users = self.users as usize;
        write_file(&folder.join("requests.csv"), |out| {
            writeln!(out, "time,user,lang,path,status,bytes,ms,account_exists")?;
            for request in 0..self.requests {
                let mut draw = |bound: usize| random.u32(..bound as u32) as usize;
                let time = timestamp(3 * request as i64);
                let user = draw(users);
                let language = user % LANGUAGES.len();
                let ms = 10 + draw(12);
                let stranger = (user + 1 + draw(users - 1)) % users;
                let invoice_of =
                    |owner: usize| format!("/invoices/{}", 1_000 + owner + users * (request % INVOICES_EACH));
                let (path, status, bytes) = match draw(100) {
                    _ if request % 400 == 250 => (invoice_of(stranger), 200, 3_000 + draw(900)),
                    0 => (invoice_of(stranger), 403, 90),
                    1..45 => (invoice_of(user), 200, 3_000 + draw(900)),
                    45..75 => {
                        let page = draw(PAGES.len());
                        (PAGES[page].into(), 200, 5_000 + 1_300 * page + 170 * language)
                    }
                    _ => {
                        let exists = draw(2) == 0;
                        writeln!(out, "{time},,,/login,401,310,{},{exists}", ms + 4 * usize::from(exists))?;
                        continue;
                    }
                };
                writeln!(out, "{time},u{user},{},{path},{status},{bytes},{ms},", LANGUAGES[language])?;
            }
            Ok(())
        })
    }
}
