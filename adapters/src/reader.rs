//! The sequential part of reading a source: it cuts the stream into chunks of whole records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use hypermon_specs::{Batch, ConcernKind, Doubt, Format};

use crate::decoder::Decoder;
#[cfg(feature = "parquet")]
use crate::formats::columnar;
use crate::formats::container::Joiner;
use crate::formats::json::{Element, Splitter, Wrapping};
#[cfg(feature = "spreadsheets")]
use crate::formats::workbook;
use crate::formats::{Context, ballots, csv, json, syslog, tracks};
use crate::window::{Piece, Window, count_line_ends};
use crate::{Error, Request, Source, detect};

/// How far to look for the end of the first line before settling the format without it.
const LONGEST_HEAD: usize = 4 << 20;

/// The chunks of one source, in order. It ends after an error.
pub struct Reader {
    format: Format,
    cutter: Option<Cutter>,
    read_from_disk: Arc<AtomicU64>,
    /// One about the source as a whole, until the first chunk takes it.
    doubt: Option<Doubt>,
    stop: Option<Arc<AtomicBool>>,
}

type Cutter = Box<dyn FnMut() -> Result<Option<Content>, Error> + Send>;

/// Some consecutive records, as a rule not yet parsed.
pub struct Chunk {
    content: Content,
    bytes_on_disk: u64,
    doubt: Option<Doubt>,
}

enum Content {
    Lines(Arc<Decoder>, Piece),
    Elements(Arc<Decoder>, Piece, Vec<Element>),
    Syslog(Arc<Context>, Piece, syslog::History),
    #[cfg(feature = "parquet")]
    Columns(columnar::Rows),
    Decoded(Batch),
}

impl Chunk {
    /// How much of the file was read since the chunk before.
    pub fn bytes_on_disk(&self) -> u64 {
        self.bytes_on_disk
    }

    pub fn decode(self) -> Batch {
        let mut batch = self.content.decode();
        batch.doubts.extend(self.doubt);
        batch
    }
}

impl Content {
    fn decode(self) -> Batch {
        match self {
            Content::Decoded(batch) => batch,
            #[cfg(feature = "parquet")]
            Content::Columns(rows) => rows.decode(),
            Content::Lines(decoder, piece) => {
                let mut records = decoder.context.records();
                records.reserve(piece.line_ends + 1);
                decoder.lines(&piece, piece.first_line, &mut records);
                records.take()
            }
            Content::Syslog(context, piece, mut history) => {
                let mut records = context.records();
                records.reserve(piece.line_ends + 1);
                history.decode(&context.text(&piece, piece.first_line), piece.first_line, &mut records);
                records.take()
            }
            Content::Elements(decoder, piece, elements) => {
                let mut records = decoder.context.records();
                for Element { range, line } in elements {
                    decoder.element(&piece[range], line, &mut records);
                }
                records.take()
            }
        }
    }
}

/// A source that has been read far enough to settle its format.
struct Opening {
    window: Window,
    head: String,
    format: Format,
}

impl Opening {
    fn of(source: &Source, request: &Request) -> Result<Self, Error> {
        let stream = source.stream(request.0.encoding.filter(|_| source.format.is_none()))?;
        let binary = stream.binary.clone();
        let mut window = Window::new(Arc::clone(source.name()), stream);
        let named = source.format.as_ref().or(request.0.format.as_ref());
        match (binary, named) {
            (Some(Format::Fit), Some(named)) if *named != Format::Fit => {
                return Err(Error::unusable(source.name(), format!("this is FIT, not {}", named.name())));
            }
            // So a spec with `input csv` reads the workbook that the table was saved from.
            (Some(format), _) => return Ok(Self { window, head: String::new(), format }),
            (None, Some(named)) if named.is_binary_table() => {
                let reason = format!("this is no {} file, or it did not come as a file", named.name());
                return Err(Error::unusable(source.name(), reason));
            }
            (None, _) => {}
        }
        while !window.ended && window.whole_lines().trim_ascii().is_empty() && window.bytes().len() < LONGEST_HEAD {
            window.fill()?;
        }
        let head = String::from_utf8_lossy(window.bytes()).into_owned();
        if head.bytes().take(16).skip(1).step_by(2).filter(|&byte| byte == 0).count() == 8 && !head.starts_with('\0') {
            return Err(Error::unusable(
                source.name(),
                "this looks like UTF-16 with no byte-order mark; add `encoding \"utf-16le\"` to the spec",
            ));
        }
        let format = named.cloned().unwrap_or_else(|| detect::format(source.name(), &head));
        Ok(Self { window, head, format })
    }
}

impl Source {
    /// Reads far enough to settle the format, so on a pipe it waits for the first line.
    pub fn open(&self, request: &Request) -> Result<Reader, Error> {
        Reader::new(self, request)
    }
}

impl Reader {
    fn new(source: &Source, request: &Request) -> Result<Self, Error> {
        #[cfg(feature = "parquet")]
        if let Some(batches) = source.arrow_batches() {
            let cutter = columns(columnar::in_memory(batches, Context::new(request, source.name(), None)));
            let stop = source.stop.clone();
            return Ok(Self {
                format: Format::Arrow,
                cutter: Some(cutter),
                read_from_disk: Arc::default(),
                doubt: None,
                stop,
            });
        }
        let Opening { window, head, format } = Opening::of(source, request)?;
        let read_from_disk = window.read_from_disk();
        tracing::debug!("{}: read as {}", source.name(), format.name());
        let mut context = Context::new(request, source.name(), source.modified);
        context.has_siblings = source.has_siblings;
        let decoder = Decoder { context, format: format.clone(), table: None };
        let wrapping = match format {
            Format::Otlp => Some(Wrapping::Otlp),
            _ => request.0.list_to_cut().map(|list| Wrapping::List(list.each.list.clone())),
        };
        let cutter = match format {
            Format::Csv => table(window, decoder)?,
            Format::Jsonl | Format::Otlp if json::is_document(&head, wrapping.is_some()) => {
                document(window, decoder, wrapping)
            }
            Format::Docker | Format::Cri => container(source, window, decoder)?,
            Format::Syslog => syslog(window, decoder.context, &head),
            ref format if format.is_track_document() => decoded(tracks::read(format, window, decoder.context)?),
            Format::Blt | Format::Preflib => decoded(ballots::read(source, window, decoder.context, decoder.format)?),
            #[cfg(feature = "parquet")]
            Format::Parquet | Format::Arrow => columns(columnar::open(source, window, decoder.context, &format)?),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet | Format::Arrow => return Err(not_built_in(source, "Parquet or Arrow", "parquet")),
            #[cfg(feature = "spreadsheets")]
            Format::Spreadsheet => decoded(workbook::read(window, decoder.context)?),
            #[cfg(not(feature = "spreadsheets"))]
            Format::Spreadsheet => return Err(not_built_in(source, "a workbook or a zip archive", "spreadsheets")),
            _ => lines(window, decoder),
        };
        let doubt = source.is_named_twice.then(|| Doubt {
            kind: ConcernKind::SameContent,
            field: None,
            line: 1,
            reason: "this file is named more than once".into(),
        });
        Ok(Self { format, cutter: Some(cutter), read_from_disk, doubt, stop: source.stop.clone() })
    }

    /// The format that the spec named, or else the one that was detected.
    pub fn format(&self) -> &Format {
        &self.format
    }
}

impl Iterator for Reader {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let cutter = self.cutter.as_mut()?;
        let is_stopped = self.stop.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        let content = if is_stopped { Some(Err(Error::Stopped)) } else { cutter().transpose() };
        if !matches!(content, Some(Ok(_))) {
            self.cutter = None;
        }
        let bytes_on_disk = self.read_from_disk.swap(0, Ordering::Relaxed);
        Some(content?.map(|content| Chunk { content, bytes_on_disk, doubt: self.doubt.take() }))
    }
}

fn lines(mut window: Window, decoder: Decoder) -> Cutter {
    let decoder = Arc::new(decoder);
    Box::new(move || Ok(window.cut_lines()?.map(|piece| Content::Lines(Arc::clone(&decoder), piece))))
}

fn table(mut window: Window, mut decoder: Decoder) -> Result<Cutter, Error> {
    let table = loop {
        let head = String::from_utf8_lossy(window.whole_lines());
        match csv::Table::find(&head, window.ended, &decoder.context)
            .map_err(|reason| Error::unusable(&window.name, reason))?
        {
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

fn document(mut window: Window, decoder: Decoder, wrapping: Option<Wrapping>) -> Cutter {
    let mut splitter = Splitter::new(wrapping);
    let decoder = Arc::new(decoder);
    Box::new(move || {
        let piece = window.cut(|window| splitter.scan(window))?;
        Ok(piece.map(|piece| Content::Elements(Arc::clone(&decoder), piece, splitter.take_elements())))
    })
}

fn syslog(mut window: Window, context: Context, head: &str) -> Cutter {
    let mut history = match context.request.0.time.is_some() {
        true => syslog::History::at_start_of(head, context.latest_time()),
        false => syslog::History::default(),
    };
    let context = Arc::new(context);
    Box::new(move || {
        let Some(piece) = window.cut_lines()? else { return Ok(None) };
        let before = history.clone();
        history.pass_over(&piece);
        Ok(Some(Content::Syslog(Arc::clone(&context), piece, before)))
    })
}

/// A message that a rotation has split is read with the later file.
fn container(source: &Source, mut window: Window, decoder: Decoder) -> Result<Cutter, Error> {
    let Decoder { context, format, .. } = decoder;
    let mut joiner = Joiner::default();
    if let Some(predecessor) = &source.predecessor {
        let mut earlier = Window::new(Arc::clone(predecessor.name()), predecessor.stream(context.request.0.encoding)?);
        while let Some(piece) = earlier.cut_lines()? {
            joiner.pass_over(&format, &piece);
        }
        joiner = joiner.hand_on();
    }
    let successor = source.successor.clone();
    Ok(decoded(move || {
        let mut records = context.records();
        if let Some(piece) = window.cut_lines()? {
            joiner.push(&format, &piece, piece.first_line, &context, &mut records);
        } else if joiner.is_waiting() {
            if let Some(successor) = &successor
                && Opening::of(successor, &context.request)?.format == format
            {
                joiner.keep_only_inherited();
            }
            joiner.finish(&context, &mut records);
        } else {
            return Ok(None);
        }
        Ok(Some(records.take()))
    }))
}

fn decoded(mut next: impl FnMut() -> Result<Option<Batch>, Error> + Send + 'static) -> Cutter {
    Box::new(move || Ok(next()?.map(Content::Decoded)))
}

#[cfg(feature = "parquet")]
fn columns(mut slicer: columnar::Slicer) -> Cutter {
    Box::new(move || Ok(slicer.next_rows()?.map(Content::Columns)))
}

#[cfg(not(all(feature = "parquet", feature = "spreadsheets")))]
fn not_built_in(source: &Source, what: &str, feature: &str) -> Error {
    let reason = format!(
        "this is {what}, which this build does not read; build hypermon with `--features {feature}`, or install its \
         Python package, whose command reads every format"
    );
    Error::unusable(source.name(), reason)
}
