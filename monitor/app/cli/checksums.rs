//! The checksums by which a report says what was checked, and against what.

use std::collections::HashSet;
use std::path::Path;

use hypermon_adapters::Source;
use hypermon_output::Checksum;
use hypermon_specs::{ModelSource, Spec};
use sha2::{Digest, Sha256};

/// Of the spec's own file, and of those that it uses, joins or takes a model from.
pub(super) fn of_spec(spec: &Spec, path: &Path) -> Vec<Checksum> {
    let mut paths = vec![path];
    paths.extend(spec.used_files.iter().map(|path| path.as_path()));
    paths.extend(spec.tables.iter().map(|table| table.path.as_path()));
    for model in &spec.models {
        if let ModelSource::Given { path, .. } = &model.source {
            paths.push(path);
        }
    }
    let of_file = |path: &Path| {
        // A spec that came through a pipe is gone.
        let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
        Checksum {
            file: path.to_string_lossy().into(),
            sha256: bytes.map(|bytes| format!("{:x}", Sha256::digest(bytes))),
        }
    };
    paths.into_iter().map(of_file).collect()
}

/// Adds those of the sources, which have been read. No file is listed twice.
pub(super) fn with_sources(mut checksums: Vec<Checksum>, sources: &[Source]) -> Vec<Checksum> {
    checksums
        .extend(sources.iter().map(|source| Checksum { file: source.name().to_string(), sha256: source.checksum() }));
    let mut listed = HashSet::new();
    checksums.retain(|checksum| listed.insert(checksum.file.clone()));
    checksums
}
