//! What a clone says of its repository: which one it is, and where its branches are.

use super::{Work, short_id};
use crate::fork::evidence::check_commit_id;
use crate::ledger::prelude::*;
use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncRepository {
    /// Its folder's name.
    pub name: String,
    /// The same in all its clones, and in no other repository.
    pub id: String,
    /// Tells this clone from the others.
    pub checkout: String,
    /// The commit that each branch is at. List them all, since one that is missing counts as deleted.
    #[serde(default)]
    pub branches: BTreeMap<String, String>,
}

impl SyncRepository {
    pub fn check(&self) -> Result<(), Refusal> {
        input::name("name", &self.name, limits::CAMPAIGN_CHARS)?;
        input::name("id", &self.id, limits::KEY_CHARS)?;
        input::name("checkout", &self.checkout, limits::KEY_CHARS)?;
        input::at_most("branches", self.branches.len(), limits::BRANCHES)?;
        self.branches.values().try_for_each(|commit| check_commit_id("branches", commit))
    }

    /// Its name at the desk. `holder` is the id of the first repository that came with this folder name.
    pub fn name_beside(&self, holder: &str) -> String {
        if holder == self.id {
            return self.name.clone();
        }
        format!("{}~{}", self.name, digest::legible(&digest::sha256(&[self.id.as_bytes()])[..6]))
    }

    /// Why evidence from this clone is stale, if its branch has moved or gone. Any other branch may go where it likes.
    pub fn outdates(&self, work: &Work) -> Option<String> {
        let branch = work.branch.as_ref().filter(|_| work.checkout.as_ref() == Some(&self.checkout))?;
        let (name, was) = (text::clip(branch, 200), short_id(&work.commit));
        let lists_them_all = (1..limits::BRANCHES).contains(&self.branches.len());
        match self.branches.get(branch) {
            Some(now) if *now == work.commit => None,
            Some(now) => Some(format!("The branch {name} moved on after the check, from {was} to {}.", short_id(now))),
            None => lists_them_all.then(|| format!("The branch {name} was renamed or deleted after the check.")),
        }
    }
}
