//! The spellings of a time that need no pattern.

pub(crate) const DAY: i64 = 86_400;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub year: Option<i64>,
    pub month: i64,
    pub day: i64,
    /// From the date's midnight in UTC, so an offset can take it outside the day.
    pub second: i64,
    pub nanos: i64,
}

impl Moment {
    /// Counts in years that begin in March, which puts the leap day last.
    pub fn in_year(&self, year: i64) -> i64 {
        const DAYS_BEFORE_EPOCH: i64 = 719_468;
        let year = year - i64::from(self.month <= 2);
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        let day_of_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        (year * 365 + leap_days + day_of_year - DAYS_BEFORE_EPOCH) * DAY + self.second
    }

    pub fn is_on_the_calendar(&self) -> bool {
        let (Ok(month), Ok(day)) = (self.month.try_into(), self.day.try_into()) else { return false };
        jiff::civil::Date::new(self.year.unwrap_or(2000) as i16, month, day).is_ok()
    }
}

pub(crate) fn parse(text: &str) -> Result<Moment, String> {
    let text = text.trim_ascii();
    let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
    Cursor(text.as_bytes()).moment().filter(Moment::is_on_the_calendar).ok_or_else(|| {
        ambiguity(text).unwrap_or_else(|| {
            "this is not a time in a known spelling; give its pattern, as in `time ts format \"%Y-%m-%d %H:%M:%S\"`"
                .into()
        })
    })
}

/// Even 31/01/2024 is refused: to read it and refuse 01/02/2024 would keep only a part of each month.
fn ambiguity(text: &str) -> Option<String> {
    let mut cursor = Cursor(text.as_bytes());
    cursor.number(1, 2)?;
    let mark = char::from(cursor.one_of(b"/-.")?);
    let second = cursor.number(1, 2)?;
    cursor.one_of(b"/-.")?;
    let year = if cursor.digits() == 4 { 'Y' } else { 'y' };
    cursor.number(2, 4)?;
    let twelve_hours = text.ends_with(['M', 'm']);
    let clock = match (text.matches(':').count(), twelve_hours) {
        (0, _) => "",
        (1, false) => " %H:%M",
        (1, true) => " %I:%M %p",
        (_, false) => " %H:%M:%S",
        (_, true) => " %I:%M:%S %p",
    };
    let line = |first: char, second: char| format!("`time ts format \"%{first}{mark}%{second}{mark}%{year}{clock}\"`");
    let fix = if second > 12 { line('m', 'd') } else { format!("{} or {}", line('d', 'm'), line('m', 'd')) };
    Some(format!("dates of this form may have the day or the month first; say which, as in {fix}"))
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn moment(mut self) -> Option<Moment> {
        let (mut year, month, day) = self.date()?;
        let (mut second, mut nanos) = (0, 0);
        if !self.0.is_empty() {
            self.skip(b"Tt :_,");
            (second, nanos) = self.clock()?;
            self.skip(b" ");
            second -= self.offset()?;
            self.skip(b" ");
            year = year.or_else(|| self.number(4, 4));
        }
        self.0.is_empty().then_some(Moment { year, month, day, second, nanos })
    }

    fn date(&mut self) -> Option<(Option<i64>, i64, i64)> {
        if self.name(&WEEKDAYS).is_some() {
            self.skip(b", ");
        }
        match self.digits() {
            4 => {
                let year = self.number(4, 4);
                self.one_of(b"-/. ")?;
                let month = self.number(1, 2).or_else(|| self.name(&MONTHS))?;
                self.one_of(b"-/. ")?;
                Some((year, month, self.number(1, 2)?))
            }
            8 => Some((self.number(4, 4), self.number(2, 2)?, self.number(2, 2)?)),
            0 => {
                let month = self.name(&MONTHS)?;
                self.skip(b". ");
                let day = self.number(1, 2)?;
                self.skip(b", ");
                Some((if self.digits() == 4 { self.number(4, 4) } else { None }, month, day))
            }
            digits @ (1 | 2) if self.0.get(digits) == Some(&b':') => Some((Some(1970), 1, 1)),
            _ => {
                let day = self.number(1, 2)?;
                let dotted = self.one_of(b"-/. ")? == b'.';
                self.skip(b" ");
                let month = self.name(&MONTHS).or_else(|| self.number(1, 2).filter(|_| dotted))?;
                self.one_of(b"-/. ")?;
                Some((Some(self.number(4, 4)?), month, day))
            }
        }
    }

    fn clock(&mut self) -> Option<(i64, i64)> {
        let compact = matches!(self.digits(), 4 | 6);
        let mut hour = self.number(1, 2)?;
        let mut next = || (compact || self.one_of(b":").is_some()).then(|| self.number(2, 2)).flatten();
        let (minute, second) = (next()?, next().unwrap_or(0));
        let mut nanos = 0;
        if self.one_of(b".,").is_some() {
            let digits = self.digits().min(9);
            nanos = self.number(1, 9)? * 10_i64.pow(9 - digits as u32);
            self.skip(b"0123456789");
        }
        self.skip(b" ");
        if let Some(half) = self.name(&["am", "pm"]) {
            hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + (half - 1) * 12;
        }
        let second_of_day = hour * 3600 + minute * 60 + second;
        (minute < 60 && second <= 60 && second_of_day <= DAY).then_some((second_of_day, nanos))
    }

    fn offset(&mut self) -> Option<i64> {
        self.name(&["z", "utc", "gmt"]);
        let Some(sign) = self.one_of(b"+-") else { return Some(0) };
        let hours = self.number(1, 2).filter(|&hours| hours < 24)?;
        self.one_of(b":");
        let seconds = hours * 3600 + self.number(2, 2).unwrap_or(0) * 60;
        // A zone's name adds nothing to its offset.
        self.skip(b" ");
        if self.0.first().is_some_and(|byte| byte.is_ascii_uppercase() || b"[(".contains(byte)) {
            self.0 = &[];
        }
        Some(if sign == b'-' { -seconds } else { seconds })
    }

    fn digits(&self) -> usize {
        self.0.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    #[inline]
    fn number(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let digits = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit());
        let (count, number) =
            digits.fold((0, 0), |(count, sum), digit| (count + 1, sum * 10 + i64::from(digit - b'0')));
        (count >= fewest).then(|| {
            self.0 = &self.0[count..];
            number
        })
    }

    /// Takes one of the names, whole or cut to three letters or more, and gives its place from 1.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let (word, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let place = names.iter().position(|name| {
            word.len() >= name.len().min(3)
                && name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        })?;
        self.0 = rest;
        Some(place as i64 + 1)
    }

    #[inline]
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| bytes.iter().any(|byte| byte == *first))?;
        self.0 = rest;
        Some(*first)
    }

    #[inline]
    fn skip(&mut self, bytes: &[u8]) {
        while self.one_of(bytes).is_some() {}
    }
}
