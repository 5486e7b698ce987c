//! JUnit XML: one test case for each property.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use hypermon_outcome::{Finding, Grade};
use hypermon_output::text::{self, Style};
use hypermon_output::{Checksum, Printer, Run, Tally, words};
use hypermon_specs::printable;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

const STYLE: Style = Style { colour: false, width: 120 };

pub struct Junit<W> {
    out: W,
    suite: String,
    most_findings: u64,
    /// Each property's first new findings as text, and their number.
    shown: HashMap<Arc<str>, (Vec<u8>, u64)>,
}

impl<W: Write> Junit<W> {
    pub fn new(out: W, suite: &str, most_findings: u64) -> Self {
        Self { out, suite: xml_text(&printable(suite)), most_findings, shown: HashMap::new() }
    }
}

impl<W: Write> Printer for Junit<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        let (text, count) = self.shown.entry(finding.property.clone()).or_default();
        if accepted || *count == self.most_findings {
            return Ok(());
        }
        *count += 1;
        text::finding(text, finding, STYLE)
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        let count = |element| run.tallies.iter().filter(|tally| outcome(tally) == element).count().to_string();
        let (tests, failures, errors) = (run.tallies.len().to_string(), count("failure"), count("error"));
        let skipped = count("skipped");
        let totals = [
            ("name", &*self.suite),
            ("tests", &tests),
            ("failures", &failures),
            ("errors", &errors),
            ("skipped", &skipped),
        ];
        let mut xml = Writer::new_with_indent(&mut self.out, ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
            xml.create_element("testsuite").with_attributes(totals).write_inner_content(|xml| {
                checksums(xml, &run.checksums)?;
                for tally in &run.tallies {
                    test_case(xml, &self.suite, tally, self.shown.remove(&tally.verdict.property).unwrap_or_default())?;
                }
                let warnings = run.warnings.iter().flat_map(|warning| warning.lines().map(printable));
                let warnings = xml_text(&warnings.collect::<Vec<_>>().join("\n"));
                xml.create_element("system-err").write_text_content(BytesText::new(&warnings)).map(drop)
            })?;
            Ok(())
        })?;
        writeln!(self.out)?;
        self.out.flush()
    }
}

fn checksums(xml: &mut Writer<impl Write>, checksums: &[Checksum]) -> io::Result<()> {
    xml.create_element("properties").write_inner_content(|xml| {
        for Checksum { file, sha256 } in checksums {
            let name = xml_text(&format!("sha256 {}", printable(file)));
            let value = sha256.as_deref().unwrap_or("not read to its end");
            xml.create_element("property").with_attributes([("name", &*name), ("value", value)]).write_empty()?;
        }
        Ok(())
    })?;
    Ok(())
}

/// The element that holds the property's text.
fn outcome(tally: &Tally) -> &'static str {
    match tally.grade() {
        Grade::Violated => "failure",
        _ if tally.verdict.gave_up.is_some() => "error",
        // No viewer shows this as a pass, and none fails the build on it.
        Grade::Doubtful => "skipped",
        _ => "system-out",
    }
}

fn test_case(
    xml: &mut Writer<impl Write>,
    suite: &str,
    tally: &Tally,
    (mut body, shown): (Vec<u8>, u64),
) -> io::Result<()> {
    text::tally(&mut body, tally, shown, STYLE)?;
    let (body, summary) = (xml_text(&String::from_utf8_lossy(&body)), words::summary(&tally.verdict));
    let name = xml_text(&printable(&tally.verdict.property));
    xml.create_element("testcase").with_attributes([("classname", suite), ("name", &name)]).write_inner_content(
        |xml| {
            let message = (outcome(tally) != "system-out").then_some(("message", &*summary));
            xml.create_element(outcome(tally))
                .with_attributes(message)
                .write_text_content(BytesText::new(&body))
                .map(drop)
        },
    )?;
    Ok(())
}

/// Besides control characters, which `printable` spells out, XML 1.0 forbids these two.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
