//! Answers the audit's questions about the desk as it stood before an entry, from a store's tables.

use crate::engine::prelude::*;
use crate::mission::{self, block};
use crate::persona::proposal;
use crate::{commons, fork, identity, key, ledger, standing};
use forkdesk_rules::audit::Before;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::identity::Identity;
use forkdesk_rules::key::{Invite, Key, NewKey};
use forkdesk_rules::ledger::Head;
use forkdesk_rules::ledger::statement::Envelope;
use forkdesk_rules::mission::Mission;
use forkdesk_rules::mission::block::Block;
use forkdesk_rules::persona::proposal::Proposal;
use forkdesk_rules::standing::Standing;

pub(crate) type HasSigned<'a> = &'a dyn Fn(&NewKey, &Envelope) -> bool;

pub(crate) struct Tables<'a> {
    pub db: &'a dyn Db,
    /// This is false for a receipt, whose statements seal entries that it does not carry.
    pub is_whole: bool,
    pub has_signed: HasSigned<'a>,
    /// The fork that the entry is about.
    pub fork: Option<&'a Fork>,
}

impl Before for Tables<'_> {
    type Error = Error;

    fn desk(&self) -> Result<String> {
        ledger::desk_id(self.db)
    }

    fn entry(&self, seq: i64) -> Result<Option<Entry>> {
        ledger::entry(self.db, seq)
    }

    fn has_seen(&self, head: &Head) -> Result<bool> {
        Ok(!self.is_whole || ledger::hash_at(self.db, head.seq)?.as_ref() == Some(&head.hash))
    }

    fn last_recovery(&self) -> Result<Option<String>> {
        key::last_recovery(self.db)
    }

    fn is_claimed(&self) -> Result<bool> {
        Ok(key::root(self.db)?.is_some())
    }

    fn identity(&self, name: &str) -> Result<Option<Identity>> {
        identity::get(self.db, name)
    }

    fn keys(&self) -> Result<Vec<Key>> {
        key::all(self.db)
    }

    fn invite(&self, id: &KeyId) -> Result<Option<Invite>> {
        key::invite(self.db, id)
    }

    fn fork(&self, id: &ForkId) -> Result<Option<Fork>> {
        self.fork.filter(|fork| fork.id == *id).map_or_else(|| fork::get(self.db, id), |fork| Ok(Some(fork.clone())))
    }

    fn standing(&self, id: &StandingId) -> Result<Option<Standing>> {
        standing::get(self.db, id)
    }

    fn block(&self, name: &str) -> Result<Option<Block>> {
        block::get(self.db, name)
    }

    fn mission(&self, name: &str) -> Result<Option<Mission>> {
        mission::get(self.db, name)
    }

    fn proposal(&self, id: &ProposalId) -> Result<Option<Proposal>> {
        proposal::get(self.db, id)
    }

    fn is_on(&self, switch: Switch) -> Result<bool> {
        commons::is_on(self.db, switch)
    }

    fn has_signed(&self, key: &NewKey, envelope: &Envelope) -> bool {
        (self.has_signed)(key, envelope)
    }
}
