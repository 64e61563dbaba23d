//! What a commit would bring to the branch that it lands on: its commits, and its diff.

use super::repository::{Repository, Scope};
use crate::attach;
use crate::prelude::*;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::mission::block::Block;
use forkdesk_rules::mission::{Commit, Size, Work};
use forkdesk_rules::text::clip;
use std::io::Read;
use std::process::Stdio;

/// In place of a larger diff, the landing lists the files that changed.
const DIFF_BYTES: u64 = 4_000_000;

pub struct Changes {
    pub work: Work,
    /// The commit that they begin after, or the empty tree if they begin with a repository's first.
    base: String,
}

impl Repository {
    /// The changes at HEAD. `block` is as the desk has it, and another clone may have seen it change. `landed` is the
    /// last commit that was landed from this branch.
    pub fn changes(&self, scope: &Scope, block: &Block, landed: Option<&str>) -> Result<Changes> {
        let (commit, target) = (self.head()?, self.target(scope)?);
        let shared_with = |other: &str| self.git.text(&["merge-base", &commit, other]).ok();
        let shared = shared_with(&target);
        let pushed = self.pushed(scope).and_then(|pushed| shared_with(&pushed));
        let hash_at = |commit: &String| self.boundary_hash(scope, commit);
        let onto_hash = hash_at(&target)?;
        let checked = shared.as_ref().map(hash_at).transpose()?;
        // The desk's version may be of what is pushed, if this clone's target is ahead of that.
        let known = [checked.clone(), pushed.as_ref().map(hash_at).transpose()?];
        let is_behind = checked.as_ref() != Some(&onto_hash) || !known.contains(&Some(block.boundary_hash.clone()));
        let settled = match (pushed, landed.and_then(shared_with)) {
            (Some(pushed), Some(landed)) if self.git.is_ancestor(&pushed, &landed) => Some(landed),
            (pushed, landed) => pushed.or(landed),
        };
        // Work on the trunk itself is what has been neither pushed nor landed, or else its last commit.
        let is_on_its_target = scope.onto.is_none() || scope.onto == self.branch;
        let base = match is_on_its_target {
            true => settled.clone().filter(|settled| *settled != commit).or_else(|| self.git.commit("HEAD~")),
            false => shared,
        };
        let unseen_commits = match &base {
            Some(base) if is_on_its_target || self.pushed(scope).is_some() => {
                self.count(&range(settled.as_ref(), base))?
            }
            _ => 0,
        };
        let new = range(base.as_ref(), &commit);
        let commits = self.commits(&new)?;
        let base = base.map_or_else(|| self.git.text(&["hash-object", "-t", "tree", "--stdin"]), Ok)?;
        let work = Work {
            branch: self.branch.clone(),
            onto: scope.onto.clone(),
            is_behind,
            onto_hash: Some(onto_hash),
            checkout: Some(self.checkout.clone()),
            more_commits: self.count(&new)?.saturating_sub(commits.len().try_into()?),
            commits,
            unseen_commits,
            other_blocks: self.other_blocks(scope, &base, &commit)?,
            size: Some(self.size(&base, &commit)?),
            commit,
        };
        Ok(Changes { work, base })
    }

    fn count(&self, range: &str) -> Result<u32> {
        Ok(self.git.text(&["rev-list", "--count", range, "--"])?.parse()?)
    }

    fn commits(&self, range: &str) -> Result<Vec<Commit>> {
        let most = format!("--max-count={}", limits::COMMITS);
        let listed = self.git.text(&["log", "--no-show-signature", "--format=%H %s", &most, range, "--"])?;
        let read = |line: &str| {
            let (id, subject) = line.split_once(' ').unwrap_or((line, ""));
            Commit { id: id.into(), subject: clip(subject, 200) }
        };
        Ok(listed.lines().map(read).collect())
    }

    fn size(&self, base: &str, commit: &str) -> Result<Size> {
        let mut size = Size::default();
        for file in self.git.text(&["diff-tree", "-r", "--find-renames", "--numstat", base, commit])?.lines() {
            // A binary file has dashes for its counts.
            let mut counts = file.split('\t').map(|count| count.parse().unwrap_or(0));
            size.files += 1;
            size.added += counts.next().unwrap_or(0);
            size.removed += counts.next().unwrap_or(0);
        }
        Ok(size)
    }

    /// The blocks that have a changed file which this one does not cover.
    fn other_blocks(&self, scope: &Scope, base: &str, commit: &str) -> Result<Vec<String>> {
        let changed_in = |paths: &[String]| {
            let listed = self.git.bytes(&["diff-tree", "-r", "-z", "--name-only", base, commit, "--"], paths)?;
            anyhow::Ok(BTreeSet::from_iter(listed.split(|byte| *byte == 0).map(Vec::from)))
        };
        let covered = changed_in(&scope.paths)?;
        let mut others = Vec::new();
        for (name, paths) in self.blocks.iter().filter(|(_, paths)| **paths != scope.paths) {
            if others.len() < limits::OTHER_BLOCKS && !changed_in(paths)?.is_subset(&covered) {
                others.push(name.clone());
            }
        }
        Ok(others)
    }

    /// The files for the landing: what is new since the commit that was `sent_back`, and then all the changes.
    pub fn diffs(&self, Changes { work, base }: &Changes, sent_back: Option<&str>) -> Result<Vec<Attachment>> {
        // After a rebase, the difference between the two commits would be mostly other people's work.
        let has_the_same_base = |earlier: &&str| *earlier != base && self.git.is_ancestor(base, earlier);
        let since = sent_back.filter(has_the_same_base).map(|earlier| self.diff("since-rework", earlier, &work.commit));
        let all = self.diff("changes", base, &work.commit)?;
        Ok(since.transpose()?.flatten().into_iter().chain(all).collect())
    }

    fn diff(&self, name: &str, from: &str, to: &str) -> Result<Option<Attachment>> {
        for (ending, form) in [(".diff", "--patch"), ("-by-file.txt", "--stat=200,160,2000")] {
            // Unlike `git diff`, this heeds none of the settings by which people restyle diffs.
            let mut git = self.git.command(&["diff-tree", "-r", "--find-renames", form, from, to]);
            let mut git = git.stdout(Stdio::piped()).spawn().context("cannot run git")?;
            let mut bytes = Vec::new();
            git.stdout.take().context("git has no output")?.take(DIFF_BYTES + 1).read_to_end(&mut bytes)?;
            let has_worked = git.wait()?.success();
            if bytes.len() as u64 <= DIFF_BYTES {
                ensure!(has_worked, "git cannot show the diff of {to}");
                // A file that holds a NUL far from its start is text to git, and would make the whole diff binary.
                bytes.retain(|byte| *byte != 0);
                let file = (!bytes.is_empty()).then(|| attach::from_stream([name, ending].concat(), &bytes[..]));
                return Ok(file.transpose()?);
            }
        }
        Ok(None)
    }
}

fn range(after: Option<&String>, last: &str) -> String {
    after.map_or(last.into(), |after| format!("{after}..{last}"))
}
