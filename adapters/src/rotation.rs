//! The names that rotation gives to a log. A log and its rotated forms are one *family*.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

/// As in `app.log.2` and `app.log-20240131`.
static AFTER_THE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\.([0-9]{1,4})|[-._][0-9]{4}[-0-9_T]{4,})$").expect("the pattern is valid"));

/// As in `app.2.log`, `app-2024-01-31.log` and `app-2024-01-31T14-05-09.000.log`.
static BEFORE_THE_EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?:19|20)[0-9]{2}[-_.]?[01][0-9][-_.]?[0-3][0-9][-0-9_T.]*";
    Regex::new(&format!(r"(?:[^0-9/]\.([0-9]{{1,3}})|[-._]{date})(\.[A-Za-z]+)$")).expect("the pattern is valid")
});

/// What a path says of a file's place in its family.
pub(crate) struct Rotation {
    /// The path without what rotation adds.
    pub family: String,
    /// 2 for `app.log.2`.
    pub counter: Option<u32>,
    /// The numbers in a date, and in what follows it.
    date: Vec<u64>,
    is_compressed: bool,
    /// Some programs write to such a name from the start.
    pub is_dated_within: bool,
}

impl Rotation {
    pub fn of(path: &str) -> Self {
        let plain = path.strip_suffix(".gz").or_else(|| path.strip_suffix(".zst")).unwrap_or(path);
        let mut rotation = Self {
            family: plain.into(),
            counter: None,
            date: Vec::new(),
            is_compressed: plain.len() < path.len(),
            is_dated_within: false,
        };
        let Some(found) = AFTER_THE_NAME.captures(plain).or_else(|| BEFORE_THE_EXTENSION.captures(plain)) else {
            return rotation;
        };
        let extension = found.get(2).map_or("", |extension| extension.as_str());
        let start = match found.get(1) {
            Some(counter) => {
                rotation.counter = counter.as_str().parse().ok();
                counter.start() - 1
            }
            None => {
                let numbers = found[0].split(|c: char| !c.is_ascii_digit());
                rotation.date = numbers.filter_map(|number| number.parse().ok()).collect();
                rotation.is_dated_within = !extension.is_empty();
                plain.len() - found[0].len()
            }
        };
        rotation.family = [&plain[..start], extension].concat();
        rotation
    }

    pub fn is_rotated(&self) -> bool {
        self.is_compressed || self.counter.is_some() || !self.date.is_empty()
    }

    /// Orders the files of a family from the oldest.
    pub fn age(&self) -> impl Ord + '_ {
        (self.counter.is_none() && self.date.is_empty(), !self.is_rotated(), Reverse(self.counter), &self.date)
    }
}
