//! Runs git.

use crate::prelude::*;

pub struct Git(pub PathBuf);

impl Git {
    pub fn command(&self, arguments: &[&str]) -> std::process::Command {
        let mut git = std::process::Command::new("git");
        git.args(["--literal-pathspecs", "--no-optional-locks", "-c", "core.quotePath=false"]);
        // A hook is given these, and they would override the folder.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").args(arguments).current_dir(&self.0);
        git
    }

    pub fn bytes(&self, arguments: &[&str], paths: &[String]) -> Result<Vec<u8>> {
        let output = self.command(arguments).args(paths).output().context("cannot run git")?;
        ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments, &[])?).trim_end().into())
    }

    /// The commit that a name such as `HEAD` stands for, if any.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// The commit of a branch as it was last fetched.
    pub fn fetched(&self, branch: &str) -> Option<String> {
        self.commit(&format!("{branch}@{{upstream}}")).or_else(|| self.commit(&format!("refs/remotes/origin/{branch}")))
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.text(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }

    /// The folder that all the worktrees of this clone share.
    pub fn common_folder(&self) -> Result<PathBuf> {
        Ok(self.0.join(self.text(&["rev-parse", "--git-common-dir"])?).canonicalize()?)
    }
}
