//! Orders the drafts, and drops those that tell a better one's story again.

use hashbrown::HashSet;

use super::draft::{Claim, Draft, LEAD};
use crate::table::{Row, ratio};

/// Below this, a draft is not worth a line.
const FAINTEST: f64 = 0.2;
const MOST_WITH_EXCEPTIONS: usize = 50;
const MOST_HELD: usize = 5;

/// Those with exceptions come first, and then a few that hold.
pub(super) fn ranked(mut drafts: Vec<Draft>, notes: &mut Vec<String>) -> Vec<Draft> {
    drafts.retain(|draft| draft.score >= if draft.holds() { LEAD } else { FAINTEST });
    drafts.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (held, broken): (Vec<_>, Vec<_>) = drafts.into_iter().partition(Draft::holds);

    let mut kept: Vec<Draft> = Vec::new();
    let mut stories: Vec<HashSet<Row>> = Vec::new();
    for draft in broken {
        let story = story(&draft);
        let is_retold = |told: &HashSet<Row>| {
            // A few exceptions among another rule's many may be the ones that matter.
            let stands_out = draft.is_lead() && 2 * story.len() < told.len();
            !stands_out && ratio(story.intersection(told).count(), story.len()) >= 0.6
        };
        let is_known = |row: &&Row| stories.iter().any(|told| told.contains(*row));
        let is_patchwork = !draft.is_lead() && ratio(story.iter().filter(is_known).count(), story.len()) >= 0.6;
        if is_patchwork || stories.iter().any(is_retold) {
            continue;
        }
        if kept.len() == MOST_WITH_EXCEPTIONS {
            notes.push(format!("Only the best {MOST_WITH_EXCEPTIONS} candidates are given."));
            break;
        }
        kept.push(draft);
        stories.push(story);
    }

    let most = kept.len() + MOST_HELD;
    for draft in held {
        if kept.len() < most && !kept.iter().any(|known| is_about_the_same(known, &draft)) {
            kept.push(draft);
        }
    }
    kept
}

/// The records that the draft points at. Two identifiers may single out the same people, and still both be news.
fn story(draft: &Draft) -> HashSet<Row> {
    match (&draft.excused, draft.claim()) {
        (_, Claim::Anonymous { .. }) => HashSet::new(),
        (Some(excused), _) => excused.iter().copied().collect(),
        (None, _) => draft.exceptions.iter().map(|exception| exception.row).collect(),
    }
}

fn is_about_the_same(a: &Draft, b: &Draft) -> bool {
    match (a.claim(), b.claim()) {
        (Claim::Owned { value, .. }, Claim::Owned { value: other, .. }) => value == other || a.support == b.support,
        (Claim::Follows { output, .. }, Claim::Follows { output: other, .. }) => output == other,
        _ => false,
    }
}
