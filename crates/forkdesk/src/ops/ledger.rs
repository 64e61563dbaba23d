//! Proofs from the ledger, and redactions of it.

use super::access::Access;
use super::fork::{ById, visible};
use super::{Call, Operation, Stop};
use forkdesk_rules::fork::{Status, close_erased};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::ledger::{Actor, Change, Event, Exported};
use forkdesk_rules::redaction::{DraftId, Erasure};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, input, limits};
use forkdesk_store::{draft, fork, ledger, receipt, redaction, setting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::reading(
            "fork.receipt",
            Access::Known,
            fork_receipt,
            "The ledger entries that prove a fork's ruling, with no need of the desk.",
        ),
        Operation::reading(
            "ledger.find",
            Access::Human,
            find,
            "What a redaction of a secret, or of a whole fork, would erase and restate. It needs `manage`.",
        ),
        Operation::signed(
            "ledger.redact",
            Access::Signed(Capability::Manage),
            redact,
            "Erase text from the ledger for good. The chain still verifies.",
        ),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    /// The format, which is 1.
    pub receipt: u32,
    pub entries: Vec<Exported>,
}

async fn fork_receipt(call: Call, ById { id }: ById) -> Result<Receipt, Stop> {
    call.read(move |db, caller| {
        let (who, id) = (&caller.identity, visible(db, id.without_ruling(), &caller.identity)?.id);
        let fork = fork::known(db, &id)?;
        Code::Forbidden.unless(
            who.human || fork.is_asked_by(who) || fork.content().background.is_none(),
            "This fork's receipt holds text that only its asker and humans may read. Have one of them fetch it.",
        )?;
        Code::NotAllowed.unless(!fork.is_erased(), format!("{id} was erased, so it has no receipt."))?;
        let ruling =
            fork.ruling.as_ref().ok_or_else(|| Code::NotAllowed.because(format!("{id} has no ruling to prove.")))?;
        Ok(Receipt { receipt: 1, entries: receipt::entries(db, &fork, ruling)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Find {
    /// The leaked secret, or a part of it.
    text: Option<String>,
    /// Or else a fork, all of whose text is to go.
    fork: Option<ForkId>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Erasable {
    /// The input of `ledger.redact`, with `drafts`.
    erasures: Vec<Erasure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    drafts: Vec<DraftId>,
    /// What each erasure is part of, by its `seq`, and each draft, by its `fork`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    titles: BTreeMap<String, String>,
    /// Entries that hold the text in a name, a key or a campaign, where it cannot be erased.
    unerasable: Vec<i64>,
    /// For a whole fork: its words that look like secrets, to look for in what the desk cannot reach.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    suspects: BTreeSet<String>,
}

async fn find(call: Call, Find { text, fork }: Find) -> Result<Erasable, Stop> {
    const SHORTEST: usize = 4;
    call.read(move |db, caller| {
        caller.identity.require(Capability::Manage)?;
        let secret = text.as_deref().map(str::trim);
        let (erasures, unerasable) = match (secret, fork) {
            (Some(secret), None) if secret.len() >= SHORTEST => {
                input::long("text", secret, limits::WORDS_BYTES)?;
                redaction::holding(db, secret)?
            }
            (None, Some(id)) => (redaction::of_fork(db, &visible(db, &id, &caller.identity)?)?, Vec::new()),
            _ => {
                let problem = format!("needs {SHORTEST} characters or more, unless you give `fork` alone");
                return Err(invalid("text", problem).into());
            }
        };
        let drafts = redaction::drafts::doomed(db, &erasures, secret)?;
        let titles = redaction::titles(db, &erasures, &drafts)?;
        let suspects = if secret.is_none() { redaction::drafts::suspects(db, &erasures)? } else { BTreeSet::new() };
        Ok(Erasable { erasures, drafts, titles, unerasable, suspects })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Redact {
    erasures: Vec<Erasure>,
    /// The drafts to delete. If this is left out, they are those that share a word like a secret with the erased text.
    drafts: Option<Vec<DraftId>>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Redacted {
    /// False if the text is gone from the ledger and not yet from the files. The desk keeps trying.
    scrubbed: bool,
}

async fn redact(call: Call, Redact { erasures, drafts }: Redact) -> Result<Redacted, Stop> {
    call.write(move |write, caller| {
        let db = write.db;
        let mut forks = BTreeSet::new();
        for erasure in &erasures {
            let entry = ledger::entry(db, erasure.seq)?;
            erasure.check(entry.as_ref())?;
            forks.extend(entry.and_then(|entry| entry.body.event.fork().cloned()));
        }
        let drafts = match drafts {
            Some(drafts) => drafts,
            None => redaction::drafts::doomed(db, &erasures, None)?,
        };
        Code::StaleFork.unless(
            !(erasures.is_empty() && drafts.is_empty()) && redaction::completed(db, erasures.clone())? == erasures,
            "These erasures are none, out of order, or leave out a ruling or a citation. Use `ledger.find` again.",
        )?;
        redaction::drafts::erase(db, &erasures, &drafts)?;
        write.record(&caller.identity, Change::from(Event::Redacted { erasures }))?;
        for id in forks {
            let fork = fork::known(db, &id)?;
            if fork.is_erased() {
                draft::forget(db, &id)?;
            }
            if fork.is_erased() && fork.status == Status::Open && !fork.kind.ends_only_by_ruling() {
                write.append(Actor::Desk, close_erased(id))?;
            }
        }
        setting::set(db, setting::SCRUB_OWED, Some(&ledger::head(db)?.hash))
    })
    .await?;
    Ok(Redacted { scrubbed: call.desk.scrub().await.is_ok() })
}
