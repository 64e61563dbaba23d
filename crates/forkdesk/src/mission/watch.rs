//! While a command waits on a landing: keeps the desk told of the repository, and checks what was landed.

use super::repository::Repository;
use crate::prelude::*;
use forkdesk_api::fork::{ById, FORK_GET};
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::mission::{Evidence, Work, block_changed, short_id};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Watch<'a> {
    client: &'a Client,
    repository: Repository,
    /// The branches as the desk last heard of them.
    reported: String,
}

impl<'a> Watch<'a> {
    /// Begins with a sync, if the fork is a landing and this is the clone that its evidence came from.
    pub async fn of(client: &'a Client, id: &ForkId) -> Result<Option<Self>, Failure> {
        let fork = client.call_patiently(FORK_GET, &ById { id: id.clone() }).await?.fork;
        let Some(work) = fork.work().filter(|_| fork.ruling.is_none()) else { return Ok(None) };
        let here = Repository::here().ok().filter(|here| work.checkout.as_ref() == Some(&here.checkout));
        let Some(repository) = here else { return Ok(None) };
        let mut watch = Self { client, repository, reported: String::new() };
        if let Err(error) = watch.look().await {
            note(&format!("The desk was not told where this repository's branches are: {error:#}"));
        }
        Ok(Some(watch))
    }

    async fn look(&mut self) -> Result<()> {
        let now = self.repository.state_of_branches()?;
        if now != self.reported {
            self.repository.sync(self.client, None).await?;
            self.reported = now;
        }
        Ok(())
    }

    /// Never returns. A sync that fails, as while the desk restarts, is tried again.
    pub async fn keep_up(mut self) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let _ = self.look().await;
        }
    }
}

/// Why what is checked out here must not ship, if the fork landed a commit that is not HEAD or is out of date.
pub fn why_not_landed(fork: &Fork) -> Option<String> {
    if fork.kind == Kind::Landing && fork.content().evidence.is_none() {
        return Some("Its evidence was erased, so nothing says which commit landed. Run the gate again.".into());
    }
    let landed = fork.work()?;
    let what = landed.describe();
    match super::git::Git(".".into()).commit("HEAD") {
        Some(head) if head == landed.commit => why_outdated(fork.content().evidence.as_ref()?, landed),
        Some(head) => {
            Some(format!("What landed is {what}, but HEAD is {}. Gate that before it ships.", short_id(&head)))
        }
        None => Some(format!("What landed is {what}, and there is no HEAD here. Run this in its worktree.")),
    }
}

/// The target may have moved after the ruling, or before it with nothing to tell the desk. Merged work is past that.
fn why_outdated(evidence: &Evidence, landed: &Work) -> Option<String> {
    let here = Repository::here().ok().filter(|here| landed.checkout.as_ref() == Some(&here.checkout))?;
    let scope = here.scope_named(&evidence.block, landed.onto.as_deref())?;
    let target = here.target(&scope).ok().filter(|target| !here.git.is_ancestor(&landed.commit, target))?;
    let has_changed = here.boundary_hash(&scope, &target).ok()? != *landed.onto_hash.as_ref()?;
    let next = "Bring your branch up to date, and gate that before it ships.";
    has_changed.then(|| format!("{} {next}", block_changed(&scope.block, Some(landed))))
}
