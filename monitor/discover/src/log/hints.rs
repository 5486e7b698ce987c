//! What a field's name suggests. The data decide; a name breaks ties, and says what data cannot, such as which way
//! round a flag is.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    Person,
    /// A body of people, such as a tenant.
    Organisation,
    Credential,
    /// A size or a duration.
    Measure,
    /// Something else that is sent back.
    Response,
    Operation,
    Outcome,
    /// True if the request was served.
    Success,
    /// Set if it was not.
    Failure,
    /// Where the visitor came from.
    Referrer,
    /// The machine or program at either end.
    Equipment,
}

/// The first row with one of a name's words decides: `user_agent` is equipment, and `user_token` a credential.
const WORDS: [(Hint, &str); 11] = [
    (Hint::Referrer, "referer referrer origin redirect location"),
    (Hint::Equipment, "agent ua browser port host hostname pod node instance thread pid version release ip addr"),
    (
        Hint::Measure,
        "bytes size len length ms us ns millis micros sec secs seconds latency duration took elapsed time rt count",
    ),
    (Hint::Outcome, "status outcome result decision verdict rc errno"),
    (Hint::Credential, "token session sess sid cookie jwt jti nonce otp apikey bearer ticket"),
    (Hint::Success, "ok success succeeded allowed granted authorized authorised permitted"),
    (Hint::Failure, "error err denied failed failure blocked refused rejected"),
    (Hint::Response, "etag digest hash checksum sha md5 body response resp reply price total"),
    (Hint::Operation, "action operation op event rpc endpoint handler route command cmd method verb procedure"),
    (Hint::Organisation, "tenant org organisation organization workspace company team realm"),
    (
        Hint::Person,
        "user username userid uid account acct principal actor subject sub customer member email login caller owner \
         patient employee voter person",
    ),
];

pub(crate) fn hint(name: &str) -> Option<Hint> {
    let words = words(name);
    let is_in = |list: &str| words.iter().any(|word| list.split(' ').any(|known| known == word));
    let found = WORDS.iter().find(|(_, list)| is_in(list)).map(|&(hint, _)| hint);
    // `user.role` and `account_type` describe somebody, and name nobody.
    let describes = is_in("role type kind plan tier lang locale country age zip exists is has");
    found.filter(|hint| !(describes && matches!(hint, Hint::Person | Hint::Organisation | Hint::Credential)))
}

/// The words of `userId`, `http.user` or `ACCESS_DENIED`, in lower case.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut before = ' ';
    for letter in text.chars() {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        before = letter;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}
