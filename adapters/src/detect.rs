//! Tells the format of a source whose spec names none.

use hypermon_specs::Format;

use crate::formats::{self, container, csv, json, tracks};
use crate::names::{Fields, Names};
use crate::spellings::Spellings;

/// How many lines a guess looks at.
const SAMPLE_LINES: usize = 40;

/// In lower case, and past what compression and rotation append: `csv` for `votes.CSV.2.gz`.
pub(crate) fn extension(name: &str) -> String {
    let file_name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
    let extensions = file_name.split_once('.').map_or("", |(_, extensions)| extensions);
    let appended =
        |part: &&str| matches!(*part, "gz" | "zst" | "zstd") || part.starts_with(|c: char| c.is_ascii_digit());
    let last = extensions.rsplit('.').find(|part| !appended(part)).unwrap_or_default();
    last.split('-').next().unwrap_or_default().into()
}

pub(crate) fn by_extension(name: &str) -> Option<Format> {
    Some(match extension(name).as_str() {
        "jsonl" | "ndjson" | "json" => Format::Jsonl,
        "csv" | "tsv" => Format::Csv,
        "logfmt" => Format::Logfmt,
        "otlp" => Format::Otlp,
        "gpx" => Format::Gpx,
        "kml" => Format::Kml,
        "geojson" | "geojsonl" | "geojsons" => Format::GeoJson,
        "nmea" | "nma" => Format::Nmea,
        "tcx" => Format::Tcx,
        "fit" => Format::Fit,
        "plt" => Format::Plt,
        "parquet" | "pq" => Format::Parquet,
        "arrow" | "arrows" | "feather" | "ipc" => Format::Arrow,
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Format::Spreadsheet,
        "blt" => Format::Blt,
        "soc" | "soi" | "toc" | "toi" => Format::Preflib,
        _ => return None,
    })
}

/// The extension decides where it can, and the first lines otherwise.
pub(crate) fn format(name: &str, head: &str) -> Format {
    // A binary table is known by its first bytes. Some programs save text as `.xls`.
    match by_extension(name).filter(|format| !format.is_binary_table()).unwrap_or_else(|| by_content(head)) {
        Format::Jsonl => kind_of_json(head),
        format => format,
    }
}

fn kind_of_json(head: &str) -> Format {
    let object = head.trim_start_matches(|c: char| c.is_whitespace() || c == '[');
    let resources = |key: &str, _: &str| (json::is_otlp_list(key) && key != "batches").then_some(());
    if json::find_in_members(object, resources).is_some() {
        Format::Otlp
    } else if head.lines().next().is_some_and(container::is_docker) {
        Format::Docker
    } else {
        Format::Jsonl
    }
}

fn by_content(head: &str) -> Format {
    let start = head.trim_start();
    let lines: Vec<&str> = start.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_LINES).collect();
    let Some(first) = lines.first() else { return Format::Jsonl };
    if start.starts_with('{') || json::opens_array(start) {
        return Format::Jsonl;
    }
    for (root, format) in [("<gpx", Format::Gpx), ("<kml", Format::Kml), ("<TrainingCenterDatabase", Format::Tcx)] {
        if (start.starts_with("<?xml") || start.starts_with(root)) && start.contains(root) {
            return format;
        }
    }
    if lines.iter().filter(|line| tracks::is_nmea(line)).count() * 2 >= lines.len() {
        return Format::Nmea;
    }
    if first.starts_with("Geolife trajectory") {
        return Format::Plt;
    }
    if first.starts_with('#') && start.contains("# NUMBER ALTERNATIVES:") {
        return Format::Preflib;
    }
    let is_count = |word: &str| word.parse::<u32>().is_ok();
    if first.split_whitespace().map(is_count).eq([true, true]) && lines.iter().any(|line| line.ends_with(" 0")) {
        return Format::Blt;
    }
    let names = Names::default();
    let fits = |format: &Format, line: &str| match format {
        Format::Cri => container::is_cri(line),
        Format::Logfmt if !line.split_whitespace().next().is_some_and(|word| word.contains('=')) => false,
        format => {
            let mut fields = Fields { names: &names, row: &mut [], spellings: &mut Spellings::default() };
            formats::parse_line(format, line, &mut fields).is_ok()
        }
    };
    [Format::Cri, Format::AccessLog, Format::Syslog, Format::Jsonl, Format::Logfmt]
        .into_iter()
        .find(|format| lines.iter().filter(|line| fits(format, line)).count() * 2 >= lines.len())
        .unwrap_or(if csv::looks_like_table(start) { Format::Csv } else { Format::Lines })
}
