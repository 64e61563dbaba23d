//! What a commit would bring to the branch that it lands on: its commits, and its diff.

use super::repository::{Repository, Scope};
use crate::attach;
use crate::prelude::*;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::mission::block::Block;
use forkdesk_rules::mission::{Commit, Work};
use forkdesk_rules::text::clip;
use std::io::Read;
use std::process::Stdio;

/// In place of a larger diff, the landing lists the files that changed.
const DIFF_BYTES: u64 = 4_000_000;

pub struct Changes {
    pub work: Work,
    /// The commit that they begin after. There is none if they begin with a repository's first.
    base: Option<String>,
}

impl Repository {
    /// The changes at HEAD. `block` is as the desk has it, and another clone may have seen it change.
    pub fn changes(&self, scope: &Scope, block: &Block) -> Result<Changes> {
        let commit = self.head()?;
        let shared_with = |other: &str| self.git.text(&["merge-base", &commit, other]).ok();
        let shared = shared_with(&self.target(scope)?);
        let checked = shared.as_ref().map(|shared| self.fingerprint(scope, shared)).transpose()?;
        // Work on the trunk itself is what has not been pushed, or else its last commit.
        let unpushed = || shared_with(&self.fetched(scope.onto.as_ref()?)?).filter(|base| *base != commit);
        let base = match scope.onto.is_none() || scope.onto == self.branch {
            true => unpushed().or_else(|| self.git.commit("HEAD~")),
            false => shared,
        };
        let range = base.as_ref().map_or(commit.clone(), |base| format!("{base}..{commit}"));
        let most = format!("--max-count={}", limits::COMMITS);
        let listed = self.git.text(&["log", "--no-show-signature", "--format=%H %s", &most, &range, "--"])?;
        let read = |line: &str| {
            let (id, subject) = line.split_once(' ').unwrap_or((line, ""));
            Commit { id: id.into(), subject: clip(subject, 200) }
        };
        let commits = Vec::from_iter(listed.lines().map(read));
        let count: usize = self.git.text(&["rev-list", "--count", &range, "--"])?.parse()?;
        let work = Work {
            commit,
            branch: self.branch.clone(),
            onto: scope.onto.clone(),
            is_behind: checked.map(digest::hash).as_ref() != Some(&block.boundary_hash),
            checkout: Some(self.checkout.clone()),
            more_commits: count.saturating_sub(commits.len()).try_into()?,
            commits,
        };
        Ok(Changes { work, base })
    }

    /// The changes as a file for the landing, unless there are none.
    pub fn diff(&self, Changes { work, base }: &Changes) -> Result<Option<Attachment>> {
        let empty_tree = || self.git.text(&["hash-object", "-t", "tree", "--stdin"]);
        let range = [base.clone().map_or_else(empty_tree, Ok)?, work.commit.clone()];
        for (name, form) in [("changes.diff", "--patch"), ("changed-files.txt", "--stat=200,160,2000")] {
            // Unlike `git diff`, this heeds none of the settings by which people restyle diffs.
            let mut git = self.git.command(&["diff-tree", "-r", "--find-renames", form]);
            let mut git = git.args(&range).stdout(Stdio::piped()).spawn().context("cannot run git")?;
            let mut bytes = Vec::new();
            git.stdout.take().context("git has no output")?.take(DIFF_BYTES + 1).read_to_end(&mut bytes)?;
            let has_worked = git.wait()?.success();
            if bytes.len() as u64 <= DIFF_BYTES {
                ensure!(has_worked, "git cannot show the diff of {}", work.describe());
                // A file that holds a NUL far from its start is text to git, and would make the whole diff binary.
                bytes.retain(|byte| *byte != 0);
                return Ok((!bytes.is_empty()).then(|| attach::from_stream(name.into(), &bytes[..])).transpose()?);
            }
        }
        Ok(None)
    }
}
