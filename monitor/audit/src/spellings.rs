//! Fields that tell things apart, and in which two spellings became one number.

use hypermon_outcome::{Concern, DoubtedRecord};
use hypermon_specs::{ConcernKind, Spec, Spelled};
use hypermon_stored::Counters;

use crate::Subject;
use crate::fields::spelled as in_a_spec;

pub(crate) fn concerns(spec: &Spec, subject: &Subject, counters: &Counters) -> Vec<Concern> {
    let mut concerns = Vec::new();
    for &slot in subject.slots.range(..spec.fields.len()) {
        let path = &spec.fields[slot].path;
        // After a reload the counters may tell of a field that is now read in another way.
        if !spec.input.identifiers.contains(path) || spec.input.as_text.contains(path) {
            continue;
        }
        let groups: Vec<&Spelled> = counters.spellings.iter().filter(|group| *group.field == *path).collect();
        let (seen, examples) = if let Some(pair) = overlapping(&groups) {
            (format!("`{path}` spells its numbers in two ways, and spellings such as 1.1 and 1.10 are one value"), pair)
        } else if let Some(&rounded) = groups.iter().find(|group| group.style.is_rounded) {
            (format!("`{path}` has more digits than a fraction keeps, so that two values may be one"), vec![rounded])
        } else {
            continue;
        };
        let advice = format!(
            "if they are codes, add the line `read {} as text`; if they are amounts, add `allow merged_spellings`",
            in_a_spec(path)
        );
        let mut concern = Concern::new(ConcernKind::MergedSpellings, seen, advice);
        concern.examples.extend(examples.into_iter().map(example));
        concerns.push(concern);
    }
    concerns
}

/// Two groups of one shape differ in style, so a number that is in both has two spellings.
fn overlapping<'a>(groups: &[&'a Spelled]) -> Option<Vec<&'a Spelled>> {
    for (place, &later) in groups.iter().enumerate() {
        for &earlier in &groups[..place] {
            if earlier.shape == later.shape && earlier.numbers.may_overlap(&later.numbers) {
                return Some(vec![earlier, later]);
            }
        }
    }
    None
}

fn example(group: &Spelled) -> DoubtedRecord {
    let way = match group.style {
        style if style.is_rounded => "with too many digits",
        style if style.is_marked => "with an exponent, grouped digits, or an unusual sign or start",
        style if style.extra_digits == 1 => "with a trailing zero",
        style if style.extra_digits > 1 => &format!("with {} trailing zeros", style.extra_digits),
        _ => "in its shortest form",
    };
    DoubtedRecord { file: group.file.clone(), line: group.line, reason: format!("`{}` is written {way}", group.field) }
}
