//! The sentences of evidence that both engines give.

use hypermon_specs::logic::Name;
use hypermon_specs::{Expr, Value};

use crate::GaveUp;
use crate::wording::grouped;

/// The most confused states that a reason lists.
pub(crate) const LISTED: usize = 8;

/// A team's members, as the subject of a sentence.
pub(crate) fn title(names: &[&str]) -> String {
    let is_number = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit());
    match names {
        [] => "the empty coalition".to_owned(),
        [only] if is_number(only) => format!("agent {only}"),
        [only] => (*only).to_owned(),
        all => format!("the coalition of {}", all.join(", ")),
    }
}

/// Who plays for what.
pub(crate) struct Stance {
    /// The title of a team that has members.
    pub team: Option<String>,
    /// Whether it plays against the formula's goal.
    pub dual: bool,
}

impl Stance {
    pub fn how(only_by_stalling: bool, has_no_rows: bool) -> &'static str {
        match (only_by_stalling, has_no_rows) {
            (true, _) => ", but only by stalling: it must let the run reach a state where it allows no step",
            (false, true) => ", whatever it chooses",
            (false, false) => "",
        }
    }

    pub fn win(&self, how: &str) -> String {
        match (&self.team, self.dual) {
            (None, false) => "every run does so".to_owned(),
            (None, true) => "no run does so".to_owned(),
            (Some(team), false) => format!("{team} can enforce it{how}"),
            (Some(team), true) => format!("{team} can prevent it{how}"),
        }
    }

    fn cannot(&self) -> String {
        format!(
            "{} cannot {} it",
            self.team.as_deref().unwrap_or_default(),
            if self.dual { "prevent" } else { "enforce" }
        )
    }

    /// For a team that would lose even if it saw everything.
    pub fn loss(&self, is_open: bool) -> String {
        match (&self.team, self.dual) {
            (None, false) => "some run does not".to_owned(),
            (None, true) => "some run does so".to_owned(),
            _ if is_open => format!("{}; every strategy loses some run, as one does here", self.cannot()),
            _ => format!("{}, since it is decided already", self.cannot()),
        }
    }

    pub fn loss_elsewhere(&self) -> String {
        format!("{} from a state that it cannot tell from this one", self.cannot())
    }

    pub fn loss_by_confusion(&self) -> String {
        format!("{}, since it would have to act differently in states that look the same", self.cannot())
    }
}

pub(crate) fn knows_because(agent: &str) -> String {
    format!("the fact holds in every state that looks like this one to {agent}")
}

pub(crate) fn doubt(agent: &str, state: &str) -> String {
    format!("{agent} cannot tell this state from {state}, where the fact fails")
}

pub(crate) fn bits(count: usize) -> f64 {
    if count.is_power_of_two() { count.ilog2().into() } else { (count as f64).log2() }
}

pub(crate) fn possibilities(agent: &str, count: usize) -> String {
    match count {
        1 => format!("what {agent} sees leaves only one possibility, which is 0 bits"),
        2 => format!("what {agent} sees leaves 2 possibilities, which is 1 bit"),
        _ => {
            let bits = (bits(count) * 1e3).round() / 1e3;
            format!("what {agent} sees leaves {} possibilities, which is {bits} bits", grouped(count))
        }
    }
}

/// A summary whose evidence reached a limit.
pub(crate) fn cut_short(summary: &str, gave_up: &GaveUp) -> String {
    let so_far = if summary.is_empty() { "the verdict is exact" } else { summary };
    format!("{so_far}, but there is no more evidence, because {gave_up}")
}

/// The warning for an atom that takes these values, if they look like degrees of truth.
pub(crate) fn fractions_warning<'a>(atom: &Expr<Name>, mut values: impl Iterator<Item = &'a Value>) -> Option<String> {
    let Expr::Leaf(name) = atom else { return None };
    let has_fractions = values.any(|value| matches!(value, Value::Float(degree) if (0.0..1.0).contains(degree)));
    has_fractions
        .then(|| format!("`{}` has values between 0 and 1, which count as true outside `degree(...)`", name.text))
}
