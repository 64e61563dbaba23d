//! Reads a file of the user's, or changes one and leaves the rest as it was saved: byte order mark, line ends, indent,
//! link and mode.

use crate::prelude::*;
use serde_json::Map;
use serde_json::ser::{PrettyFormatter, Serializer};
use std::io::{ErrorKind, Write};
use toml_edit::DocumentMut;

/// A file's text, or standard input's for `-`.
pub fn read_text(path: &Path) -> Result<String> {
    let text = if path == "-" { std::io::read_to_string(std::io::stdin()) } else { std::fs::read_to_string(path) };
    let text = text.with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub const BOM: &str = "\u{feff}";

pub type Object = Map<String, Value>;

pub struct Edit {
    pub path: PathBuf,
    before: String,
    after: String,
    removes: bool,
}

impl Edit {
    /// `plain` has no byte order mark, and LF line ends.
    fn new(path: &Path, before: String, plain: &str) -> Self {
        let bom = if before.starts_with(BOM) { BOM } else { "" };
        let line_end = if before.contains("\r\n") { "\r\n" } else { "\n" };
        Self { path: path.into(), after: format!("{bom}{}", plain.replace('\n', line_end)), before, removes: false }
    }

    /// What `apply` does, in the past tense.
    pub fn done(&self) -> String {
        format!("{} {}", if self.removes { "Deleted" } else { "Updated" }, self.path.display())
    }

    pub fn diff(&self) -> String {
        let name = self.path.to_string_lossy();
        let [before, after] = [&self.before, &self.after].map(|text| text.replace("\r\n", "\n"));
        similar::TextDiff::from_lines(&before, &after).unified_diff().context_radius(1).header(&name, &name).to_string()
    }

    /// Replaces the file in one step, since a running harness may read the file at any moment.
    pub fn apply(&self) -> Result<()> {
        let write = || -> Result<()> {
            if self.removes {
                return Ok(std::fs::remove_file(&self.path)?);
            }
            // Dotfiles are often links, and the link must stay one.
            let path = match self.path.canonicalize() {
                Ok(target) => target,
                Err(_) if self.path.is_symlink() => self.path.with_file_name("").join(self.path.read_link()?),
                Err(_) => self.path.clone(),
            };
            let folder = path.parent().context("it has no folder")?;
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(self.after.as_bytes())?;
            if let Ok(existing) = path.metadata() {
                file.as_file().set_permissions(existing.permissions())?;
            }
            file.as_file().sync_all()?;
            file.persist(path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A missing file is an empty one.
fn read(path: &Path) -> Result<String> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => {
            let text = String::from_utf8(read?).ok().filter(|text| !text.contains('\0'));
            text.context("it is not UTF-8; save it as that")
        }
    }
}

fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

pub fn unusable(path: &Path) -> String {
    format!("cannot use {}", path.display())
}

/// Runs `change` on a file's text as it was saved. Returns no edit if that changes nothing.
pub fn text(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<Option<Edit>> {
    let before = read(path).with_context(|| unusable(path))?;
    let after = change(&before).with_context(|| unusable(path))?;
    Ok((after != before).then(|| Edit { path: path.into(), before, after, removes: false }))
}

/// Makes a file of our own hold `text`, or removes it. Returns no edit if that changes nothing.
pub fn whole(path: &Path, text: Option<String>) -> Result<Option<Edit>> {
    let removes = text.is_none();
    Ok(self::text(path, |_| Ok(text.unwrap_or_default()))?.map(|edit| Edit { removes, ..edit }))
}

/// A JSON file's object.
pub fn object(path: &Path) -> Result<Object> {
    read(path).and_then(|text| parse(&plain(&text))).with_context(|| unusable(path))
}

fn parse(text: &str) -> Result<Object> {
    let parsed = serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        match ["//", "/*", "#"].iter().any(|mark| rest.starts_with(mark)) {
            true => anyhow::anyhow!("line {} has a comment, which JSON does not allow; take it out", error.line()),
            false => anyhow::Error::from(error).context("it is not valid JSON"),
        }
    });
    let Value::Object(object) = parsed? else { bail!("it is not a JSON object") };
    Ok(object)
}

/// Runs `change` on a JSON file's object. Returns no edit if that changes nothing.
pub fn json(path: &Path, change: impl FnOnce(&mut Object) -> Result<()>) -> Result<Option<Edit>> {
    let edit = || -> Result<_> {
        let before = read(path)?;
        let text = plain(&before);
        let old = parse(&text)?;
        let mut new = old.clone();
        change(&mut new)?;
        if new == old {
            return Ok(None);
        }
        let first_field = text.lines().find(|line| line.trim_start().starts_with('"'));
        let indent = first_field.and_then(|line| line.split('"').next()).unwrap_or("  ");
        let mut written = Vec::new();
        new.serialize(&mut Serializer::with_formatter(&mut written, PrettyFormatter::with_indent(indent.as_bytes())))?;
        let end = if text.ends_with('}') { "" } else { "\n" };
        Ok(Some(Edit::new(path, before, &(String::from_utf8(written)? + end))))
    };
    edit().with_context(|| unusable(path))
}

/// `edit`, or a new one if need be, that also drops the file's byte order mark.
pub fn without_bom(path: &Path, edit: Option<Edit>) -> Result<Option<Edit>> {
    let before = read(path).with_context(|| unusable(path))?;
    let after = edit.as_ref().map_or(&before, |edit| &edit.after).trim_start_matches(BOM).to_owned();
    Ok((after != before).then(|| Edit { path: path.into(), before, after, removes: false }))
}

/// The same as [`json`] for TOML, whose comments and layout stay.
pub fn toml(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<Option<Edit>> {
    let edit = || -> Result<_> {
        let before = read(path)?;
        let mut document: DocumentMut = plain(&before).parse().context("it is not valid TOML")?;
        let old = document.to_string();
        change(&mut document)?;
        let new = document.to_string();
        Ok((new != old).then(|| Edit::new(path, before, &new)))
    };
    edit().with_context(|| unusable(path))
}

/// Runs `change` on the object in `field`. The field is added only if that fills it, and removed if that empties it.
pub fn within(parent: &mut Object, field: &str, change: impl FnOnce(&mut Object) -> Result<()>) -> Result<()> {
    let old = match parent.get(field) {
        None | Some(Value::Null) => Object::new(),
        Some(Value::Object(old)) => old.clone(),
        Some(_) => bail!("`{field}` is not an object"),
    };
    let mut new = old.clone();
    change(&mut new)?;
    if new != old {
        set(parent, field, new.into());
    }
    Ok(())
}

/// Removes the field if `value` is empty, so that `disconnect` leaves nothing behind.
pub fn set(parent: &mut Object, field: &str, value: Value) {
    let is_empty = value == json!({}) || value == json!([]);
    if is_empty {
        parent.shift_remove(field)
    } else {
        parent.insert(field.into(), value)
    };
}

pub fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}
