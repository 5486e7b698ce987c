//! Gives the times of a file their years, which RFC 3164 leaves out.

use hypermon_specs::TimeReader;

use super::entry::time_of;

const DAY: f64 = 86_400.0;
/// A time falls within eleven months after the anchor, or one before it.
const REACH: f64 = 335.0 * DAY;
/// A longer leap may be one line from a wrong clock, so the anchor does not follow it.
const LONGEST_STEP: f64 = 28.0 * DAY;
/// One of so many years in a row is a leap year.
const YEARS_TRIED: u32 = 4;

#[derive(Clone)]
pub(super) struct Calendar {
    /// How far the file has come, in seconds since the Unix epoch.
    anchor: f64,
    /// The month and day of the last line.
    date: [u8; 6],
}

impl Calendar {
    /// The latest start from which each date in `head` exists, and the last of them lies before `latest`.
    pub fn fitting(head: &str, latest: f64) -> Option<Self> {
        let start = |years_back: u32| {
            let times = TimeReader::default().with_horizon(latest - f64::from(years_back) * 365.25 * DAY);
            let anchor = head.lines().find_map(|line| times.read_text(time_of(line)?).ok())?;
            Some(Self { anchor, date: [0; 6] })
        };
        (0..YEARS_TRIED).filter_map(start).find(|calendar| calendar.fits(head, latest)).or_else(|| start(0))
    }

    fn fits(&self, head: &str, latest: f64) -> bool {
        let mut calendar = self.clone();
        let mut last = self.anchor;
        for line in head.lines() {
            if calendar.turn_to(line.as_bytes())
                && let Some(time) = time_of(line)
            {
                let Ok(time) = calendar.times().read_text(time) else { return false };
                last = time;
            }
        }
        last <= latest
    }

    pub fn times(&self) -> TimeReader {
        TimeReader::default().with_horizon(self.anchor + REACH)
    }

    pub fn pass_over(&mut self, lines: &[u8]) {
        self.turn_to(lines);
        for line_end in memchr::memchr_iter(b'\n', lines) {
            self.turn_to(&lines[line_end + 1..]);
        }
    }

    /// Takes a line, and whatever follows it. Says whether it begins another day.
    pub fn turn_to(&mut self, line: &[u8]) -> bool {
        const LONGEST_TIME: usize = 48;
        let after_priority = line.iter().take(5).position(|&byte| byte == b'>').map_or(0, |at| at + 1);
        let Some(&date) = line[after_priority..].first_chunk().filter(|&&date| date != self.date) else {
            return false;
        };
        self.date = date;
        let start = String::from_utf8_lossy(&line[..line.len().min(LONGEST_TIME)]);
        let time = start.lines().next().and_then(time_of).and_then(|time| self.times().read_text(time).ok());
        if let Some(time) = time.filter(|time| (0.0..LONGEST_STEP).contains(&(time - self.anchor))) {
            self.anchor = time;
        }
        true
    }
}
