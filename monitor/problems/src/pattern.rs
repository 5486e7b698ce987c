//! A value with its ids taken out: `/invoices/8812?page=2` becomes `/invoices/*?page=*`.
//!
//! Problem ids and baselines rest on these patterns, so a change here renames problems.

use hypermon_specs::Value;

use crate::names::{Sort, is_among, is_of_parties};

const SEPARATORS: [char; 9] = ['/', '?', '&', '=', ' ', ':', ',', ';', '"'];
/// What may follow `/users/` without being a user.
const ROUTES: &str = "me self new all list search count login logout signin signout signup register create update \
                      delete reset verify refresh invite export import password profile settings";
/// The parameters whose value chooses what is done.
const SWITCHES: &str = "action op cmd command method mode view format type";
const WORDS_WITH_DIGITS: &str = "oauth2 2fa s3 ec2 k8s i18n utf8 base64 sha256 ipv4 ipv6 saml2";
const LONGEST: usize = 200;

/// `None` if the value is nothing but an id or a measurement.
pub(crate) fn pattern(sort: Sort, value: &Value) -> Option<String> {
    let text = match value {
        Value::Null | Value::Bool(_) => return Some(value.to_string()),
        Value::Int(0..1000) if sort == Sort::Code => return Some(value.to_string()),
        Value::Text(text) if sort != Sort::Party => text.as_str(),
        _ => return None,
    };
    if sort == Sort::Code && text.len() <= 8 && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Some(text.into());
    }
    let text = &text[..text.floor_char_boundary(LONGEST)];
    let masked = without_ids(text);
    let says_something = match sort {
        Sort::Object => text.starts_with('/') || (masked != text && masked.starts_with(char::is_alphabetic)),
        _ => masked == text || masked.contains(|letter: char| letter.is_alphabetic() || letter == '/'),
    };
    // An object's text with blanks in it is prose, in which any word may be a name.
    (says_something && !(sort == Sort::Object && text.contains([' ', '"']))).then_some(masked)
}

fn without_ids(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let (mut earlier, mut before) = ("", "");
    for piece in text.split_inclusive(SEPARATORS) {
        let (word, after) = piece.split_at(piece.strip_suffix(SEPARATORS).map_or(piece.len(), str::len));
        let is_argument = match before {
            "=" => !is_among(SWITCHES, earlier),
            "/" => is_of_parties(earlier) && !is_among(ROUTES, word),
            _ => false,
        };
        match word {
            "" => {}
            _ if is_argument || word.contains('@') || word.contains("%40") => masked.push('*'),
            _ if is_id(word) => mask(word, &mut masked),
            _ => masked.push_str(word),
        }
        masked.push_str(after);
        (earlier, before) = (word, after);
    }
    masked
}

fn is_hex(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_id(word: &str) -> bool {
    if word.bytes().any(|byte| byte.is_ascii_digit()) {
        let is_version = matches!(word.as_bytes(), [b'v', b'1'..=b'9']);
        return !is_version && !is_among(WORDS_WITH_DIGITS, word);
    }
    // A random id has no digit now and then.
    let tail = word.rsplit(['-', '_']).next().unwrap_or(word);
    let capitals = tail.bytes().filter(u8::is_ascii_uppercase).count();
    let is_scrambled = tail.len() >= 8 && capitals * 3 >= tail.len() && tail.bytes().any(|b| b.is_ascii_lowercase());
    is_scrambled || (tail.len() >= 5 && is_hex(tail))
}

/// Keeps what says which kind of id it is: the `inv-` and the `.pdf` of `inv-8812.pdf`.
fn mask(id: &str, masked: &mut String) {
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let extension = id.rfind('.').filter(|&dot| (3..=6).contains(&(id.len() - dot)) && is_word(&id[dot + 1..]));
    let (stem, extension) = id.split_at(extension.unwrap_or(id.len()));
    if let Some((kind, rest)) = stem.split_once(['-', '_'])
        && (2..=12).contains(&kind.len())
        && is_word(kind)
        && !(kind.len() >= 4 && is_hex(kind))
        && rest.split('-').all(is_hex)
    {
        masked.push_str(&stem[..=kind.len()]);
    }
    masked.push('*');
    masked.push_str(extension);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_go_and_what_names_an_operation_stays() {
        for (field, value, expected) in [
            ("path", "/api/v2/invoices/8812/pdf", Some("/api/v2/invoices/*/pdf")),
            ("path", "/files/3f2b8c1e-9a7d-4e21-b0c4-5d6e7f8a9b0c.pdf", Some("/files/*.pdf")),
            ("path", "/users/alice/orders", Some("/users/*/orders")),
            ("path", "/users/login", Some("/users/login")),
            ("path", "/oauth2/getUserById", Some("/oauth2/getUserById")),
            ("path", "/s/aXbYcZdW/deadbeef/feed", Some("/s/*/*/feed")),
            ("path", "/", Some("/")),
            ("path", "/17", Some("/*")),
            ("request", "GET /find?q=shoes&action=list", Some("GET /find?q=*&action=list")),
            ("request", "reset ann@example.org", Some("reset *")),
            ("request", "17", None),
            ("request", "r17", None),
            ("action", "checkout", Some("checkout")),
            ("span.name", "checkout", Some("checkout")),
            ("resource", "inv-8812", Some("inv-*")),
            ("resourceId", "invoice/17", Some("invoice/*")),
            ("resource", "roadmap", None),
            ("request_id", "abc", None),
            ("user.name", "alice", None),
            ("tenantId", "acme-1", None),
            ("user_role", "admin", Some("admin")),
            ("account_exists", "true", Some("true")),
            ("http.statusCode", "404", Some("404")),
            ("zip_code", "404", None),
            ("bytes", "404", None),
        ] {
            assert_eq!(pattern(Sort::of(field), &Value::parse(value)).as_deref(), expected, "{field} = {value}");
        }
    }

    #[test]
    fn a_long_value_is_cut_between_characters() {
        let long = format!("/{}", "é".repeat(LONGEST));
        assert_eq!(pattern(Sort::Other, &Value::parse(&long)).unwrap().len(), LONGEST - 1);
    }
}
