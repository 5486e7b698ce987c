//! Turns the bytes of logs and data files into records.
//!
//! [`discover`] lists the sources, [`Source::open`] cuts one into [`Chunk`]s, and any thread can decode a chunk.
//! [`LineDecoder`] runs the same parsers on lines that are pushed to it.

mod checksum;
mod decoder;
mod detect;
mod discover;
mod error;
mod formats;
#[cfg(any(feature = "parquet", feature = "spreadsheets"))]
mod guard;
mod lists;
mod names;
mod push;
mod reader;
mod records;
mod request;
mod rotation;
mod source;
mod spellings;
mod stream;
mod survey;
pub mod tail;
mod window;

pub use discover::discover;
pub use error::Error;
pub use push::{LineDecoder, decode_json, decode_json_lines, decode_otlp};
pub use reader::{Chunk, Reader};
pub use request::Request;
pub use source::Source;
pub use survey::{Survey, all_field_names, quietly, sample_field_names, spaced_field_names};
pub use window::CHUNK_BYTES;

/// The most bytes in one line, CSV row, JSON value or XML tag.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
/// The most levels of nesting in a record.
pub const MAX_NESTING: usize = 100;
