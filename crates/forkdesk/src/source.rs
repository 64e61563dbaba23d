//! Where an agent is working, as a fork's `source` and default campaign.

use forkdesk_rules::fork::Source;
use forkdesk_rules::{digest, limits, text};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

/// Reads git's files itself, since a hook must be quick and git may not be on its PATH.
pub fn of(session: Option<&str>, directory: &Path) -> Source {
    let checkout = directory.ancestors().find_map(git_folder);
    let head = checkout.as_ref().and_then(|git| first_line(&git.join("HEAD")));
    // A reftable repository keeps the placeholder `.invalid` in HEAD.
    let branch =
        head.as_deref().and_then(|head| head.strip_prefix("ref: refs/heads/")).filter(|name| *name != ".invalid");
    Source {
        session: session.and_then(|session| name(session, limits::LINE_CHARS)),
        repository: checkout.as_deref().and_then(repository),
        branch: branch.and_then(|branch| name(branch, limits::LINE_CHARS)),
        // Standing rules resolve paths against the directory, so it is left out rather than clipped.
        directory: directory
            .to_str()
            .filter(|path| directory.is_absolute() && path.chars().count() <= limits::LINE_CHARS)
            .map(str::to_owned),
    }
}

/// Fills in what the input of an `ask` leaves out.
pub fn stamp(ask: &mut Map<String, Value>, source: &Source) {
    if let Some(repository) = source.repository.as_deref().filter(|_| ask.get("campaign").is_none_or(Value::is_null)) {
        ask.insert("campaign".into(), repository.into());
    }
    if ask.get("source").is_none_or(|given| given["session"].is_null()) {
        ask.insert("source".into(), digest::to_json(source));
    }
}

/// Text made fit to be a name on the desk: one line, with nothing hidden.
pub fn name(raw: &str, limit: usize) -> Option<String> {
    let line = text::reveal(&text::one_line(raw, usize::MAX), text::Strictness::Prose);
    Some(text::clip(&line, limit)).filter(|name| !name.is_empty())
}

/// In a worktree or a submodule, `.git` is a file that names the folder.
fn git_folder(folder: &Path) -> Option<PathBuf> {
    let git = folder.join(".git");
    if git.is_dir() {
        return Some(git);
    }
    Some(folder.join(first_line(&git)?.strip_prefix("gitdir: ")?))
}

/// All worktrees of a repository share its name, and so its campaign.
fn repository(git: &Path) -> Option<String> {
    let common = git.join(first_line(&git.join("commondir")).unwrap_or_default()).canonicalize().ok()?;
    let is_inside = common.ends_with(".git") || common.ends_with(".bare");
    let folder = if is_inside { common.parent()? } else { &common };
    name(folder.file_name()?.to_string_lossy().trim_end_matches(".git"), limits::CAMPAIGN_CHARS)
}

fn first_line(path: &Path) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.lines().next()?.into())
}
