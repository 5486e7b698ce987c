//! Imports point one way: no modules import each other in a circle, unless they are parent and child.
//!
//! A module depends on every module whose items it names, directly or through a re-export. Method calls name nothing,
//! so they are not seen.

mod circles;
mod modules;
mod names;

use std::path::{Path, PathBuf};
use std::process::Command;

use modules::Modules;

/// Each circle in the crate whose root file is `root`, in words.
fn circles_in(root: &Path) -> Vec<String> {
    circles::find(&Modules::read(root))
}

/// The root file of every library and program in the workspace.
fn crate_roots() -> Vec<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut roots = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        for target in package["targets"].as_array().unwrap() {
            if !matches!(target["kind"][0].as_str(), Some("test" | "bench" | "example")) {
                roots.push(target["src_path"].as_str().unwrap().into());
            }
        }
    }
    roots
}

#[test]
fn no_crate_has_an_import_circle() {
    let roots = crate_roots();
    assert!(roots.len() > 1, "the workspace's members were not found");
    let circles: Vec<String> = roots.iter().flat_map(|root| circles_in(root)).collect();
    assert!(circles.is_empty(), "move what these modules share to one that imports neither:\n\n{}", circles.join("\n"));
}

/// The circles of a crate that is made up of these files, with paths relative to its folder.
fn made_up(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let prefix = folder.path().join("").display().to_string();
    let circles = circles_in(&folder.path().join("lib.rs"));
    circles.iter().map(|circle| circle.replace(&prefix, "").replace('\\', "/")).collect()
}

/// The first line of each circle of a crate in one file.
fn headings(text: &str) -> Vec<String> {
    made_up(&[("lib.rs", text)]).iter().map(|circle| circle.lines().next().unwrap().to_owned()).collect()
}

#[test]
fn a_circle_through_descendants_is_named_with_its_imports() {
    let circles = made_up(&[
        ("lib.rs", "mod engine; mod join;"),
        ("engine/mod.rs", "mod matches; pub use matches::Matches;\nuse crate::join::Join;"),
        ("engine/matches.rs", "pub struct Matches;"),
        ("join.rs", "mod pools; pub struct Join;"),
        ("join/pools.rs", "\n\nuse crate::engine::{Matches as Found};"),
    ]);
    let expected = "engine -> join -> engine\n  \
                    engine/mod.rs:2: crate::join::Join\n  \
                    join/pools.rs:3: crate::engine::Matches\n";
    assert_eq!(circles, [expected]);
}

#[test]
fn files_with_a_stated_path_or_a_keyword_for_a_name_are_read() {
    let circles = made_up(&[
        ("lib.rs", "#[path = \"elsewhere/one.rs\"] mod a; mod r#type;"),
        ("elsewhere/one.rs", "use crate::r#type::B; pub struct A;"),
        ("type.rs", "use crate::a::A; pub struct B;"),
    ]);
    assert_eq!(circles.len(), 1);
    assert!(circles[0].starts_with("a -> r#type -> a\n  elsewhere/one.rs:1:"), "{}", circles[0]);
}

#[test]
fn circles_are_found_at_any_depth_and_of_any_length() {
    let text = "mod outer {
        mod a { use super::b::B; pub struct A; }
        mod b { use super::c::C; pub struct B; }
        mod c { use crate::outer::a::A; pub struct C; }
    }";
    assert_eq!(headings(text), ["outer::a -> outer::b -> outer::c -> outer::a"]);
}

#[test]
fn every_way_to_name_an_item_counts() {
    let ways = [
        "use crate::Renamed;",
        "use crate::Globbed;",
        "use crate::a::{self};",
        "use crate::a::*;",
        "use super::*; fn f(_: Globbed) {}",
        "fn f() { use crate::a::A; }",
        "fn f() { super::a::A::new(); }",
        "fn f(_: Vec<crate::Renamed>) {}",
        "fn f() { println!(\"{}\", (crate::a::A)); }",
        "#[cfg(not(test))] use crate::a::A;",
        "#[cfg(any(test, unix))] use crate::a::A;",
    ];
    for way in ways {
        let text = format!(
            "pub use a::A as Renamed; pub use a::*;
             mod a {{ use crate::b::B; pub struct A; pub struct Globbed; }}
             mod b {{ pub struct B; {way} }}"
        );
        assert_eq!(headings(&text), ["a -> b -> a"], "{way}");
    }
}

#[test]
fn parents_tests_and_other_crates_make_no_circle() {
    let harmless = [
        "use crate::Root;",
        "use std::a::A;",
        "use super::*; fn f(a: u8) -> u8 { a }",
        "pub(crate) fn f() {}",
        "#[cfg(test)] use crate::a::A;",
        "#[cfg(all(test, unix))] mod tests { use crate::a::A; }",
        "#[cfg(test)] mod in_a_file_that_is_not_read;",
        "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
        "use child::Child; mod child { use super::B; pub struct Child; }",
    ];
    for code in harmless {
        let text = format!(
            "use a::A; struct Root;
             mod a {{ use crate::b::B; pub struct A; }}
             mod b {{ pub struct B; {code} }}"
        );
        assert_eq!(headings(&text), [""; 0], "{code}");
    }
}
