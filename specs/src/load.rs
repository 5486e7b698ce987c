//! Reads a spec's text and puts the files that it uses in their places.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits::{MAX_BYTES, MAX_USES};
use crate::syntax::{Statement, StatementKind, parse_statements};
use crate::{Diagnostic, Span, Spec, resolve};

impl Spec {
    /// Compiles `text`. Errors cite `path`, and `use` lines are relative to it.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        let whole = Span::whole(path, text.strip_prefix('\u{feff}').unwrap_or(text));
        let mut loader = Loader { open: Path::new(path).canonicalize().into_iter().collect(), ..Loader::default() };
        let spec = resolve::spec(&loader.file(&whole)?, &whole)?;
        Ok(Self { used_files: loader.used, ..spec })
    }

    /// The text of a spec file in UTF-8 or UTF-16. Reading stops past the size that [`Spec::parse`] accepts.
    pub fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
        let mut decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?);
        let mut bytes = Vec::new();
        decoder.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_BYTES {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, too_long()));
        }
        String::from_utf8(bytes)
            .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 or UTF-16 text"))
    }
}

fn too_long() -> String {
    format!("a spec may have at most {} MiB, with the files that it uses", MAX_BYTES >> 20)
}

#[derive(Default)]
struct Loader {
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    /// The files whose statements already hold here, so that using one again adds nothing.
    in_force: Vec<PathBuf>,
    bytes: usize,
    used: Vec<PathBuf>,
    scope_depth: usize,
}

impl Loader {
    fn file(&mut self, text: &Span) -> Result<Vec<Statement>, Diagnostic> {
        self.bytes += text.as_str().len();
        if self.bytes > MAX_BYTES {
            return Err(Diagnostic::new(too_long(), Span::whole(text.path(), "")));
        }
        self.block(parse_statements(text)?)
    }

    fn block(&mut self, written: Vec<Statement>) -> Result<Vec<Statement>, Diagnostic> {
        const MAX_SCOPE_DEPTH: usize = 16;
        let mut statements = Vec::new();
        for mut statement in written {
            match &mut statement.kind {
                StatementKind::Use(path) => {
                    statements.extend(self.used(path, &statement.span)?);
                    continue;
                }
                StatementKind::Scope(..) if self.scope_depth == MAX_SCOPE_DEPTH => {
                    let message = format!("scopes are nested more than {MAX_SCOPE_DEPTH} deep");
                    return Err(Diagnostic::new(message, statement.span));
                }
                StatementKind::Scope(_, inner) => {
                    let outside = self.in_force.len();
                    self.scope_depth += 1;
                    *inner = self.block(std::mem::take(inner))?;
                    self.scope_depth -= 1;
                    self.in_force.truncate(outside);
                }
                _ => {}
            }
            statements.push(statement);
        }
        Ok(statements)
    }

    fn used(&mut self, relative: &str, line: &Span) -> Result<Vec<Statement>, Diagnostic> {
        let path = Path::new(line.path()).parent().unwrap_or(Path::new("")).join(relative);
        let unreadable = |error: io::Error| {
            Diagnostic::new(format!("cannot read {}: {error}", path.display()), line.clone())
                .with_help("the path is relative to this file; the built-in policies need no `use`")
        };
        let identity = path.canonicalize().map_err(unreadable)?;
        if self.open.contains(&identity) {
            return Err(Diagnostic::new(format!("{} uses itself", path.display()), line.clone())
                .with_help("move what the files share into one that uses neither"));
        }
        if self.in_force.contains(&identity) {
            return Ok(Vec::new());
        }
        self.used.push(path.clone());
        if self.used.len() > MAX_USES {
            return Err(Diagnostic::new(format!("the spec uses more than {MAX_USES} files"), line.clone()));
        }
        let text = Spec::read_text(&path).map_err(unreadable)?;
        self.open.push(identity);
        let statements = self.file(&Span::whole(&path.to_string_lossy(), &text))?;
        self.in_force.extend(self.open.pop());
        Ok(statements)
    }
}
