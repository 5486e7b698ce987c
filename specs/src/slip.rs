//! Telling a slip of the hand from another word.

/// Shorter words are often one letter apart by design.
const SHORTEST_MISTYPED: usize = 5;

/// Whether two different names are so alike that one is most likely a slip for the other.
///
/// Names that differ in a digit or at either end, such as `vote1` and `vote2` or `lock` and `locked`, are not.
pub fn is_slip(one: &str, other: &str) -> bool {
    if one == other || one.len().abs_diff(other.len()) > 4 {
        return false;
    }
    // Most values of a log end here, before anything is allocated.
    if !folded(other).take(2).any(|early| Some(early) == folded(one).next()) {
        return false;
    }
    let one: Vec<char> = folded(one).collect();
    let other: Vec<char> = folded(other).collect();
    if one == other {
        return one.iter().any(|c| c.is_alphabetic());
    }
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let end = one[start..].iter().rev().zip(other[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let is_long = one.len().max(other.len()) >= SHORTEST_MISTYPED;
    let is_inside = start > 0 && end > 0;
    match (&one[start..one.len() - end], &other[start..other.len() - end]) {
        ([a, b], [c, d]) => a == d && b == c && a.is_alphabetic() && b.is_alphabetic() && one.len() > 3,
        ([extra], []) | ([], [extra]) => is_long && is_inside && extra.is_alphabetic(),
        ([a], [b]) => one.len() > SHORTEST_MISTYPED && is_inside && a.is_alphabetic() && b.is_alphabetic(),
        _ => false,
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '_' | '-' | '"' | '\\');
    name.chars().filter(move |&c| !is_separator(c)).flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::is_slip;

    #[test]
    fn slips_are_told_from_other_words() {
        let slips = [("Done", "done"), ("show1", "show_1"), ("reciept", "receipt"), ("wating", "waiting")];
        for (one, other) in slips.into_iter().chain([("done ", "done"), ("recaipt", "receipt"), ("doen", "done")]) {
            assert!(is_slip(one, other) && is_slip(other, one), "{one}");
        }
        let words = [("vote1", "vote2"), ("vote", "voted"), ("locked", "blocked"), ("voted_a", "voted_b")];
        for (one, other) in
            words.into_iter().chain([("GET", "SET"), ("q12", "q21"), ("a", "a"), ("-", ""), ("ab", "ba")])
        {
            assert!(!is_slip(one, other) && !is_slip(other, one), "{one}");
        }
    }
}
