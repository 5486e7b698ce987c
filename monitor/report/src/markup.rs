//! The markup around the page's data.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use hypermon_output::Run;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::outline::Outline;

/// Each comes after those whose constants and classes it needs on loading.
const MODULES: &[&str] = &[
    include_str!("../page/dom.js"),
    include_str!("../page/files.js"),
    include_str!("../page/words.js"),
    include_str!("../page/values.js"),
    include_str!("../page/concerns.js"),
    include_str!("../page/daemon.js"),
    include_str!("../page/witness.js"),
    include_str!("../page/map.js"),
    include_str!("../page/charts.js"),
    include_str!("../page/layout.js"),
    include_str!("../page/graph.js"),
    include_str!("../page/evidence.js"),
    include_str!("../page/privacy.js"),
    include_str!("../page/statistics.js"),
    include_str!("../page/list.js"),
    include_str!("../page/coverage.js"),
    include_str!("../page/property.js"),
    include_str!("../page/problems.js"),
    include_str!("../page/sources.js"),
    include_str!("../page/main.js"),
];

/// The modules as one, which needs no bundler because no two of them declare the same name.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let mut importing = false;
    let is_code = |line: &&str| {
        let import = importing || line.starts_with("import ");
        importing = import && !line.ends_with(';');
        !import
    };
    MODULES.iter().flat_map(|module| module.lines()).filter(is_code).collect::<Vec<_>>().join("\n")
});

/// Browsers hash an inline text with its line ends as LF, whatever a checkout made of them.
static STYLE: LazyLock<String> = LazyLock::new(|| {
    [
        include_str!("../page/frame.css"),
        include_str!("../page/findings.css"),
        include_str!("../page/plots.css"),
        include_str!("../page/problems.css"),
        include_str!("../page/statistics.css"),
    ]
    .concat()
    .replace('\r', "")
});

pub(super) fn head(outline: &Outline) -> String {
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    let (script, style) = (hash(&SCRIPT), hash(&STYLE));
    let connect = if outline.live { "'self'" } else { "'none'" };
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src {connect}; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>hypermon</title>
<style>{}</style>
<body>
<noscript>This page needs JavaScript.</noscript>
{}"#,
        *STYLE,
        data("outline", outline)
    )
}

pub(super) fn findings(gzip: &[u8]) -> String {
    format!("<script type=\"application/gzip\" class=\"packed\">{}</script>\n", BASE64_STANDARD.encode(gzip))
}

pub(super) fn run(verdicts: &[impl Serialize], run: &Run) -> String {
    let Run { inputs, checksums, problems, warnings, .. } = run;
    let finished = Timestamp::now().strftime("%F %T UTC").to_string();
    data(
        "run",
        &json!({
            "inputs": inputs, "checksums": checksums, "finished": finished,
            "verdicts": verdicts, "problems": problems, "warnings": warnings,
        }),
    )
}

pub(super) fn tail() -> String {
    format!("<script type=\"module\">{}</script>\n", *SCRIPT)
}

/// With no `<` left in it, the JSON cannot close its element.
fn data(id: &str, value: &impl Serialize) -> String {
    let text = hypermon_output::json::to_string(value).replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{text}</script>\n")
}
