//! Where an agent is working, as a fork's `source` and default campaign.

use forkdesk_rules::call::{self, project::Disk};
use forkdesk_rules::fork::{Action, Source};
use forkdesk_rules::{digest, limits, text};
use serde_json::{Map, Value};
use soft_canonicalize::soft_canonicalize;
use std::collections::BTreeSet;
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
        ..Source::default()
    }
}

/// The name of the repository that this command runs in, which is its campaign unless one is named.
pub fn repository_here() -> Option<String> {
    of(None, &std::env::current_dir().ok()?).repository
}

/// The harness's session that this command runs in, if any.
pub fn session_here() -> Option<String> {
    const VARIABLES: [&str; 5] = [
        "CODEX_THREAD_ID",
        "CLAUDE_CODE_SESSION_ID",
        "COPILOT_AGENT_SESSION_ID",
        "QWEN_CODE_SESSION_ID",
        // Our plugin sets this one in OpenCode.
        "FORKDESK_SESSION",
    ];
    let id = VARIABLES.iter().find_map(|variable| std::env::var(variable).ok());
    name(&id?, limits::LINE_CHARS)
}

/// The source of a tool call, with what the desk needs to know of the disk to judge its paths.
pub fn for_call(session: Option<&str>, directory: &Path, action: &Action) -> Source {
    let source = of(session, directory);
    let text = |path: PathBuf| soft_canonicalize(&path).unwrap_or(path).to_str().map(str::to_owned);
    let checkout = directory.ancestors().find(|folder| git_folder(folder).is_some());
    let others = checkout.and_then(git_folder).map(|git| worktrees(&git)).unwrap_or_default();
    let mut disk = Disk {
        project: [checkout.unwrap_or(directory).to_owned()].into_iter().chain(others).filter_map(text).collect(),
        home: dirs::home_dir().and_then(text),
        temporary: text(std::env::temp_dir()).filter(|folder| folder != "/tmp"),
        ..Disk::default()
    };
    let read = |disk: &Disk| action.read(Some(&Source { disk: Some(disk.clone()), ..source.clone() }));
    // What is found on the disk can change how the call reads, so it is read again after each finding.
    let mut call = read(&disk);
    let entered = call.entered.iter().map(|folder| folder.to_string());
    disk.folders = entered.filter(|folder| Path::new(folder).is_dir()).collect();
    if !disk.folders.is_empty() {
        call = read(&disk);
    }
    let spellings = BTreeSet::from_iter(call.files().filter(|file| !file.is_device()).map(|file| file.spelled.clone()));
    disk.links =
        spellings.iter().filter_map(|spelled| Some((spelled.clone(), through_links(spelled, &disk)?))).collect();
    if !disk.links.is_empty() {
        call = read(&disk);
    }

    // A repository can have any number of worktrees, and only those that the call reaches matter.
    let is_reached = |root: &String| call.files().any(|file| Path::new(&file.path.to_string()).starts_with(root));
    let own = disk.project.first().cloned();
    disk.project.retain(|root| Some(root) == own.as_ref() || is_reached(root));
    disk.project.dedup();
    Source { disk: Some(disk).filter(|_| source.directory.is_some()), ..source }
}

/// Where a path really leads, if that is not where it seems to. For a pattern, that is the first link that it matches.
fn through_links(spelled: &str, disk: &Disk) -> Option<String> {
    const MOST_MATCHES: usize = 2000;
    let real = |path: &Path| {
        let real = soft_canonicalize(path).ok().filter(|_| path.is_absolute())?.to_str()?.to_owned();
        (call::path::Path::absolute(&real) != call::path::Path::absolute(path.to_str()?)).then_some(real)
    };
    let is_pattern = spelled.contains(['*', '?', '[']) && !spelled.contains("**");
    let matches = glob::glob(spelled).ok().filter(|_| is_pattern).into_iter().flatten().take(MOST_MATCHES).flatten();
    let mut links = Vec::from_iter(matches.filter_map(|path| real(&path)));
    links.sort_by_key(|target| disk.project.iter().any(|root| Path::new(target).starts_with(root)));
    links.into_iter().next().or_else(|| real(Path::new(spelled)))
}

/// The main checkout of a repository, and its other worktrees.
fn worktrees(git: &Path) -> Vec<PathBuf> {
    let Some(common) = common_folder(git) else { return Vec::new() };
    let listed = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let links = listed.filter_map(|entry| Some(entry.path().join(first_line(&entry.path().join("gitdir"))?)));
    let markers = [common].into_iter().chain(links).filter(|marker| marker.ends_with(".git"));
    markers.filter_map(|marker| marker.parent().map(Path::to_owned)).collect()
}

fn common_folder(git: &Path) -> Option<PathBuf> {
    git.join(first_line(&git.join("commondir")).unwrap_or_default()).canonicalize().ok()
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
    let common = common_folder(git)?;
    let is_inside = common.ends_with(".git") || common.ends_with(".bare");
    let folder = if is_inside { common.parent()? } else { &common };
    name(folder.file_name()?.to_string_lossy().trim_end_matches(".git"), limits::CAMPAIGN_CHARS)
}

fn first_line(path: &Path) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.lines().next()?.into())
}
