//! Learns route templates, such as `/invoices/{id}`, from the paths in a column.

use hashbrown::{HashMap, HashSet};

use crate::table::Code;

/// What lies deeper is not told apart.
const MOST_SEGMENTS: usize = 12;
/// A template with fewer records is not worth learning.
pub(super) const FEWEST_RECORDS: usize = 10;
/// So many different words in one place are names of things.
const MOST_WORDS: usize = 40;

/// A distinct path, with what is left of it after the segments that have been placed.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub code: Code,
    pub rest: &'a str,
    pub records: u32,
}

#[derive(Clone)]
pub(super) enum Segment<'a> {
    Word(&'a str),
    /// Anything but these words, which have templates of their own.
    Id {
        except: Vec<&'a str>,
    },
}

pub(super) struct Template<'a> {
    pub segments: Vec<Segment<'a>>,
    pub paths: Vec<Code>,
    pub records: usize,
}

#[derive(Default)]
pub(super) struct Templates<'a> {
    /// Each path is in one at most.
    pub routes: Vec<Template<'a>>,
    /// The beginnings of routes that end in an id, each with all the paths that begin so.
    pub ids: Vec<Template<'a>>,
}

/// The words that stand in one place, with their records.
type Siblings<'a> = HashMap<&'a str, usize>;

impl<'a> Templates<'a> {
    /// `people` are values that name somebody elsewhere in the log.
    pub fn learn(paths: Vec<Path<'a>>, people: &HashSet<&str>) -> Self {
        let mut templates = Self::default();
        templates.descend(paths, &[], people);
        templates
    }

    fn descend(&mut self, paths: Vec<Path<'a>>, segments: &[Segment<'a>], people: &HashSet<&str>) {
        if records(&paths) < FEWEST_RECORDS || segments.len() > MOST_SEGMENTS {
            return;
        }
        if let Some(Segment::Id { .. }) = segments.last() {
            self.ids.push(template(segments, &paths));
        }
        let (ended, longer): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.rest.is_empty());
        if records(&ended) >= FEWEST_RECORDS {
            self.routes.push(template(segments, &ended));
        }
        let words = fixed_words(&longer, people);
        let mut below = vec![Vec::new(); words.len() + 1];
        for path in longer {
            let (segment, rest) = first_segment(path.rest);
            below[words.binary_search(&segment).unwrap_or(words.len())].push(Path { rest, ..path });
        }
        for (place, paths) in below.into_iter().enumerate() {
            let next =
                words.get(place).map_or_else(|| Segment::Id { except: words.clone() }, |word| Segment::Word(word));
            self.descend(paths, &[segments, &[next]].concat(), people);
        }
    }
}

fn records(paths: &[Path]) -> usize {
    paths.iter().map(|path| path.records as usize).sum()
}

fn template<'a>(segments: &[Segment<'a>], paths: &[Path]) -> Template<'a> {
    Template {
        segments: segments.to_vec(),
        paths: paths.iter().map(|path| path.code).collect(),
        records: records(paths),
    }
}

/// `/a/b/c` gives `a` and `/b/c`.
fn first_segment(path: &str) -> (&str, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    path.split_at(path.find('/').unwrap_or(path.len()))
}

/// The first segments of these paths that are part of a route, and no id, in order.
fn fixed_words<'a>(paths: &[Path<'a>], people: &HashSet<&str>) -> Vec<&'a str> {
    let mut words = Siblings::new();
    let mut id_lengths: HashMap<usize, usize> = HashMap::new();
    for path in paths {
        let (segment, _) = first_segment(path.rest);
        if !looks_like_id(segment) {
            *words.entry(segment).or_default() += path.records as usize;
        } else if segment.contains(char::is_alphabetic) {
            *id_lengths.entry(segment.len()).or_default() += 1;
        }
    }
    let has_root = words.remove("").is_some();
    // A random id now and then has no digit.
    words.retain(|word, _| word.len() < 6 || id_lengths.get(&word.len()).is_none_or(|&ids| ids < MOST_WORDS));
    // `v1` and `v2` are words, but a longer run of them counts something.
    if words.keys().filter(|word| word.contains(char::is_numeric)).count() > 4 {
        words.retain(|word, _| !word.contains(char::is_numeric));
    }
    if words.keys().filter(|word| people.contains(*word)).count() >= 2 {
        words.retain(|word, _| !people.contains(word));
    }
    if let Some(alike) = leading_to_one_word(paths, &words) {
        words.retain(|word, _| !alike.contains(word));
    }
    if words.len() > MOST_WORDS {
        let mut counts: Vec<usize> = words.values().copied().collect();
        counts.sort_unstable();
        let standing_out = (counts[counts.len() / 2] * 10).max(counts[counts.len() - MOST_WORDS]);
        words.retain(|_, count| *count > standing_out);
    }
    let mut words: Vec<&str> = words.into_keys().chain(has_root.then_some("")).collect();
    words.sort_unstable();
    words
}

fn looks_like_id(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    (digits > 0 && digits == segment.len()) || digits >= 3 || segment.contains('@')
}

/// Many words that are all followed by the same one, as in `/acme/orders` and `/globex/orders`, are names.
fn leading_to_one_word<'a>(paths: &[Path<'a>], words: &Siblings<'a>) -> Option<HashSet<&'a str>> {
    const FEWEST_NAMES: usize = 6;
    if !(FEWEST_NAMES..=MOST_WORDS).contains(&words.len()) {
        return None;
    }
    let mut leaders: HashMap<&str, HashSet<&str>> = HashMap::new();
    for path in paths {
        let (segment, rest) = first_segment(path.rest);
        let (next, _) = first_segment(rest);
        if words.contains_key(segment) && !next.is_empty() && !next.contains(char::is_numeric) {
            leaders.entry(next).or_default().insert(segment);
        }
    }
    let (_, most) = leaders.into_iter().max_by_key(|(next, leaders)| (leaders.len(), *next))?;
    (most.len() >= FEWEST_NAMES && most.len() * 10 >= words.len() * 7).then_some(most)
}
