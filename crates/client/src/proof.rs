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
use forkdesk_rules::id::{ForkId, InstructionId};
use forkdesk_rules::ledger::{Event, part};
use forkdesk_rules::limits::{INSTRUCTION_SECONDS, STATEMENT_SECONDS};
use forkdesk_rules::standing::MATCHER;
use forkdesk_store::receipt::{self, Proof, Signed};

/// The desk reported a ruling that its receipt does not bear out.
#[derive(Debug)]
pub struct Unproved;

impl std::fmt::Display for Unproved {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("The desk's ruling is not proved. If the desk was recovered, run `forkdesk connect` again")
    }
}

/// Whether a grant's time is up by this machine's clock. A used one lapses too, which bounds a replay.
pub fn has_lapsed(fork: &Fork) -> bool {
    fork.grant.as_ref().is_some_and(|grant| grant.lapses_at <= now())
}

/// Returns the fork as the signatures prove it. An old ruling passes if `asked` has its retry key, so use a new key, or
/// refuse a grant that [`has_lapsed`]. `receipt` is fetched unless it is given.
pub async fn ruled(client: &Client, reported: &Fork, asked: &Raise, receipt: Option<Receipt>) -> Result<Fork> {
    let is_as_asked = |fork: &Fork, pin: &Pin| {
        let (content, terms) = asked.clone().checked()?;
        ensure!(asked.key.is_some() && fork.key == asked.key && fork.asker == pin.name, "it answers another request");
        let wording = &fork.wording;
        ensure!(
            wording.content == content && wording.campaign == terms.campaign && wording.stakes >= terms.stakes,
            "something else was shown than was asked"
        );
        Ok(())
    };
    signed(client, &reported.id, reported, receipt, is_as_asked).await
}

/// For a caller that no longer has its request: proves that fork `id` was ruled as reported, and that any grant is this
/// agent's and has not lapsed.
pub async fn granted(client: &Client, id: &ForkId, reported: &Fork, sent_key: Option<&str>) -> Result<Fork> {
    let is_as_reported = |fork: &Fork, pin: &Pin| {
        let choices = |fork: &Fork| fork.ruling.as_ref().map(|ruling| ruling.choices.clone());
        ensure!(
            (fork.kind, choices(fork), fork.allowed_action())
                == (reported.kind, choices(reported), reported.allowed_action()),
            "something else was signed than was reported"
        );
        ensure!(fork.grant.is_none() || fork.asker == pin.name, "it allows another agent's call");
        ensure!(sent_key.is_none_or(|key| fork.key.as_deref() == Some(key)), "it answers another request");
        ensure!(!has_lapsed(fork), "its grant has lapsed by this machine's clock");
        Ok(())
    };
    signed(client, id, reported, None, is_as_reported).await
}

/// Remarks and replaced rulings allow nothing, so they are kept from `reported`, on the desk's word.
async fn signed(
    client: &Client,
    id: &ForkId,
    reported: &Fork,
    receipt: Option<Receipt>,
    check: impl FnOnce(&Fork, &Pin) -> Result<()>,
) -> Result<Fork> {
    let proved = async {
        let pin = client.pin().await?;
        let Receipt { entries, .. } = match receipt {
            Some(receipt) => receipt,
            None => client.call_patiently(FORK_RECEIPT, &ById { id: id.clone() }).await?,
        };
        let Proof { desk, mut fork, rule, also, .. } = receipt::check(entries, &pin.root)?;
        ensure!(desk == pin.desk, "it was made at another desk");
        ensure!(fork.id == *id, "it answers another request");
        check(&fork, &pin)?;
        // The desk could lie about the time of the ruling, so the rule is checked against this machine's clock.
        ensure!(rule.iter().chain(&also).all(|rule| rule.is_in_force(now())), "its rule has expired");
        // An earlier matcher would allow calls that are marked now.
        let matcher = fork.ruling.as_ref().and_then(|ruling| ruling.matcher);
        ensure!(rule.is_none() || matcher == Some(MATCHER), "its rule was matched by another version of forkdesk");
        fork.remarks = reported.remarks.clone();
        fork.superseded = reported.superseded.clone();
        Ok(fork)
    };
    proved.await.context(Unproved)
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
