//! Unpacks the bytes of a source, and turns them into UTF-8.

use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use hypermon_specs::Format;
use regex::bytes::Regex;

use crate::error::only_whole;

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const LONGEST_XML_DECLARATION: u64 = 200;

static XML_ENCODING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^[^>]*\sencoding\s*=\s*["']([^"']+)"#).expect("the pattern is valid"));

pub(crate) type Bytes = Box<dyn Read + Send>;

pub(crate) struct Stream {
    pub bytes: Bytes,
    /// `None` for a pipe, where a read may wait for long.
    pub size: Option<u64>,
    pub read_from_disk: Arc<AtomicU64>,
    /// The format, if it is not text.
    pub binary: Option<Format>,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only columnar files are read out of order"))]
    pub is_compressed: bool,
}

/// The first bytes, which stay in the stream.
pub(crate) fn peek(bytes: &mut Bytes, count: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut start)?;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    *bytes = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

/// For text, which is all that can be followed as it grows.
pub(crate) fn decompress(raw: Bytes) -> io::Result<Bytes> {
    let (mut bytes, is_compressed) = unpack(raw)?;
    match if is_compressed { None } else { binary_table(&mut bytes)? } {
        Some(format) => Err(io::Error::other(only_whole(format.name()))),
        None => Ok(bytes),
    }
}

/// Also tells whether the bytes were compressed.
pub(crate) fn unpack(mut raw: Bytes) -> io::Result<(Bytes, bool)> {
    Ok(match &peek(&mut raw, 4)?[..] {
        magic if magic.starts_with(GZIP) => (Box::new(MultiGzDecoder::new(raw)), true),
        // The second form is a skippable frame, with which pzstd begins.
        ZSTD | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => (Box::new(zstd::Decoder::new(raw)?), true),
        b"\xfd7zX" | b"%PDF" | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            return Err(io::Error::other("it is not text, gzip or zstd; unpack an archive first"));
        }
        _ => (raw, false),
    })
}

/// Any zip archive is taken for a workbook, until it is opened.
pub(crate) fn binary_table(bytes: &mut Bytes) -> io::Result<Option<Format>> {
    // A pipe with a short first line must not wait for more.
    if !matches!(peek(bytes, 1)?[..], [b'P' | b'A' | 0xd0 | 0xff]) {
        return Ok(None);
    }
    Ok(match &peek(bytes, 4)?[..] {
        b"PAR1" => Some(Format::Parquet),
        b"ARRO" if peek(bytes, 7)? == b"ARROW1\0" => Some(Format::Arrow),
        b"\xff\xff\xff\xff" => Some(Format::Arrow),
        b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => Some(Format::Spreadsheet),
        _ => None,
    })
}

/// Its first byte is its header's length. A pipe with a short first line must not wait for more.
pub(crate) fn is_fit(bytes: &mut Bytes) -> io::Result<bool> {
    Ok(matches!(peek(bytes, 1)?[..], [12 | 14]) && peek(bytes, 12)?.get(8..) == Some(b".FIT"))
}

/// A byte-order mark outranks the encoding that is `named`, and that outranks an XML declaration.
pub(crate) fn transcode(mut bytes: Bytes, mut named: Option<&'static Encoding>) -> io::Result<Bytes> {
    if named.is_none() && peek(&mut bytes, 4)? == b"<?xm" {
        let start = peek(&mut bytes, LONGEST_XML_DECLARATION)?;
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        let declared = XML_ENCODING.captures(&start).and_then(|found| Encoding::for_label(&found[1]));
        named = declared.map(Encoding::output_encoding);
    }
    let named = named.filter(|&named| named != encoding_rs::UTF_8);
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(named).bom_override(true);
    Ok(Box::new(builder.utf8_passthru(named.is_none()).strip_bom(true).build(bytes)))
}

/// Counts the bytes that are read through it.
pub(crate) struct Counted {
    pub inner: Bytes,
    pub count: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.count.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
