//! What a spec says about its inputs.

use crate::{FieldPath, Pattern};

/// How bytes become records. It holds for the whole spec.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// Without one, each file's extension decides.
    pub format: Option<Format>,
    /// `parse message as json`: what the field's text holds becomes fields too.
    pub nested: Vec<(FieldPath, Format)>,
    /// `each Sessions as session`: a record stands for the items of these lists, each of which lies within the one before.
    pub lists: Vec<Each>,
    /// `read area as text`: these keep their spelling.
    pub as_text: Vec<FieldPath>,
    /// The fields in which two spellings of one number may be meant as two values.
    pub identifiers: Vec<FieldPath>,
    /// Without one, text is UTF-8. A byte-order mark outranks it.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Without one, each table's numbers decide.
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Each {
    pub list: FieldPath,
    pub item: String,
}

impl Each {
    /// Whether the field is the item, or one of the item's.
    pub fn sets(&self, field: &str) -> bool {
        field.strip_prefix(&self.item).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    Jsonl,
    Csv,
    Logfmt,
    AccessLog,
    Syslog,
    Lines,
    /// The named groups are the fields.
    Regex(Pattern),
    Otlp,
    Gpx,
    /// GPX, with its waypoints and route points as events too.
    GpxAll,
    Kml,
    GeoJson,
    Nmea,
    Tcx,
    Fit,
    Plt,
    Blt,
    Preflib,
    Docker,
    Cri,
    Parquet,
    /// Arrow IPC, as a file or a stream.
    Arrow,
    /// An Excel or OpenDocument workbook.
    Spreadsheet,
}

impl Format {
    /// The formats that `input` selects by a name alone.
    pub const NAMED: &[(&str, Self)] = &[
        ("jsonl", Self::Jsonl),
        ("json", Self::Jsonl),
        ("csv", Self::Csv),
        ("tsv", Self::Csv),
        ("logfmt", Self::Logfmt),
        ("access_log", Self::AccessLog),
        ("syslog", Self::Syslog),
        ("lines", Self::Lines),
        ("otlp", Self::Otlp),
        ("gpx", Self::Gpx),
        ("gpx_all", Self::GpxAll),
        ("kml", Self::Kml),
        ("geojson", Self::GeoJson),
        ("nmea", Self::Nmea),
        ("tcx", Self::Tcx),
        ("fit", Self::Fit),
        ("plt", Self::Plt),
        ("blt", Self::Blt),
        ("preflib", Self::Preflib),
        ("docker", Self::Docker),
        ("cri", Self::Cri),
        ("parquet", Self::Parquet),
        ("arrow", Self::Arrow),
        ("spreadsheet", Self::Spreadsheet),
    ];

    /// Whether it holds tracks, and can be read only as a whole file.
    pub fn is_track_document(&self) -> bool {
        matches!(self, Self::Gpx | Self::GpxAll | Self::Kml | Self::GeoJson | Self::Nmea | Self::Tcx | Self::Fit)
    }

    /// Whether it holds typed cells instead of text, and can be read only as a whole file.
    pub fn is_binary_table(&self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::Spreadsheet)
    }

    pub fn name(&self) -> &'static str {
        Self::NAMED.iter().find(|(_, format)| format == self).map_or("regex", |(name, _)| name)
    }
}
