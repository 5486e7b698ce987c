//! What a field's name says of its values. A value alone cannot tell the user `admin` from the page `admin`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    /// One of a few, such as a status. Even its numbers mean something.
    Code,
    Other,
    /// Names one object. Only a part that all such names share, as in `invoice/17`, means something.
    Object,
    /// Says who, or which visit. Nothing in it means anything.
    Party,
}

const CODES: &str = "status code result outcome error errno decision verdict method verb op operation level state";
const OBJECTS: &str = "resource object item record row entity document doc file filename key order invoice product \
                       asset message post query search term title slug value body payload content text data";
const PARTIES: &str = "user username userid uid login account tenant org organization organisation company customer \
                       client owner member author actor viewer subject principal caller sender recipient holder \
                       person patient employee voter team workspace project email mail phone card session sessionid \
                       sid cookie token secret password ip addr address device hash digest etag checksum nonce";
/// These say only that the word before them is meant.
const SUFFIXES: &str = "id ids uuid guid number no name";

pub(crate) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether `word` is a plural such as `users`, so that what follows it in a path says who.
pub(crate) fn is_of_parties(word: &str) -> bool {
    word.strip_suffix('s').is_some_and(|one| is_among(PARTIES, one))
}

impl Sort {
    pub fn of(field: &str) -> Self {
        let words = words_of(field);
        let stem = words.iter().rev().find(|word| !is_among(SUFFIXES, word)).map_or("", String::as_str);
        let is_id = words.last().is_some_and(|last| last != "name" && is_among(SUFFIXES, last));
        let is_place = words.iter().any(|word| is_among("zip postal area", word));
        match stem {
            _ if is_among(PARTIES, stem) => Self::Party,
            _ if is_id || is_among(OBJECTS, stem) => Self::Object,
            _ if is_among(CODES, stem) && !is_place => Self::Code,
            _ => Self::Other,
        }
    }
}

/// In lower case: `http.statusCode` has `http`, `status` and `code`.
fn words_of(field: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in field.chars() {
        if letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}
