//! Explains the grammar's mistake rules: what was expected, and what the writer probably meant.

use pest::iterators::Pairs;

use super::literal::DURATIONS;
use super::{Pair, Rule, Source};
use crate::limits::MAX_NAME;
use crate::{Diagnostic, Span, nearest};

/// Each statement's first word, with its form.
const FORMS: &[(&str, &str)] = &[
    ("input", "`input FORMAT` or ``input regex `PATTERN` ``"),
    ("parse", "`parse FIELD as json` or `parse FIELD as logfmt`"),
    ("each", "`each LIST as NAME`"),
    ("read", "`read FIELD as text`"),
    ("encoding", "`encoding \"windows-1252\"`"),
    ("decimal", "`decimal \",\"` or `decimal \".\"`"),
    ("let", "`let NAME = VALUE`"),
    ("where", "`where CONDITION`"),
    ("join", "`join \"FILE\" as NAME on COLUMN = VALUE`"),
    ("repeat", "`repeat COUNT`"),
    ("time", "`time FIELD` or `time FIELD format \"PATTERN\"`"),
    ("trace", "`trace by FIELD`"),
    ("start", "`start when CONDITION`"),
    ("end", "`end when CONDITION` or `end after 10m`"),
    ("step", "`step every 60s`"),
    ("window", "`window 1h`"),
    ("order", "`order by time` or `order by time within 1m`"),
    ("retain", "`retain 24h`"),
    ("drop", "`drop repeats` or `drop repeats of FIELD`"),
    ("optional", "`optional FIELD`"),
    ("allow", "`allow KIND`, with the kind of a concern"),
    ("redact", "`redact FIELD`"),
    ("report", "`report by FIELD`"),
    ("show", "`show FIELD`"),
    ("epoch", "`epoch by FIELD`"),
    ("problem", "`problem by FIELD`"),
    ("severity", "`severity LEVEL` or `severity LEVEL for PROPERTY`"),
    ("define", "`define NAME = VALUE` or `define NAME(A, B) = VALUE`"),
    ("use", "`use \"FILE.hyper\"`"),
    ("scope", "`scope NAME { ... }`"),
    ("property", "`property NAME: forall p, q: FORMULA`"),
    ("model", "`model NAME learned { ... }` or `model NAME from \"FILE\"`"),
];

/// The same for the lines of a model.
const MODEL_FORMS: &[(&str, &str)] = &[
    ("state", "`state FIELD, ...`"),
    ("agent", "`agent NAME sees FIELD, ...`, and then `remembers` if it does"),
    ("move", "`move ACTOR: ACTION`"),
    ("cost", "`cost FIELD, ...`"),
    ("track", "`track FIELD`"),
    ("unlogged", "`unlogged EVENT, ...`"),
    ("snapshot", "`snapshot every 1000 events`"),
    ("limit", "`limit 1000000 steps`, `limit 1000000 states` or `limit 512 MiB`"),
    ("strategies", "`strategies owned` or `strategies subjective`"),
];

const INDEPENDENCE: &str = "write `OBSERVED independent of SECRET given A, B within X at LEVEL`; \
                            `given`, `within` and `at` may be left out";

/// What other languages call our statements.
const SYNONYMS: &[(&str, &str)] = &[
    ("forall", "property"),
    ("exists", "property"),
    ("assert", "property"),
    ("rule", "property"),
    ("filter", "where"),
    ("lookup", "join"),
    ("unnest", "each"),
    ("explode", "each"),
    ("group", "trace"),
    ("import", "use"),
    ("include", "use"),
    ("def", "define"),
    ("fn", "define"),
    ("format", "input"),
    ("sort", "order"),
];

/// The first mistake among `pairs`, which are the parts of `parent`.
pub(super) fn first(source: Source<'_>, pairs: Pairs<'_, Rule>, parent: Option<&Pair<'_>>) -> Option<Diagnostic> {
    for pair in pairs {
        let found = explain(source, &pair, parent).or_else(|| first(source, pair.clone().into_inner(), Some(&pair)));
        if found.is_some() {
            return found;
        }
    }
    None
}

fn explain(source: Source<'_>, pair: &Pair<'_>, parent: Option<&Pair<'_>>) -> Option<Diagnostic> {
    let place = Place { source: source.0, at: pair.as_span().start() };
    let opening = parent.map_or(place, |parent| Place { at: parent.as_span().start(), ..place });
    Some(match pair.as_rule() {
        Rule::wrong_operator => wrong_operator(place),
        Rule::no_value => no_value(place),
        Rule::no_field => {
            place.expected("a field's name").with_help("quote an unusual name, as in `[\"Ballot Style\"]`")
        }
        Rule::no_variable => place.expected("a trace variable").with_help("name the traces, as in `forall p, q:`"),
        Rule::no_colon => no_colon(place, opening),
        Rule::unclosed => unclosed(place, opening),
        Rule::leftover => leftover(place),
        Rule::incomplete if parent.is_some_and(|parent| parent.as_rule() == Rule::format) => {
            incomplete(place, place.line().token().as_str())
        }
        Rule::incomplete => incomplete(place, opening.token().as_str()),
        Rule::unfinished_operator => {
            place.expected("the rest of this operator").with_help(super::head::form(parent?.as_rule()))
        }
        Rule::no_secret => place.expected("`of`").with_help(INDEPENDENCE),
        Rule::misplaced_clause => {
            Diagnostic::new(format!("this `{}` is out of place", place.token().as_str()), place.token())
                .with_help(INDEPENDENCE)
        }
        Rule::unknown_line => unknown_line(place),
        Rule::unknown_model_line => unknown_model_line(place),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Place<'a> {
    source: &'a Span,
    at: usize,
}

impl<'a> Place<'a> {
    fn rest(self) -> &'a str {
        &self.source.as_str()[self.at..]
    }

    fn before(self) -> &'a str {
        &self.source.as_str()[..self.at]
    }

    fn take(self, length: usize) -> Span {
        self.source.part(self.at..self.at + length)
    }

    fn rest_of_line(self) -> &'a str {
        self.rest().split(['\n', '\r']).next().unwrap_or_default()
    }

    fn skip_blanks(self) -> Self {
        Self { at: self.at + self.rest_of_line().len() - self.rest_of_line().trim_start().len(), ..self }
    }

    /// The first word of this line.
    fn line(self) -> Self {
        Self { at: self.before().rfind(['\n', '\r']).map_or(0, |at| at + 1), ..self }.skip_blanks()
    }

    fn at_line_end(self) -> bool {
        let rest = self.rest_of_line().trim_start();
        rest.is_empty() || rest.starts_with('#')
    }

    /// The word or the one character here.
    fn token(self) -> Span {
        let line = self.rest_of_line();
        let word = line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len());
        self.take(line.ceil_char_boundary(word.clamp(1, MAX_NAME)))
    }

    /// The last token before this place.
    fn previous_token(self) -> Span {
        let before = self.before().trim_end();
        let token = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        self.source.part(before.len() - token.len()..before.len())
    }

    fn expected(self, what: &str) -> Diagnostic {
        if self.at_line_end() {
            return Diagnostic::new(format!("expected {what} after this"), self.previous_token());
        }
        let found = self.skip_blanks().token();
        Diagnostic::new(format!("expected {what}, found `{}`", found.as_str()), found)
    }
}

fn wrong_operator(place: Place<'_>) -> Diagnostic {
    const MEANT: &[(&str, &str)] = &[
        ("===", "write `==` to compare"),
        ("!==", "write `!=` for \"differs from\""),
        ("<=>", "write `<->` for \"if and only if\""),
        ("<>", "write `!=` for \"differs from\""),
        ("=>", "write `->` for \"implies\", or `>=` for \"at least\""),
        ("=<", "write `<=` for \"at most\""),
        ("=~", "write ``matches(TEXT, `PATTERN`)``"),
        ("//", "comments start with `#`"),
        ("/*", "comments start with `#`"),
    ];
    let found = MEANT.iter().find(|(written, _)| place.rest().starts_with(written));
    let (written, help) = found.unwrap_or(&("=", "write `==` to compare"));
    Diagnostic::new(format!("`{written}` is not an operator"), place.take(written.len())).with_help(*help)
}

fn no_value(place: Place<'_>) -> Diagnostic {
    let line = place.rest_of_line();
    match line.chars().next() {
        Some(quote @ ('\'' | '‘' | '“' | '„')) => {
            let inside = &line[quote.len_utf8()..];
            let closer = inside.char_indices().find(|(_, c)| matches!(c, '\'' | '’' | '”' | '“' | '"'));
            let (text, closer) = closer.map_or(("", 0), |(at, closer)| (&inside[..at], closer.len_utf8()));
            Diagnostic::new(
                "text goes between straight double quotes",
                place.take(quote.len_utf8() + text.len() + closer),
            )
            .with_help(format!("write \"{text}\""))
        }
        Some(quote @ ('"' | '`')) => Diagnostic::new("this text is never closed", place.take(line.len()))
            .with_help(format!("end it with {quote} on the same line")),
        Some('.') => place.expected("a value").with_help("a number starts with a digit, as in `0.5`"),
        Some('/') => {
            place.expected("a value").with_help("quote a path, as in \"/login\", and put a pattern in backticks")
        }
        _ => place.expected("a value"),
    }
}

fn no_colon(place: Place<'_>, opening: Place<'_>) -> Diagnostic {
    let (what, help) = match opening.token().as_str() {
        "property" if place.rest().starts_with('-') => ("`:`", "a name has only letters, digits and `_`"),
        "property" if opening.rest_of_line().contains(" on ") => ("`:`", "write `property NAME on MODEL: FORMULA`"),
        "property" => ("`:`", "write `property NAME: forall p, q: FORMULA`"),
        _ => ("`:`", "a colon follows the variables, as in `forall p, q: FORMULA`"),
    };
    place.expected(what).with_help(help)
}

fn unclosed(place: Place<'_>, opening: Place<'_>) -> Diagnostic {
    if !place.at_line_end() && !place.rest().starts_with([')', ']', '}']) {
        return leftover(place);
    }
    let at = opening.at + opening.rest().find(['(', '[', '{']).unwrap_or(0);
    let bracket = Place { at, ..opening }.token();
    let closer = match bracket.as_str() {
        "(" => ')',
        "[" => ']',
        _ => '}',
    };
    Diagnostic::new(format!("this `{}` is never closed", bracket.as_str()), bracket)
        .with_help(format!("add `{closer}`"))
}

/// Something follows what was already complete.
fn leftover(place: Place<'_>) -> Diagnostic {
    let found = place.token();
    let previous = place.previous_token();
    let word = found.as_str().to_lowercase();
    let after_number = previous.as_str().starts_with(|c: char| c.is_ascii_digit());
    if let Some(meant) = misspelt_quantifier(place) {
        return meant;
    }
    let help = match word.as_str() {
        "and" | "or" | "in" | "not" | "until" => format!("write `{word}` in lower case"),
        "u" | "w" | "r" => format!("write `{}` in upper case", word.to_uppercase()),
        "independent" | "independant" | "given" => INDEPENDENCE.into(),
        "is" if place.rest_of_line().contains(" independent") => INDEPENDENCE.into(),
        "implies" => "write `->`".into(),
        "is" => "write `== null` or `!= null`".into(),
        "contains" | "starts_with" | "ends_with" => format!("write `{word}(TEXT, PART)`"),
        "like" | "matches" | "~" => "write ``matches(TEXT, `PATTERN`)``".into(),
        "?" => "write `if CONDITION then VALUE else VALUE`".into(),
        ";" => "a statement ends with its line; remove the `;`".into(),
        ")" | "]" => "no bracket is open here".into(),
        "," => "join conditions with `&` or `|`".into(),
        "[" => "write `a.0` for an item of an array, and `a[\"any name\"]` for a field".into(),
        "/" if place.rest().starts_with("//") => "comments start with `#`".into(),
        _ if FORMS.iter().any(|(keyword, _)| *keyword == word) => "start each statement on a line of its own".into(),
        _ if after_number => DURATIONS.into(),
        _ if previous.as_str().chars().all(|c| matches!(c, 'F' | 'G' | 'X')) => {
            "put a space between temporal operators, as in `G F`".into()
        }
        _ => "an operator may be missing; a name with spaces is written `[\"Ballot Style\"]`".into(),
    };
    Diagnostic::new(format!("unexpected `{}`", found.as_str()), found).with_help(help)
}

/// `foral p:` and `for all p:` first read as a field, so the mistake shows one word late.
fn misspelt_quantifier(place: Place<'_>) -> Option<Diagnostic> {
    let previous = place.previous_token();
    let meant = nearest(previous.as_str().get(..previous.as_str().len().min(MAX_NAME))?, ["forall", "exists"])?;
    place.rest_of_line().contains(':').then(|| {
        Diagnostic::new(format!("unknown quantifier `{}`", previous.as_str()), previous.clone())
            .with_help(format!("did you mean `{meant}`?"))
    })
}

fn form(keyword: &str) -> Option<String> {
    FORMS.iter().chain(MODEL_FORMS).find(|(word, _)| *word == keyword).map(|(_, form)| format!("write {form}"))
}

fn incomplete(place: Place<'_>, keyword: &str) -> Diagnostic {
    let span = if place.at_line_end() { place.previous_token() } else { place.skip_blanks().token() };
    Diagnostic { help: form(keyword), ..Diagnostic::new(format!("this `{keyword}` line is incomplete"), span) }
}

fn unknown_model_line(place: Place<'_>) -> Diagnostic {
    let found = place.token();
    let keywords = || MODEL_FORMS.iter().map(|(word, _)| *word);
    let help = match nearest(found.as_str(), keywords()).and_then(form) {
        _ if FORMS.iter().any(|(keyword, _)| *keyword == found.as_str()) => "close the model with `}` above it".into(),
        Some(form) => form,
        None => format!("its lines start with one of {}", keywords().collect::<Vec<_>>().join(", ")),
    };
    Diagnostic::new(format!("a model's line cannot start with `{}`", found.as_str()), found).with_help(help)
}

fn unknown_line(place: Place<'_>) -> Diagnostic {
    let found = place.token();
    let word = found.as_str().to_lowercase();
    let keywords = || FORMS.iter().map(|(word, _)| *word);
    if keywords().any(|keyword| keyword == found.as_str()) {
        return incomplete(Place { at: place.at + word.len(), ..place }, &word);
    }
    let synonym = SYNONYMS.iter().find(|(other, _)| *other == word).map(|(_, ours)| *ours);
    let help = match synonym.or_else(|| nearest(&word, keywords())).and_then(form) {
        _ if place.rest().starts_with('/') => "comments start with `#`".into(),
        _ if MODEL_FORMS.iter().any(|(keyword, _)| *keyword == word) => {
            "such a line belongs to a model: put it between the model's braces, or right below its `model` line".into()
        }
        _ if word == "}" => "no scope is open here".into(),
        Some(form) => form,
        None => format!(
            "a line starts with one of {}, or with an operator that continues the line above",
            keywords().collect::<Vec<_>>().join(", ")
        ),
    };
    Diagnostic::new(format!("a line cannot start with `{}`", found.as_str()), found).with_help(help)
}
