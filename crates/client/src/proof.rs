//! Checks a receipt against the pinned root and against what it is said to prove, so that the desk need not be trusted.

use crate::Client;
use crate::pin::Pin;
use anyhow::{Context, Result, bail, ensure};
use forkdesk_api::clock::now;
use forkdesk_api::fork::ById;
use forkdesk_api::ledger::{FORK_RECEIPT, Receipt};
use forkdesk_api::session::Sealed;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::fork::{Fork, Raise, attachments_of};
use forkdesk_rules::id::InstructionId;
use forkdesk_rules::ledger::{Event, part};
use forkdesk_rules::limits::{INSTRUCTION_SECONDS, STATEMENT_SECONDS};
use forkdesk_rules::standing::MATCHER;
use forkdesk_store::receipt::{self, Proof, Signed};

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

/// An instruction that a human is proved to have signed for this very session.
pub struct Instruction {
    pub id: InstructionId,
    pub by: String,
    pub words: String,
    pub attachments: Vec<Attachment>,
    /// Identifies the signed statement, however often a desk presents it. The caller must deliver it only once.
    pub once: String,
}

/// `campaign` is where the session is working, which must be among its signer's.
pub fn instruction(sealed: Sealed, pin: &Pin, session: &str, campaign: Option<&String>) -> Result<Instruction> {
    let Signed { desk, entry, human } = receipt::check_instruction(sealed.entries, &pin.root)?;
    let (Event::InstructionGiven { agent, session: addressed, .. }, Some(signer)) =
        (&entry.body.event, &entry.body.signer)
    else {
        bail!("it is no instruction");
    };
    ensure!(desk == pin.desk, "it was signed at another desk");
    ensure!(*agent == pin.name && addressed == session, "it was signed for another session");
    ensure!(human.has_campaign(campaign), "this session is outside its signer's campaigns");
    let age = now().seconds_since(entry.at());
    ensure!(age.abs() <= INSTRUCTION_SECONDS + STATEMENT_SECONDS, "it is over a day old by this machine's clock");
    let words = entry.text_of(part::WORDS).context("it has no words")?;
    Ok(Instruction {
        id: sealed.id,
        by: human.name,
        words,
        attachments: attachments_of(&entry)?,
        once: signer.once.clone(),
    })
}
