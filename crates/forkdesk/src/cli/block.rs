//! `block`: the parts of a git repository, and their fingerprints.

use super::ask::read_text;
use crate::prelude::*;
use forkdesk_api::mission::BLOCK_SET;
use forkdesk_rules::mission::block::{Block, SetBlock};

const FILE: &str = ".forkdesk.toml";
const HOOK_MARK: &str = "# Written by `forkdesk block hook`.";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Send the desk a fingerprint of each block at HEAD. A repository is one block, unless .forkdesk.toml divides it
    Sync {
        /// Only this block
        block: Option<String>,
    },
    /// Install a git hook that runs `block sync` after every commit in this repository
    Hook {
        /// Take the hook out again
        #[arg(long)]
        remove: bool,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    blocks: BTreeMap<String, Vec<String>>,
}

pub struct Repository {
    root: PathBuf,
    pub name: String,
    pub branch: Option<String>,
    /// Each block's paths. Its name begins with the repository's, so that two projects never share a block.
    blocks: BTreeMap<String, Vec<String>>,
}

fn git(folder: &Path, arguments: &[&str], paths: &[String]) -> Result<Vec<u8>> {
    let mut git = std::process::Command::new("git");
    let output = git.arg("--literal-pathspecs").args(arguments).args(paths).current_dir(folder).output();
    let output = output.context("cannot run git")?;
    ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

/// Asks `git rev-parse` for a path.
fn git_path(folder: &Path, arguments: &[&str]) -> Result<PathBuf> {
    Ok(String::from_utf8(git(folder, &[&["rev-parse"], arguments].concat(), &[])?)?.trim_end().into())
}

impl Repository {
    pub fn here() -> Result<Self> {
        let root = git_path(".".as_ref(), &["--show-toplevel"])?;
        let source = source::of(None, &root);
        let name = source.repository.context("cannot tell the repository's name")?;
        let mut blocks = BTreeMap::from([(name.clone(), vec![".".to_owned()])]);
        if root.join(FILE).exists() {
            let declared: Declared =
                toml::from_str(&read_text(&root.join(FILE))?).with_context(|| format!("cannot use {FILE}"))?;
            let tidy = |paths: Vec<String>| paths.iter().map(|path| path.trim().replace('\\', "/")).collect();
            blocks =
                declared.blocks.into_iter().map(|(block, paths)| (format!("{name}/{block}"), tidy(paths))).collect();
            let is_complete = !blocks.is_empty() && blocks.values().all(|paths| !paths.is_empty());
            ensure!(is_complete, "{FILE} needs blocks, each with paths");
        }
        Ok(Self { root, name, branch: source.branch, blocks })
    }

    /// The desk's name for a block. With none given, there must be only one.
    pub fn block(&self, wanted: Option<&str>) -> Result<String> {
        let is_wanted =
            |known: &&String| wanted.is_none_or(|name| *known == name || **known == format!("{}/{name}", self.name));
        let names = Vec::from_iter(self.blocks.keys().cloned());
        match Vec::from_iter(names.iter().filter(is_wanted))[..] {
            [block] => Ok(block.clone()),
            _ => bail!("name one of this repository's blocks: {}", names.join(", ")),
        }
    }

    /// A hash of the committed content, names and modes, so it is the same in every checkout.
    pub fn fingerprint(&self, block: &str) -> Result<String> {
        let list = |paths: &[String]| git(&self.root, &["ls-tree", "-r", "-z", "HEAD", "--"], paths);
        for path in &self.blocks[block] {
            // A mistyped path would make a block that never moves.
            let files = list(std::slice::from_ref(path))?;
            ensure!(!files.is_empty(), "{path:?} of the block {block} is no file or folder at HEAD");
        }
        Ok(digest::hash(list(&self.blocks[block])?))
    }

    /// `untracked` is git's word for whether new files count: `normal` or `no`.
    pub fn is_as_committed(&self, block: &str, untracked: &str) -> Result<bool> {
        let arguments = ["status", "--porcelain", &format!("--untracked-files={untracked}"), "--"];
        Ok(git(&self.root, &arguments, &self.blocks[block])?.is_empty())
    }

    pub async fn sync(&self, client: &Client, block: &str) -> Result<Block> {
        let set = SetBlock { block: block.into(), boundary: self.fingerprint(block)? };
        Ok(client.call(BLOCK_SET, &set).await?.block)
    }

    /// Where git keeps something of this checkout's, such as a hook.
    pub fn private(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(git_path(&self.root, &["--git-path", name])?))
    }
}

impl Command {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let repository = Repository::here()?;
        let block = match self {
            Self::Hook { remove } => return hook(&repository, remove, target, printer),
            Self::Sync { block } => block.map(|block| repository.block(Some(&block))).transpose()?,
        };
        let client = Client::connected(target)?;
        let mut blocks = Vec::new();
        for name in repository.blocks.keys().filter(|name| block.as_ref().is_none_or(|block| block == *name)) {
            blocks.push(repository.sync(&client, name).await?);
        }
        let lines = Vec::from_iter(blocks.iter().map(|block| format!("{}  v{}", block.name, block.version)));
        printer.result(&json!({"blocks": blocks}), &lines.join("\n"));
        Ok(())
    }
}

fn hook(repository: &Repository, remove: bool, target: &Target, printer: Printer) -> Result<()> {
    let file = repository.private("hooks/post-commit")?;
    let program = std::env::current_exe()?;
    let line = shlex::try_join([&*program.to_string_lossy(), "--profile", &target.profile, "block", "sync"])?;
    let is_ours = |text: &str| matches!(Vec::from_iter(text.lines())[..], [_, HOOK_MARK, _]);
    let is_shared = git(&repository.root, &["config", "--get", "core.hooksPath"], &[]).is_ok();
    ensure!(
        !is_shared && (!file.exists() || read_text(&file).is_ok_and(|text| is_ours(&text))),
        "{} is shared or was not written by forkdesk, so it was not changed. The line that syncs is: {line}",
        file.display()
    );
    if remove && file.exists() {
        std::fs::remove_file(&file)?;
    } else if !remove {
        std::fs::create_dir_all(file.with_file_name(""))?;
        std::fs::write(&file, format!("#!/bin/sh\n{HOOK_MARK}\n{line} >/dev/null\n"))?;
        #[cfg(unix)]
        std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    let done = if remove { "Commits no longer sync the blocks." } else { "Each commit now syncs the blocks." };
    printer.result(&json!({"hook": file, "installed": !remove}), done);
    Ok(())
}
