//! The policies that every spec can call.

use std::sync::{Arc, LazyLock};

use crate::Span;
use crate::syntax::{Definition, StatementKind, parse_statements};

const FILES: &[(&str, &str)] = &[
    ("library/flow.hyper", include_str!("../library/flow.hyper")),
    ("library/access.hyper", include_str!("../library/access.hyper")),
    ("library/privacy.hyper", include_str!("../library/privacy.hyper")),
    ("library/statistics.hyper", include_str!("../library/statistics.hyper")),
];

pub(crate) static POLICIES: LazyLock<Vec<Arc<Definition>>> = LazyLock::new(|| {
    let parse = |(path, text): &(&str, &str)| parse_statements(&Span::whole(path, text)).expect("the library parses");
    let definitions = FILES.iter().flat_map(parse).filter_map(|statement| match statement.kind {
        StatementKind::Define(definition) => Some(definition),
        _ => None,
    });
    definitions.collect()
});
