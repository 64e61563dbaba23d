//! `block`: tells the desk where a repository's branches and blocks are.

use crate::mission::repository::Repository;
use crate::prelude::*;
use crate::user_file::read_text;

const HOOK_MARK: &str = "# Written by `forkdesk block hook`.";
/// Git runs one of these after a commit, a merge or pull, and a rebase or amendment.
const HOOKS: [&str; 3] = ["post-commit", "post-merge", "post-rewrite"];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Tell the desk where the branches are, and each block's fingerprint on the trunk. A repository is one block, unless .forkdesk.toml divides it
    Sync {
        /// Only this block
        block: Option<String>,
    },
    /// Install git hooks that run `block sync` after every commit, merge and rebase in this repository
    Hook {
        /// Take the hooks out again
        #[arg(long)]
        remove: bool,
    },
}

impl Command {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let repository = Repository::here()?;
        let blocks = match self {
            Self::Hook { remove } => return hook(&repository, remove, target, printer),
            Self::Sync { block } => repository.sync(&Client::connected(target)?, block.as_deref()).await?,
        };
        let lines = Vec::from_iter(blocks.iter().map(|block| format!("{}  v{}", block.name, block.version)));
        printer.result(&json!({"blocks": blocks}), &lines.join("\n"));
        Ok(())
    }
}

fn hook(repository: &Repository, remove: bool, target: &Target, printer: Printer) -> Result<()> {
    let folder = repository.private("hooks")?;
    let program = std::env::current_exe()?;
    let line = shlex::try_join([&*program.to_string_lossy(), "--profile", &target.profile, "block", "sync"])?;
    let is_ours = |text: String| matches!(Vec::from_iter(text.lines())[..], [_, HOOK_MARK, _]);
    for file in HOOKS.map(|name| folder.join(name)) {
        if repository.shares_its_hooks() || (file.exists() && !read_text(&file).is_ok_and(is_ours)) {
            let left = format!("{} is shared or was not written by forkdesk, so it was not changed.", file.display());
            ensure!(!file.ends_with(HOOKS[0]), "{left} The line that syncs is: {line}");
            note(&format!("{left} The line that syncs is: {line}"));
        } else if remove && file.exists() {
            std::fs::remove_file(&file)?;
        } else if !remove {
            std::fs::create_dir_all(&folder)?;
            std::fs::write(&file, format!("#!/bin/sh\n{HOOK_MARK}\n{line} >/dev/null\n"))?;
            #[cfg(unix)]
            std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    let done = if remove {
        "Commits no longer sync the blocks."
    } else {
        "Each commit, merge and rebase now syncs the blocks."
    };
    printer.result(&json!({"hook": folder.join(HOOKS[0]), "installed": !remove}), done);
    Ok(())
}
