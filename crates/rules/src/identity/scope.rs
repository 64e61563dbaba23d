//! Who may read what. Forks, decisions and missions all go by this, one at a time and in lists.

use super::{Capability, Identity};
use std::collections::BTreeSet;

/// What one reader may read. The default is everything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ReadScope {
    /// `None` for every campaign, and for what belongs to none.
    pub campaigns: Option<BTreeSet<String>>,
    pub sight: Sight,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Sight {
    #[default]
    Everything,
    /// What this agent owns, and what agents share: questions, decisions and missions.
    OwnAndShared(String),
    Own(String),
}

impl Identity {
    pub fn read_scope(&self) -> ReadScope {
        let sight = match (self.can(Capability::Read), self.human) {
            (true, true) => Sight::Everything,
            (true, false) => Sight::OwnAndShared(self.name.clone()),
            (false, _) => Sight::Own(self.name.clone()),
        };
        ReadScope { campaigns: self.campaigns.clone(), sight }
    }
}

impl ReadScope {
    pub fn covers(&self, campaign: Option<&String>, owner: Option<&str>, is_shared: bool) -> bool {
        let is_in_sight = match &self.sight {
            Sight::Everything => true,
            Sight::OwnAndShared(name) => is_shared || owner == Some(name),
            Sight::Own(name) => owner == Some(name),
        };
        is_in_sight && self.campaigns.as_ref().is_none_or(|names| campaign.is_some_and(|name| names.contains(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn each_reader_has_only_these_in_scope() {
        let web = "web".to_owned();
        // The columns: the builder's own in `web`, then another's that is private, shared, and shared in no campaign.
        let things = [
            (Some(&web), "builder", false),
            (Some(&web), "other", false),
            (Some(&web), "other", true),
            (None, "other", true),
        ];
        for (reader, expected) in [
            (manager(), [true, true, true, true]),
            (guest("web"), [true, true, true, false]),
            (guest("api"), [false, false, false, false]),
            (builder(), [true, false, true, true]),
            (agent("builder", &[Capability::Ask]), [true, false, false, false]),
            (Identity { revoked_at: Some(START), ..builder() }, [true, false, false, false]),
        ] {
            let scope = reader.read_scope();
            let covered = things.map(|(campaign, owner, is_shared)| scope.covers(campaign, Some(owner), is_shared));
            assert_eq!(covered, expected, "{reader:?}");
        }
    }
}
