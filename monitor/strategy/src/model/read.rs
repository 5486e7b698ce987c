//! Reading a model file in any of the formats.

use std::path::Path;

use super::{ModelFile, aut, cgs, stv};
use crate::source::Source;
use crate::{Error, Limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFormat {
    /// STV's asynchronous agent modules.
    Stv,
    /// VITAMIN's concurrent game structures.
    Cgs,
    /// Aldebaran transition systems.
    Aut,
}

/// Reads the `bytes` of the file at `path`. Without a `format`, the extension or the first keyword tells it.
///
/// `progress` hears now and then how many states have been found.
pub fn read_model(
    path: &str,
    bytes: &[u8],
    format: Option<ModelFormat>,
    limits: &Limits,
    progress: &dyn Fn(usize),
) -> Result<ModelFile, Error> {
    let source = Source::new(path, bytes);
    let format = format.or_else(|| by_extension(path)).or_else(|| by_keyword(&source)).ok_or_else(|| {
        let first_line = source.lines().next().unwrap_or(&source.text[..0]);
        source
            .error_at(first_line, "this is not the start of a model")
            .with_help("an STV model starts with `Agent`, a game structure with `Transition`, an .aut file with `des`")
    })?;
    match format {
        ModelFormat::Stv => stv::read(&source, limits, progress),
        ModelFormat::Cgs => cgs::read(&source, limits).map(|model| ModelFile::listing(model, path)),
        ModelFormat::Aut => aut::read(&source, limits).map(|model| ModelFile::listing(model, path)),
    }
}

fn by_extension(path: &str) -> Option<ModelFormat> {
    match Path::new(path).extension()?.to_str()?.to_lowercase().as_str() {
        "stv" => Some(ModelFormat::Stv),
        "cgs" => Some(ModelFormat::Cgs),
        "aut" => Some(ModelFormat::Aut),
        _ => None,
    }
}

fn by_keyword(source: &Source<'_>) -> Option<ModelFormat> {
    let word = source.lines().next()?.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    match word.to_lowercase().as_str() {
        "agent" | "formula" => Some(ModelFormat::Stv),
        "des" => Some(ModelFormat::Aut),
        _ => cgs::is_keyword(word).then_some(ModelFormat::Cgs),
    }
}
