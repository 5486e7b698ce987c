//! Lists the files behind the paths that a user gave.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hypermon_specs::Format;
use walkdir::WalkDir;

use crate::detect::{by_extension, extension};
use crate::rotation::Rotation;
use crate::{Error, Request, Source};

const NEVER_DATA: [&str; 16] =
    ["md", "rst", "pdf", "html", "png", "jpg", "jpeg", "svg", "hyper", "py", "rs", "sh", "toml", "yaml", "yml", "docx"];
const NAMED_IN_A_WARNING: usize = 5;

/// The sources in the order given, with folders read recursively in name order. `-` is standard input.
///
/// In a folder, hidden files and those whose extension rules the format out are left out with a warning.
pub fn discover(paths: &[PathBuf], request: &Request) -> Result<Vec<Source>, Error> {
    let mut sources: Vec<Source> = Vec::new();
    let mut places = HashMap::new();
    for path in paths {
        let named_before = sources.len();
        for source in behind(path, request)? {
            let file = Path::new(&**source.name()).canonicalize().ok().filter(|_| source.size().is_some());
            let place = file.map_or(sources.len(), |file| *places.entry(file).or_insert(sources.len()));
            if let Some(first) = sources.get_mut(place) {
                tracing::warn!("{}: left out, as the same file is read already", source.name());
                // A link beside its target in one folder is no slip of whoever named the folder.
                first.is_named_twice |= place < named_before;
            } else {
                sources.push(source);
            }
        }
    }
    let has_siblings = sources.len() > 1;
    for (place, source) in sources.iter_mut().enumerate() {
        source.place = place;
        source.has_siblings = has_siblings;
    }
    link_rotations(&mut sources);
    Ok(sources)
}

fn behind(path: &Path, request: &Request) -> Result<Vec<Source>, Error> {
    if path == Path::new("-") {
        Ok(vec![Source::standard_input()])
    } else if path.is_dir() {
        folder(path, request.0.format.as_ref())
    } else {
        Ok(vec![Source::file(path)?])
    }
}

/// Tells each file which other one went before it in its family.
fn link_rotations(sources: &mut [Source]) {
    let files = sources.iter().filter(|source| source.size().is_some());
    let mut files: Vec<(Rotation, usize)> = files.map(|file| (Rotation::of(file.name()), file.place)).collect();
    files.sort_by(|(a, _), (b, _)| (&a.family, a.age()).cmp(&(&b.family, b.age())));
    for [(older, older_place), (newer, newer_place)] in files.array_windows() {
        let has_gap = older.counter.is_some_and(|counter| counter > newer.counter.unwrap_or(0) + 1);
        if older.family == newer.family && !has_gap {
            let (predecessor, successor) = (sources[*older_place].unlinked(), sources[*newer_place].unlinked());
            sources[*newer_place].predecessor = Some(predecessor);
            sources[*older_place].successor = Some(successor);
        }
    }
}

fn folder(root: &Path, format: Option<&Format>) -> Result<Vec<Source>, Error> {
    let name = root.to_string_lossy();
    let (mut sources, mut left_out) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|cause| Error::io(&name, cause.into()))?;
        let file_name = entry.file_name().to_string_lossy();
        // Excel keeps a hidden `~$name.xlsx` beside a workbook that is open.
        let (hidden, kind) = (file_name.starts_with('.') || file_name.starts_with("~$"), entry.file_type());
        if kind.is_file() && !hidden && may_hold(&file_name, format) {
            sources.push(Source::file(entry.path())?);
        } else if hidden || !kind.is_dir() {
            left_out.push(entry.path().strip_prefix(root).unwrap_or(entry.path()).display().to_string());
            if kind.is_dir() {
                entries.skip_current_dir();
            }
        }
    }
    let kind = format.map_or("data", Format::name);
    if !left_out.is_empty() {
        let named = left_out[..left_out.len().min(NAMED_IN_A_WARNING)].join(", ");
        let more = left_out.len().saturating_sub(NAMED_IN_A_WARNING);
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        tracing::warn!("{name}: left out as hidden or not {kind}: {named}{more}; name a file to have it read");
    }
    if sources.is_empty() {
        return Err(Error::unusable(&name, format!("this folder holds no {kind} files")));
    }
    Ok(sources)
}

pub(crate) fn may_hold(file_name: &str, format: Option<&Format>) -> bool {
    let has_own_extension = |format: &Format| {
        format.is_track_document()
            || format.is_binary_table()
            || matches!(format, Format::Plt | Format::Blt | Format::Preflib | Format::Csv)
    };
    let extension = extension(file_name);
    let is_document = ["README", "LICENSE", "LICENCE"].iter().any(|start| file_name.starts_with(start));
    if is_document || NEVER_DATA.contains(&extension.as_str()) {
        return false;
    }
    let format = format.map(|format| if *format == Format::GpxAll { &Format::Gpx } else { format });
    match (format, by_extension(file_name)) {
        (None | Some(Format::Lines | Format::Regex(_)), _) => true,
        (Some(Format::GeoJson), Some(Format::Jsonl)) => true,
        (Some(Format::Nmea), None) => true,
        (Some(wanted), Some(found)) => *wanted == found || !(has_own_extension(wanted) || has_own_extension(&found)),
        (Some(wanted), None) => *wanted == Format::Csv || !has_own_extension(wanted),
    }
}
