//! The sequential part of reading a source: it cuts the stream into chunks of whole records.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hypermon_specs::{Batch, Format};

use crate::decoder::Decoder;
use crate::formats::container::Joiner;
use crate::formats::json::{Element, Splitter};
use crate::formats::{ballots, csv, gpx, json};
use crate::window::{Piece, Window, count_line_ends};
use crate::{Error, Request, Source, detect};

/// How far to look for the end of the first line before settling the format without it.
const LONGEST_HEAD: usize = 4 << 20;
/// How many records a format that decodes as it reads puts in one chunk.
pub(crate) const RECORDS_PER_CHUNK: usize = 2_048;

/// The chunks of one source, in order. It ends after an error.
pub struct Reader {
    format: Format,
    cutter: Option<Cutter>,
    read_from_disk: Arc<AtomicU64>,
}

type Cutter = Box<dyn FnMut() -> Result<Option<Content>, Error> + Send>;

/// Some consecutive records, as a rule not yet parsed.
pub struct Chunk {
    content: Content,
    bytes_on_disk: u64,
}

enum Content {
    Lines(Arc<Decoder>, Piece),
    Elements(Arc<Decoder>, Piece, Vec<Element>),
    Decoded(Batch),
}

impl Chunk {
    /// How much of the file was read since the chunk before.
    pub fn bytes_on_disk(&self) -> u64 {
        self.bytes_on_disk
    }

    pub fn decode(self) -> Batch {
        match self.content {
            Content::Decoded(batch) => batch,
            Content::Lines(decoder, piece) => {
                let mut records = decoder.records();
                records.reserve(piece.line_ends + 1);
                decoder.lines(&decoder.text(&piece, piece.first_line), piece.first_line, &mut records);
                records.take()
            }
            Content::Elements(decoder, piece, elements) => {
                let mut records = decoder.records();
                for Element { range, line } in elements {
                    decoder.record(&decoder.text(&piece[range], line), line, &mut records);
                }
                records.take()
            }
        }
    }
}

impl Reader {
    pub(crate) fn new(source: &Source, request: &Request) -> Result<Self, Error> {
        let stream = source.stream()?;
        let read_from_disk = Arc::clone(&stream.read_from_disk);
        let mut window = Window::new(Arc::clone(source.name()), stream);
        while !window.ended && window.whole_lines().trim_ascii().is_empty() && window.bytes().len() < LONGEST_HEAD {
            window.fill()?;
        }
        let head = String::from_utf8_lossy(window.bytes()).into_owned();
        if head.bytes().take(16).skip(1).step_by(2).filter(|&byte| byte == 0).count() == 8 && !head.starts_with('\0') {
            return Err(Error::unusable(
                source.name(),
                "this looks like UTF-16 with no byte-order mark; save it as UTF-8",
            ));
        }
        let format = request.0.format.clone().unwrap_or_else(|| detect::format(source.name(), &head));
        tracing::debug!("{}: read as {}", source.name(), format.name());
        let mut decoder = Decoder::new(request, source.name(), format.clone());
        decoder.anchor_years(&head, source.modified);
        let cutter = match format {
            Format::Csv => table(window, decoder)?,
            Format::Jsonl | Format::Otlp if json::is_document(&head, format == Format::Otlp) => {
                document(window, decoder)
            }
            Format::Docker | Format::Cri => container(window, decoder),
            Format::Gpx => decoded(gpx::read(window, &decoder)),
            Format::Blt | Format::Preflib => decoded(ballots::read(source, window, decoder)?),
            _ => lines(window, decoder),
        };
        Ok(Self { format, cutter: Some(cutter), read_from_disk })
    }

    /// The format that the spec named, or else the one that was detected.
    pub fn format(&self) -> &Format {
        &self.format
    }
}

impl Iterator for Reader {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let content = self.cutter.as_mut()?().transpose();
        if !matches!(content, Some(Ok(_))) {
            self.cutter = None;
        }
        Some(content?.map(|content| Chunk { content, bytes_on_disk: self.read_from_disk.swap(0, Ordering::Relaxed) }))
    }
}

fn lines(mut window: Window, decoder: Decoder) -> Cutter {
    let decoder = Arc::new(decoder);
    Box::new(move || Ok(window.cut_lines()?.map(|piece| Content::Lines(Arc::clone(&decoder), piece))))
}

fn table(mut window: Window, mut decoder: Decoder) -> Result<Cutter, Error> {
    let table = loop {
        let head = String::from_utf8_lossy(window.whole_lines());
        match csv::Table::find(&head, window.ended, &decoder).map_err(|reason| Error::unusable(&window.name, reason))? {
            Some(table) => break table,
            None if window.ended => return Ok(Box::new(|| Ok(None))),
            None => window.fill()?,
        }
    };
    window.take(table.body_start(window.bytes()));
    let delimiter = table.delimiter;
    decoder.table = Some(table);
    let decoder = Arc::new(decoder);
    let boundary = move |window: &Window| {
        csv::whole_rows(window.whole_lines(), delimiter, window.ended).map_err(|fault| {
            Error::at(&window.name, window.line + count_line_ends(&window.bytes()[..fault.at]) as u64, csv::UNCLOSED)
        })
    };
    Ok(Box::new(move || Ok(window.cut(boundary)?.map(|piece| Content::Lines(Arc::clone(&decoder), piece)))))
}

fn document(mut window: Window, decoder: Decoder) -> Cutter {
    let mut splitter = Splitter::new(decoder.format == Format::Otlp);
    let decoder = Arc::new(decoder);
    Box::new(move || {
        let piece = window.cut(|window| splitter.scan(window))?;
        Ok(piece.map(|piece| Content::Elements(Arc::clone(&decoder), piece, splitter.take_elements())))
    })
}

fn container(mut window: Window, decoder: Decoder) -> Cutter {
    let mut joiner = Joiner::default();
    decoded(move || {
        let mut records = decoder.records();
        match window.cut_lines()? {
            Some(piece) => {
                joiner.push(&decoder.format, &decoder.text(&piece, piece.first_line), piece.first_line, &mut records);
            }
            None if joiner.is_waiting() => joiner.finish(&mut records),
            None => return Ok(None),
        }
        Ok(Some(records.take()))
    })
}

fn decoded(mut next: impl FnMut() -> Result<Option<Batch>, Error> + Send + 'static) -> Cutter {
    Box::new(move || Ok(next()?.map(Content::Decoded)))
}
