//! Runs the examples in the README and the manual.
//!
//! A `hyper` block must compile. In a `console` block each `$ hypermon` line is run among copies of the bundled
//! files, and the lines after it must appear in its output, in order; `...` stands for anything.

use std::fs;
use std::path::{Path, PathBuf};

use hypermon_specs::Spec;

use crate::support::{ROOT, Scratch, run};

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["", "docs", "examples", "datasets"].map(|folder| Path::new(ROOT).join(folder));
    let paths = folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    fs::read_dir(from)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .for_each(|name| copy(&from.join(&name), &to.join(name)));
}

#[test]
fn specs_in_the_manual_compile() {
    let mut count = 0;
    for (path, page) in pages() {
        for spec in blocks(&page, "hyper") {
            Spec::parse(&format!("{ROOT}/examples/spec.hyper"), spec)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            count += 1;
        }
    }
    assert!(count > 5);
}

#[test]
fn commands_in_the_manual_print_what_it_says() {
    let mut count = 0;
    for (path, page) in pages() {
        let scratch = Scratch::with(&[]);
        for folder in ["examples", "datasets", "specs/library"].iter().filter(|_| page.contains("$ hypermon ")) {
            copy(&Path::new(ROOT).join(folder), &scratch.path().join(folder));
        }
        let sessions: Vec<String> =
            blocks(&page, "console").map(|block| format!("\n{block}").replace("\\\n", "")).collect();
        for example in sessions
            .iter()
            .flat_map(|session| session.split("\n$ "))
            .filter_map(|example| example.strip_prefix("hypermon "))
        {
            let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
            let arguments = shlex::split(command).unwrap();
            let output = run(scratch.path(), arguments.iter().map(String::as_str), "");
            let context = format!("{}: hypermon {command}\n{}{}", path.display(), output.stderr, output.stdout);
            assert!(output.status < 2 || !expected.is_empty(), "{context}");
            let mut streams = [output.stdout.as_str(), output.stderr.as_str()];
            for piece in
                expected.lines().flat_map(|line| line.split("...")).map(str::trim).filter(|piece| !piece.is_empty())
            {
                let found =
                    streams.iter_mut().any(|rest| rest.split_once(piece).map(|(_, after)| *rest = after).is_some());
                assert!(found, "`{piece}` is missing from {context}");
            }
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        for target in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.with_file_name("").join(target).exists(), "{}: {target}", path.display());
        }
    }
}
