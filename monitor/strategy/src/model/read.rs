//! Reading a model file in any of the formats.

use std::path::Path;
use std::rc::Rc;

use hypermon_specs::Diagnostic;

use super::encoded::{Encoded, Excerpt};
use super::{EncodedFile, ModelFile, aut, cgs, ispl, stv};
use crate::diagram::Watcher;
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
    /// MCMAS's interpreted systems.
    Ispl,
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
    match format_of(&source, format)? {
        ModelFormat::Stv => stv::read(&source, limits, progress),
        ModelFormat::Cgs => cgs::read(&source, limits).map(|model| ModelFile::listing(model, path)),
        ModelFormat::Aut => aut::read(&source, limits).map(|model| ModelFile::listing(model, path)),
        ModelFormat::Ispl => {
            let EncodedFile { model, warnings, .. } = ispl::encode(&source, false, limits, Rc::new(|_| {}))?;
            let model = Excerpt::whole(&model, limits)?.finish(&[]).into();
            Ok(ModelFile { model, formula: None, formula_mistakes: Vec::new(), warnings })
        }
    }
}

/// As [`read_model`], but as decision diagrams. An ISPL file's formulas give its agents another meaning than a
/// caller's do, so the caller says whether it wants to ask the file's `own`.
pub(crate) fn encode_model(
    source: &Source<'_>,
    format: ModelFormat,
    own: bool,
    limits: &Limits,
    watcher: &Watcher,
) -> Result<EncodedFile, Error> {
    let listed = match format {
        ModelFormat::Stv => return stv::encode(source, limits, watcher),
        ModelFormat::Ispl => return ispl::encode(source, own, limits, watcher.clone()),
        ModelFormat::Cgs => cgs::read(source, limits)?,
        ModelFormat::Aut => aut::read(source, limits)?,
    };
    let ModelFile { model, formula_mistakes, warnings, .. } = ModelFile::listing(listed, source.path);
    if model.annotations.timing.is_some() {
        let refusal = source.error_at(&source.text[..0], "the symbolic engine does not take a model with clocks");
        return Err(refusal.with_help("use `--engine explicit`").into());
    }
    let model = Encoded::of_listed(&model, limits, watcher.clone())?;
    Ok(EncodedFile { model, formulas: Vec::new(), formula_mistakes, warnings })
}

pub(crate) fn format_of(source: &Source<'_>, given: Option<ModelFormat>) -> Result<ModelFormat, Diagnostic> {
    given.or_else(|| by_extension(source.path)).or_else(|| by_keyword(source)).ok_or_else(|| {
        let first_line = source.lines().next().unwrap_or(&source.text[..0]);
        source.error_at(first_line, "this is not the start of a model").with_help(
            "an STV or ISPL model starts with `Agent`, a game structure with `Transition`, an .aut file with `des`",
        )
    })
}

fn by_extension(path: &str) -> Option<ModelFormat> {
    match Path::new(path).extension()?.to_str()?.to_lowercase().as_str() {
        "stv" => Some(ModelFormat::Stv),
        "cgs" => Some(ModelFormat::Cgs),
        "aut" => Some(ModelFormat::Aut),
        "ispl" => Some(ModelFormat::Ispl),
        _ => None,
    }
}

fn by_keyword(source: &Source<'_>) -> Option<ModelFormat> {
    let word = source.lines().next()?.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    match word.to_lowercase().as_str() {
        "agent" | "semantics" | "" if ispl::is_ispl(source) => Some(ModelFormat::Ispl),
        "agent" | "formula" => Some(ModelFormat::Stv),
        "des" => Some(ModelFormat::Aut),
        _ => cgs::is_keyword(word).then_some(ModelFormat::Cgs),
    }
}
