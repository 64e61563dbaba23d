//! Checks a ruling's receipt against the pinned root and against what was asked, so that the desk need not be trusted.

use crate::Client;
use anyhow::{Context, Result, ensure};
use forkdesk_api::clock::now;
use forkdesk_api::fork::ById;
use forkdesk_api::ledger::{FORK_RECEIPT, Receipt};
use forkdesk_rules::fork::{Fork, Raise};
use forkdesk_rules::standing::MATCHER;
use forkdesk_store::receipt::{self, Proof};

/// Returns the fork as the signatures prove it. `asked` must have a new retry key, or an old ruling could pass.
///
/// Remarks and replaced rulings allow nothing, so they are kept from `reported`, on the desk's word.
pub async fn ruled(client: &Client, reported: &Fork, asked: &Raise) -> Result<Fork> {
    let id = &reported.id;
    let proved = async {
        let pin = client.pin().await?;
        let Receipt { entries, .. } = client.call_patiently(FORK_RECEIPT, &ById { id: id.clone() }).await?;
        let Proof { desk, mut fork, rule, also, .. } = receipt::check(entries, &pin.root)?;
        let (content, terms) = asked.clone().checked()?;
        ensure!(desk == pin.desk, "it was made at another desk");
        ensure!(
            asked.key.is_some() && fork.key == asked.key && fork.id == *id && fork.asker == pin.name,
            "it answers another request"
        );
        let wording = &fork.wording;
        ensure!(
            wording.content == content && wording.campaign == terms.campaign && wording.stakes >= terms.stakes,
            "something else was shown than was asked"
        );
        // The desk could lie about the time of the ruling, so the rule is checked against this machine's clock.
        ensure!(rule.iter().chain(&also).all(|rule| rule.is_in_force(now())), "its rule has expired");
        // An earlier matcher would allow calls that are marked now.
        let matcher = fork.ruling.as_ref().and_then(|ruling| ruling.matcher);
        ensure!(rule.is_none() || matcher == Some(MATCHER), "its rule was matched by another version of forkdesk");
        fork.remarks = reported.remarks.clone();
        fork.superseded = reported.superseded.clone();
        Ok(fork)
    };
    proved.await.context("The desk's ruling is not proved. If the desk was recovered, run `forkdesk connect` again")
}
