//! Finds the files under a path, and reads them as text.

use super::read::Markup;
use crate::prelude::*;
use walkdir::WalkDir;

/// A log of many records may be larger than any one record.
const FILE_BYTES: u64 = 32 * 1024 * 1024;
/// A Kubernetes proposal keeps its title, date and status in this file.
const METADATA: &str = "kep.yaml";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Document,
    Json,
}

pub fn format(path: &Path) -> Option<Format> {
    let is_json = path.extension()?.eq_ignore_ascii_case("json");
    if is_json { Some(Format::Json) } else { Markup::of(&path.to_string_lossy()).map(|_| Format::Document) }
}

pub fn is_metadata(path: &Path) -> bool {
    path.ends_with(METADATA)
}

/// The YAML that belongs to a README, or nothing.
pub fn metadata_beside(path: &Path) -> Result<String> {
    let yaml = path.with_file_name(METADATA);
    let is_readme = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    if !is_readme || !yaml.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(String::new());
    }
    Ok(read(&yaml).with_context(|| format!("its {METADATA} cannot be read"))?.0)
}

/// Everything under `path` in order of name, each with the reason to pass it over, if there is one.
pub fn under(path: &Path, depth: usize) -> Vec<(PathBuf, Option<String>)> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(path).max_depth(depth).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Err(error) => found.push((error.path().unwrap_or(path).into(), Some(error.to_string()))),
            Ok(entry) if entry.file_type().is_dir() => {
                let name = entry.file_name().to_string_lossy();
                let is_generated = [".git", ".hg", ".venv", "node_modules", "target", "vendor"].contains(&&*name);
                if entry.depth() > 0 && is_generated {
                    walk.skip_current_dir();
                    found.push((entry.into_path(), Some("it is a tool's folder".into())));
                }
            }
            Ok(entry) => {
                // A link could repeat a record, loop, or publish a private file from elsewhere to every agent.
                let reason = match entry.file_type() {
                    kind if kind.is_symlink() => Some("it is a symbolic link; import what it points to"),
                    kind if !kind.is_file() => Some("it is not a regular file"),
                    _ => None,
                };
                found.push((entry.into_path(), reason.map(String::from)));
            }
        }
    }
    found
}

/// The documents under `path` that may be read.
pub fn documents_under(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let plain = under(path, depth).into_iter().filter(|(_, reason)| reason.is_none());
    plain.map(|(path, _)| path).filter(|path| format(path) == Some(Format::Document))
}

/// The text, and whether some bytes were not UTF-8 and had to be replaced.
pub fn read(path: &Path) -> Result<(String, bool)> {
    ensure!(std::fs::metadata(path)?.len() <= FILE_BYTES, "it is larger than {} MB", FILE_BYTES >> 20);
    let bytes = std::fs::read(path)?;
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    let is_legible = !text.contains('\0') && 4 * text.matches('\u{fffd}').count() <= text.chars().count();
    ensure!(is_legible, "it is not text, or not UTF-8; save it as that");
    Ok((text.into(), is_lossy))
}
