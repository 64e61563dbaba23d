//! Answers through a mind's `huginn.desk` socket: sending a human's, and hearing of those that were given there.

use super::{documents, mirror};
use crate::core::prelude::*;
use anyhow::Result;
use forkdesk_huginn::door::{Answer, Door, Said, Stored, options_hash, request_id};
use forkdesk_huginn::{Document, Mind, Question, Ref, View};
use forkdesk_rules::fork::{Delivery, How, Link, Ruling, Status, resolved_in_mind};
use forkdesk_rules::text::clip;
use forkdesk_store::mind;

/// How the reason begins, on a fork that was closed for an answer given there.
const ANSWERED_THERE: &str = "It was answered at the mind's own desk";
/// How the receipt begins, for a ruling that the mind holds only as an answer.
const RECEIPT: &str = "desk_answer ";
/// Whom the desk reads as.
const READER: &str = "forkdesk";

/// Marks an error as the socket's, which leaves the rest of the mind in reach.
#[derive(Debug)]
pub struct SocketDown(String);

impl std::fmt::Display for SocketDown {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

pub fn socket_down(error: forkdesk_huginn::Error) -> anyhow::Error {
    anyhow::Error::msg(SocketDown(error.to_string()))
}

/// Whether the mind holds an answer to this fork. That leaves its question open there, but nobody need be asked.
pub fn is_answered(fork: &Fork) -> bool {
    let delivery = fork.ruling.as_ref().and_then(|ruling| ruling.delivery.as_ref());
    was_answered_there(fork) || matches!(delivery, Some(Delivery::Admitted { receipt }) if receipt.starts_with(RECEIPT))
}

fn was_answered_there(fork: &Fork) -> bool {
    fork.closed.as_ref().is_some_and(|closed| closed.how == How::InItsMind && closed.reason.starts_with(ANSWERED_THERE))
}

fn describe(Stored { answerer, choice, note, .. }: &Stored) -> String {
    let by = answerer.as_ref().map(|answerer| format!(" by {}", clip(answerer, 200))).unwrap_or_default();
    let said = Vec::from_iter([choice, note].into_iter().flatten().map(|text| clip(text, 4000)));
    format!("{ANSWERED_THERE}{by}: {}", said.join(". "))
}

/// Stores a ruling as the answer that counts. Returns its receipt or why it was refused, or `None` for a question
/// that the socket does not serve.
pub async fn send(
    desk: &Desk,
    door: &Door,
    fork: &Fork,
    (link, question): (&Link, &Question),
    (ruling, choice): (&Ruling, Option<&str>),
) -> Result<Option<Result<String, String>>> {
    let subject = &ruling.by;
    let Some(record) = door.record(subject, &link.question).await.map_err(socket_down)? else { return Ok(None) };
    if fork.is_mirror() && !fork.is_erased() && documents::content(question).stored() != fork.content().stored() {
        return Ok(Some(Err("The mind's question is no longer worded as it was shown.".into())));
    }
    let id_of = |ruling: &Ruling, act: &str| request_id(&format!("{} {} {act}", desk.store.desk_id, ruling.id));
    let at = jiff::Timestamp::from_second(ruling.at.seconds())?.to_string();
    let options_hash = &options_hash(question);
    let own_id = id_of(ruling, "answer");
    let send = async |said, request_id| {
        door.answer(&Answer { subject, question: &link.question, options_hash, said, at: &at, request_id })
            .await
            .map_err(socket_down)
    };
    let refused = |why: String| format!("Its socket refused the answer: {}.", why.replace('_', " "));
    let retraction_id = id_of(ruling, "retraction");
    match record.counted() {
        Some(counted) if counted.request_id == own_id => {
            return Ok(Some(Ok(format!("{RECEIPT}{}", counted.answer_id))));
        }
        // The first answer counts until it is taken back, and only this fork's own is.
        Some(counted) if fork.superseded.iter().any(|earlier| id_of(earlier, "answer") == counted.request_id) => {
            if let Err(why) = send(Said::Retraction(&counted.answer_id), &retraction_id).await? {
                return Ok(Some(Err(refused(why))));
            }
        }
        Some(counted) => return Ok(Some(Err(describe(counted)))),
        None => {}
    }
    let stored = send(Said::Answer { choice, note: ruling.words.as_deref() }, &own_id).await?;
    Ok(Some(stored.map(|id| format!("{RECEIPT}{id}")).map_err(refused)))
}

/// Closes each card that was answered there, and brings one back if its answer has been retracted.
pub async fn pull(desk: &Arc<Desk>, mind: &Mind, door: &Door) -> Result<()> {
    let records = door.open_records(READER).await.map_err(socket_down)?;
    let instance = door.instance.clone();
    let changed = desk.store.read(move |db| {
        let mut changed = Vec::new();
        for record in records {
            let Some(fork) = mind::fork_of(db, &instance, &record.fork_id)? else { continue };
            let differs =
                if record.counted().is_some() { fork.status == Status::Open } else { was_answered_there(&fork) };
            changed.extend(differs.then_some(record));
        }
        Ok(changed)
    });
    for record in changed.await? {
        let question = mind.view(&Ref::of(&record.fork_id)).await?;
        let instance = door.instance.clone();
        let written = desk.write(move |write| {
            let Some(fork) = mind::fork_of(write.db, &instance, &record.fork_id)? else { return Ok(()) };
            match (record.counted(), &question) {
                (Some(counted), _) if fork.status == Status::Open && fork.owed().is_none() => {
                    write.append(Actor::Mind(instance), resolved_in_mind(&fork.id, describe(counted), None))
                }
                (None, Some(View { document: Document::Question(question), .. })) if was_answered_there(&fork) => {
                    mirror::raise(write, &instance, &record.fork_id, question)
                }
                _ => Ok(()),
            }
        });
        written.await?;
    }
    Ok(())
}
