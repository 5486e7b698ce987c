//! Tells the requests that were served from those that were refused or that failed.

use hypermon_specs::Value;

use super::hints::{Hint, words};
use super::shape::{Shape, Traits};
use crate::table::{Code, Column, FieldId, Row, ratio};

const MOST_VALUES: usize = 60;
const HTTP_STATUSES: [u16; 40] = [
    101, 200, 201, 202, 203, 204, 206, 207, 301, 302, 303, 304, 307, 308, 400, 401, 402, 403, 404, 405, 406, 408, 409,
    410, 412, 413, 415, 416, 418, 422, 423, 429, 444, 451, 499, 500, 501, 502, 503, 504,
];
const SERVED: &str = "ok success successful succeeded allow allowed permit permitted granted accepted served created \
                      done completed pass passed found";
const REFUSED: &str = "deny denied denial forbidden unauthorized unauthorised unauthenticated refused rejected blocked \
                       invalid expired throttled notfound nok not fail failed failure";
const FAILED: &str = "error err fatal panic exception crash timeout unavailable internal exceeded aborted";

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Served,
    Refused,
    /// The server's own fault, which says nothing of the request.
    Failed,
}

/// A field that tells what became of each request.
pub(crate) struct Outcome {
    pub field: FieldId,
    /// By code.
    pub fates: Vec<Fate>,
    /// Whether that is all it says, unlike `event`, which may be `login` or `login_failed`.
    pub is_pure: bool,
}

impl Outcome {
    pub fn of(field: FieldId, column: &Column, traits: &Traits) -> Option<Self> {
        if !(1..=MOST_VALUES).contains(&column.distinct())
            || traits.shape == Shape::Prose && traits.hint != Some(Hint::Failure)
        {
            return None;
        }
        let with = |is_pure, fate: &dyn Fn(&Value) -> Option<Fate>| {
            let fates = column.values.iter().map(|value| fate(value).unwrap_or(Fate::Served)).collect();
            Some(Self { field, fates, is_pure })
        };
        let refused_if = |refused: bool| refused.then_some(Fate::Refused);
        let is_http = |value: &Value| http_status(value).is_some_and(|status| HTTP_STATUSES.contains(&status));
        if column.share(is_http) > 0.9 && !traits.is_measure() {
            return with(true, &|value| http_status(value).map(http_fate));
        }
        let is_sparse = ratio(column.filled(), column.codes.len()) < 0.5;
        let is_mostly_zero = column.share(|value| *value == Value::Int(0)) > 0.5;
        let is_switch = traits.shape == Shape::Flag || (traits.shape == Shape::Integer && column.distinct() <= 2);
        let is_code = traits.hint == Some(Hint::Outcome) || words(&column.name).iter().any(|word| word == "code");
        let has_empty = column.values.iter().any(|value| !value.is_null() && !value.holds());
        match traits.hint {
            Some(Hint::Success) if is_switch => with(true, &|value| refused_if(!value.is_null() && !value.holds())),
            Some(Hint::Failure) if (is_sparse || has_empty) && traits.placeholders.len() <= usize::from(has_empty) => {
                with(true, &|value| refused_if(value.holds()))
            }
            _ if is_code && is_mostly_zero => with(true, &|value| refused_if(value.holds())),
            _ if column.values.iter().any(|value| worded(value) > Some(Fate::Served)) => {
                let is_pure = traits.hint == Some(Hint::Outcome) || column.share(is_bare_outcome) > 0.5;
                with(is_pure, &worded)
            }
            _ if is_code && traits.hint.is_some() || column.share(is_bare_outcome) > 0.9 => with(true, &worded),
            _ => None,
        }
    }

    pub fn fate(&self, columns: &[Column], row: Row) -> Fate {
        self.fates[columns[self.field].codes[row]]
    }

    /// The values that mean this fate or a worse one.
    pub fn codes_from(&self, fate: Fate) -> Vec<Code> {
        Code::all(self.fates.len()).filter(|&code| self.fates[code] >= fate).collect()
    }
}

/// Of `403`, `"403 Forbidden"`, `"HTTP_403"` or `"4xx"`.
fn http_status(value: &Value) -> Option<u16> {
    let text = value.as_text()?.to_ascii_lowercase().replace("xx", "00");
    let text = text.strip_prefix("http").unwrap_or(&text).trim_start_matches([' ', '_', '-']);
    let (digits, rest) = text.split_at_checked(3)?;
    let status = digits.parse().ok().filter(|status| (100..600).contains(status));
    status.filter(|_| rest.is_empty() || rest.starts_with([' ', '_', ':']))
}

fn http_fate(status: u16) -> Fate {
    match status {
        ..400 => Fate::Served,
        400..500 => Fate::Refused,
        500.. => Fate::Failed,
    }
}

fn worded(value: &Value) -> Option<Fate> {
    let Value::Text(text) = value else { return None };
    // A path or a sentence may hold any word.
    if text.contains('/') || text.len() > 40 {
        return None;
    }
    let words = words(text);
    let has = |list: &str| words.iter().any(|word| list.split_whitespace().any(|known| known == word));
    let lists = [(REFUSED, Fate::Refused), (FAILED, Fate::Failed), (SERVED, Fate::Served)];
    lists.into_iter().find(|(list, _)| has(list)).map(|(_, fate)| fate)
}

fn is_bare_outcome(value: &Value) -> bool {
    worded(value).is_some() && value.as_text().is_some_and(|text| words(&text).len() == 1)
}
