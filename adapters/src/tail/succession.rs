//! Decides what each listed file is: one that is followed, the heir of one, a copy in the making, or new.

use hashbrown::{HashMap, HashSet};

use super::content::Content;
use super::discovery::Found;
use super::follower::{Follower, Successor};
use super::identity::{FileId, SECOND};
use super::mark::Mark;

/// A new file under the old name counts as the same one only if it agrees this far; less may be a mere banner.
const CONVINCING_OFFSET: u64 = 4096;

pub(super) fn update(followers: &mut Vec<Follower>, listing: Vec<Found>, since: i64) {
    let by_id: HashMap<FileId, &Found> = listing.iter().map(|found| (found.id, found)).collect();
    let followed: HashSet<FileId> = followers.iter().map(|follower| follower.position.id).collect();
    let is_history = |found: &Found| !found.named && found.stamp.modified <= since;
    // This comes first: if a truncation makes a copy differ from its original, the next step sees the truncation.
    let copies: HashSet<FileId> = listing
        .iter()
        .filter(|found| found.rotated && !followed.contains(&found.id) && !is_history(found))
        .filter(|found| is_copy_of_current(found, &listing))
        .map(|found| found.id)
        .collect();
    for follower in followers.iter_mut() {
        follower.locate(by_id.get(&follower.position.id).copied());
    }

    let present = followers.iter().filter(|follower| !follower.is_lost());
    let taken: HashSet<FileId> = present.map(|follower| follower.position.id).collect();
    let mut unknown: Vec<&Found> = listing.iter().filter(|found| !taken.contains(&found.id)).collect();
    for follower in followers.iter_mut().filter(|follower| follower.needs_heir()) {
        if let Some((index, heir, mark)) = heir(follower, &unknown, since) {
            follower.move_to(unknown.remove(index), heir, mark);
        }
    }
    // A file that may yet prove the heir of a lost one waits for the second listing.
    let in_doubt = |found: &Found, followers: &[Follower]| {
        followers.iter().any(|follower| follower.is_newly_lost() && follower.position.family == found.family)
    };
    for found in unknown.into_iter().filter(|found| !copies.contains(&found.id) && !is_history(found)) {
        if !in_doubt(found, followers) {
            followers.push(Follower::new(found));
        }
    }
    let places: HashMap<FileId, usize> = listing.iter().enumerate().map(|(place, found)| (found.id, place)).collect();
    followers.sort_by_key(|follower| places.get(&follower.position.id));
    let mut successors = HashMap::<String, Successor>::new();
    for follower in followers.iter_mut().rev() {
        let has_text = by_id.get(&follower.position.id).is_some_and(|found| found.stamp.length > 0);
        let next = successors.entry_ref(follower.position.family.as_str()).or_default();
        follower.set_successor(*next);
        *next = Successor { has_text: has_text || next.has_text, is_at_opening: follower.is_at_opening() };
    }
}

/// Between the two steps of copytruncate, the copy holds nothing that the original lacks.
fn is_copy_of_current(copy: &Found, listing: &[Found]) -> bool {
    let Some(current) = listing.iter().find(|found| !found.rotated && found.family == copy.family) else {
        return false;
    };
    let compare = || {
        let mark = Mark::at(&mut Content::open(&copy.path, copy.id)?, copy.stamp.length)?;
        mark.map_or(Ok(false), |mark| mark.holds_in(&mut Content::open(&current.path, current.id)?))
    };
    !super::content::is_compressed(&copy.path)
        && compare().unwrap_or_else(|error| error.kind() == std::io::ErrorKind::NotFound)
}

/// The unknown file that holds what a follower has read, and where to go on in it.
fn heir(follower: &mut Follower, unknown: &[&Found], since: i64) -> Option<(usize, Content, Mark)> {
    let legacy = follower.legacy();
    let position = &follower.position;
    let read = position.read;
    let search = |eligible: &dyn Fn(&Found) -> bool, resume: &dyn Fn(&mut Content) -> Option<Mark>| {
        let family = unknown.iter().enumerate().filter(|(_, found)| found.family == position.family);
        family.filter(|(_, found)| legacy.offset > 0 && eligible(found)).find_map(|(index, found)| {
            let mut content = Content::open(&found.path, found.id).ok()?;
            resume(&mut content).map(|mark| (index, content, mark))
        })
    };
    let in_place = |content: &mut Content| legacy.holds_in(content).ok()?.then_some(read);
    let at_end = |content: &mut Content| {
        read.is_past_the_end_of(content).ok().filter(|&is_past| is_past)?;
        let length = content.length().ok()?;
        Mark::at(content, length).ok()?
    };
    // A compressor may keep only the whole seconds of a file's time.
    let about_as_new = |found: &Found| found.rotated && found.stamp.modified >= position.modified - SECOND;
    search(&|found| found.rotated && found.stamp.modified >= position.modified, &in_place)
        .or_else(|| search(&about_as_new, &in_place))
        .or_else(|| search(&|found| !found.rotated && !position.rotated && read.offset >= CONVINCING_OFFSET, &in_place))
        .or_else(|| search(&|found| found.rotated && !position.rotated && found.stamp.modified > since, &at_end))
}
