//! Reads a file to attach, so that nobody has to write base64.

use crate::prelude::*;
use forkdesk_rules::attachment::{self, Attachment};
use forkdesk_rules::fork::Action;
use std::io::Read;

/// Attaching needs no approval, so a file that would be a marked risk to read is refused.
pub fn read(path: &Path) -> Result<Attachment> {
    // No shell has expanded a model's path.
    let in_the_home = path.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path = in_the_home.as_deref().unwrap_or(path);
    let path = std::path::absolute(path).with_context(|| format!("cannot attach {:?}", path.display()))?;
    let reading = Action { tool: "Read".into(), input: json!({"file_path": path.to_string_lossy()}) };
    let source = source::for_call(None, &std::env::current_dir()?, &reading);
    if let Some(risk) = reading.read(Some(&source)).risks.first() {
        bail!("{} is not attached, since reading it is a marked risk: {}", path.display(), risk.reason);
    }
    load(&path)
}

/// For a human, who needs nobody's leave to read a file.
pub fn read_own(paths: &[PathBuf]) -> Result<Vec<Attachment>> {
    let mut taken = BTreeSet::new();
    paths.iter().map(|path| load(path).map(|file| named_apart(file, &mut taken))).collect()
}

fn load(path: &Path) -> Result<Attachment> {
    let unreadable = || format!("cannot attach {}", path.display());
    let about = path.metadata().with_context(unreadable)?;
    ensure!(about.is_file(), "{}, which is not a file", unreadable());
    let name = path.file_name().and_then(|name| source::name(&name.to_string_lossy(), limits::LABEL_CHARS));
    let name = name.unwrap_or("file".into());
    attachment::check_size(&name, about.len().try_into().unwrap_or(usize::MAX))?;
    std::fs::File::open(path).and_then(|file| from_stream(name, file)).with_context(unreadable)
}

/// It reads one byte past the limit, so that too large a file is refused and never cut.
pub fn from_stream(name: String, stream: impl Read) -> std::io::Result<Attachment> {
    let mut bytes = Vec::new();
    stream.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let media_type = mime_guess::from_path(&name).first_or_octet_stream().to_string();
    Ok(Attachment { name, media_type, data: Some(digest::encode(bytes)), ..Attachment::default() })
}

/// Two files from different folders may share a name, which two attachments may not.
pub fn named_apart(file: Attachment, taken: &mut BTreeSet<String>) -> Attachment {
    let (stem, ending) = file.name.split_at(file.name.rfind('.').unwrap_or(file.name.len()));
    let numbered = (2..).map(|number| format!("{stem}-{number}{ending}"));
    let free = [file.name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
    Attachment { name: free.unwrap_or_default(), ..file }
}

/// Replaces each `{"path": …}` among a tool call's attachments, and its options', with the file.
pub fn resolve_paths(input: &mut Value) -> Result<()> {
    let options = input["options"].as_array().map_or(0, Vec::len);
    let lists = (0..options).map(|at| format!("/options/{at}/attachments")).chain(["/attachments".into()]);
    let mut taken = BTreeSet::new();
    for list in lists {
        for given in input.pointer_mut(&list).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(path) = given["path"].as_str().or(given.as_str()) else { continue };
            ensure!(taken.len() < limits::FILES, "a fork can have {} attachments", limits::FILES);
            let mut file = read(path.as_ref())?;
            file.name = given["name"].as_str().filter(|name| !name.is_empty()).map_or(file.name, String::from);
            *given = digest::to_json(&named_apart(file, &mut taken));
        }
    }
    Ok(())
}
