//! Finds the files under a path, and reads them as text.

use crate::prelude::*;
use walkdir::WalkDir;

/// A log of many records may be larger than any one record.
const FILE_BYTES: u64 = 32 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Json,
}

pub fn format(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "md" | "markdown" | "mdx" | "mdown" | "mkd" | "txt" => Some(Format::Markdown),
        "json" => Some(Format::Json),
        _ => None,
    }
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

/// The Markdown files under `path` that may be read.
pub fn markdown_under(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let plain = under(path, depth).into_iter().filter(|(_, reason)| reason.is_none());
    plain.map(|(path, _)| path).filter(|path| format(path) == Some(Format::Markdown))
}

/// The text, and whether some bytes were not UTF-8 and had to be replaced.
pub fn read(path: &Path) -> Result<(String, bool)> {
    ensure!(std::fs::metadata(path)?.len() <= FILE_BYTES, "it is larger than {} MB", FILE_BYTES >> 20);
    let bytes = std::fs::read(path)?;
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into(), is_lossy))
}
