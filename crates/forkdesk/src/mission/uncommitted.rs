//! Finds the files that a check could read, and that its commit lacks.

use super::git::Git;
use crate::prelude::*;

const NAMED: usize = 5;
/// How many paths fit on any system's command line.
const PATHS_AT_ONCE: usize = 100;

impl Git {
    /// The first few tracked files that differ from HEAD.
    pub fn changed_files(&self) -> Result<Option<String>> {
        let listed = self.text(&["status", "--porcelain", "--untracked-files=no"])?;
        let shown = listed.lines().filter_map(|line| line.get(3..)).map(String::from);
        Ok(first_few(shown.chain(self.changed_unseen()?)))
    }

    /// The first few files that are neither tracked nor ignored, other than those `attached` to the landing.
    pub fn new_files(&self, attached: &[PathBuf]) -> Result<Option<String>> {
        let attached = Vec::from_iter(attached.iter().filter_map(|path| path.canonicalize().ok()));
        let is_attached = |name: &&str| self.0.join(name).canonicalize().is_ok_and(|path| attached.contains(&path));
        let listed = self.text(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(first_few(listed.split_terminator('\0').filter(|name| !is_attached(name)).map(String::from)))
    }

    /// `git status` passes over a file that is marked `assume-unchanged` or `skip-worktree`.
    fn changed_unseen(&self) -> Result<Vec<String>> {
        let listed = self.text(&["ls-files", "-z", "-v", "--stage"])?;
        let marked = listed.split_terminator('\0').filter(|line| !line.starts_with('H')).filter_map(|line| {
            let (facts, name) = line.split_once('\t')?;
            // A sparse checkout marks the files that it leaves out.
            let is_here = self.0.join(name).symlink_metadata().ok()?.is_file();
            Some((facts.split(' ').nth(2)?, name.to_owned())).filter(|_| is_here)
        });
        let mut changed = Vec::new();
        for some in Vec::from_iter(marked).chunks(PATHS_AT_ONCE) {
            let names = Vec::from_iter(some.iter().map(|(_, name)| name.clone()));
            let hashes = String::from_utf8(self.bytes(&["hash-object", "--"], &names)?)?;
            let differing = some.iter().zip(hashes.lines()).filter(|((committed, _), now)| committed != now);
            changed.extend(differing.map(|((_, name), _)| name.clone()));
        }
        Ok(changed)
    }
}

fn first_few(names: impl Iterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(names.take(NAMED)).join(", ")).filter(|names| !names.is_empty())
}
