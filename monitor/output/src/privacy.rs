//! What the privacy policies add to findings and verdicts, in words.

use hypermon_outcome::words::{counted, key, number, time, value};
use hypermon_outcome::{Finding, Meeting, Meetings, Remedy};

/// As in `zip = 1010, floor(age / 10) = 4`.
pub fn identifiers(finding: &Finding) -> Option<String> {
    let pairs: Vec<_> =
        finding.identifiers.iter().map(|each| format!("{} = {}", each.name, value(&each.value))).collect();
    (!pairs.is_empty()).then(|| pairs.join(", "))
}

pub fn meeting(meeting: &Meeting) -> String {
    let Meeting { who: [one, other], start, end, place, file, line } = meeting;
    let when =
        if start == end { format!("at {}", time(*start)) } else { format!("from {} to {}", time(*start), time(*end)) };
    let place = place.map(|[lat, lon]| format!(", near {lat}, {lon}")).unwrap_or_default();
    format!("{} and {}: {when}{place} ({file}:{line})", key(one), key(other))
}

/// A heading, and the first `most` meetings.
pub(crate) fn meetings(meetings: &Meetings, most: usize) -> Vec<String> {
    if meetings.list.is_empty() {
        return Vec::new();
    }
    let at_least = if meetings.complete { "" } else { "at least " };
    let mut lines =
        vec![format!("{at_least}{} met, in {}:", counted(meetings.pairs, "pair"), counted(meetings.count, "meeting"))];
    lines.extend(meetings.list.iter().take(most).map(|each| format!("  {}", meeting(each))));
    if let rest @ 1.. = meetings.list.len().saturating_sub(most) {
        lines.push(format!("  … {} more, which the other outputs list", number(rest as u64)));
    }
    lines
}

/// What the list of meetings leaves out.
pub(crate) fn caveats(meetings: &Meetings) -> Vec<String> {
    let mut caveats = Vec::new();
    if !meetings.complete {
        caveats.push(format!(
            "the list stopped at {}: other pairs may have met too, and these for longer",
            counted(meetings.count, "meeting")
        ));
    }
    if (meetings.list.len() as u64) < meetings.count {
        caveats.push(format!("only the newest {} are listed", counted(meetings.list.len() as u64, "meeting")));
    }
    caveats
}

/// One line for each.
pub(crate) fn remedies(remedies: &[Remedy]) -> Vec<String> {
    let mut lines = Vec::new();
    for remedy in remedies {
        let mut steps = Vec::new();
        steps.extend(
            remedy.identifiers.as_ref().map(|list| format!("coarsen the identifiers to [{}]", list.join(", "))),
        );
        if remedy.dropped_traces > 0 {
            let (traces, rows) = (counted(remedy.dropped_traces, "trace"), counted(remedy.dropped_events, "row"));
            steps.push(format!("leave out {traces} ({rows})"));
        }
        let mut line = format!("{} {}", if lines.is_empty() { "to pass," } else { "or" }, steps.join(" and "));
        line.extend(remedy.groups.map(|groups| format!(", which leaves {}", counted(groups, "group"))));
        if !remedy.smallest {
            line += "; the search was cut short, so less may do";
        }
        lines.push(line);
    }
    lines
}
