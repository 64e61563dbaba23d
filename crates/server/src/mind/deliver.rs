//! Admits to a mind what the ledger says it is owed. An error leaves the debt standing, to be sent again as it was.

use super::{Bridge, answers, documents, mirror};
use crate::core::prelude::*;
use anyhow::Result;
use forkdesk_huginn::{Document, Error, Mind, Outcome, Provenance, Ref, Refusal, Resolution, Selection, Status, View};
use forkdesk_rules::fork::{Authority, How, Link, Owed, Ruling, close_erased, mind_answered};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::precedent::{Precedent, claim};
use forkdesk_store::{fork, mind, notice, precedent};

/// How many forks are delivered in one turn, after which the mind is read again.
const AT_ONCE: usize = 100;
/// The search for a free sequence stops here. Only a faulty mind has more resolutions of one subject.
const SEQUENCES: u32 = 1000;

/// The receipt, or why the mind refused.
type Answer = Result<String, String>;

/// `delivered` holds the disownings that the mind has answered since the desk started.
pub async fn all_owed(desk: &Arc<Desk>, bridge: &Bridge, delivered: &mut BTreeSet<i64>) -> Result<()> {
    let mind = &bridge.mind;
    let sender = Sender { desk, bridge, mind };
    let instance = mind.instance().to_owned();
    let owed = desk.store.read(move |db| Ok((mind::owing(db, &instance, AT_ONCE)?, mind::disowned(db, &instance)?)));
    let (forks, disowned) = owed.await?;
    for id in forks {
        sender.settle(desk.store.read(move |db| fork::known(db, &id)).await?).await?;
    }
    if disowned.is_empty() && !std::mem::take(delivered).is_empty() {
        bridge.update(desk, |contact| contact.refused_disownings.clear());
    }
    for doc in disowned {
        if !delivered.contains(&doc) {
            for decision in desk.store.read(move |db| precedent::decisions(db, doc)).await? {
                sender.disown(&decision).await?;
            }
            delivered.insert(doc);
        }
    }
    Ok(())
}

struct Sender<'a> {
    desk: &'a Arc<Desk>,
    bridge: &'a Bridge,
    mind: &'a Mind,
}

impl Sender<'_> {
    async fn settle(&self, fork: Fork) -> Result<()> {
        let (Some(link), Some((seq, owed))) = (fork.owner(), fork.owed()) else { return Ok(()) };
        let mut answer = match owed {
            Owed::Question if fork.is_erased() => {
                let receipt = self.view(&link.question).await?.map(|sent_before| sent_before.admission.receipt_id);
                receipt.ok_or_else(|| "It was erased before it was sent.".into())
            }
            Owed::Question => self.admit(false, documents::question(&fork, link), Vec::new()).await?,
            Owed::Ruling(ruling) => self.send_ruling(&fork, link, ruling).await?,
            Owed::Withdrawal(closed) => {
                let withdrawal = self.numbered(documents::withdrawal(&fork, link, closed)).await?;
                self.admit(matches!(closed.how, How::Declined | How::Duplicate), withdrawal, Vec::new()).await?
            }
        };
        // The refusal and what caused it are written together, so a question that is gone never looks open.
        let question = if answer.is_err() { self.view(&link.question).await? } else { None };
        if let (Err(why), Some(View { status: Status::Resolved { record, .. }, .. })) = (&mut answer, &question)
            && fork.superseded.is_empty()
        {
            *why = format!("The question was resolved in the meantime ({why}). {}", documents::how_it_ended(record));
        }
        let instance = self.mind.instance().to_owned();
        let id = fork.id.clone();
        let written = self.desk.write(move |write| {
            let is_refusal = answer.is_err();
            write.append(Actor::Mind(instance.clone()), mind_answered(&id, seq, answer))?;
            if let Some(question) = &question {
                mirror::question(write, &instance, question)?;
            }
            let fork = fork::known(write.db, &id)?;
            match is_refusal && fork.status == forkdesk_rules::fork::Status::Open {
                true if fork.is_erased() => write.append(Actor::Desk, close_erased(id)),
                true => notice::enqueue(write.db, &id, Occasion::Raised, None, write.now),
                false => Ok(()),
            }
        });
        Ok(written.await?)
    }

    async fn send_ruling(&self, fork: &Fork, link: &Link, ruling: &Ruling) -> Result<Answer> {
        let id = documents::ruling_id(link, ruling);
        let mut beside = Vec::new();
        // Only an ending that this fork gave the question is undone. Anyone else's makes the mind refuse.
        if let Some(earlier) = fork.superseded.last() {
            let earlier = documents::ruling_id(link, earlier);
            let why = "The operator changed the answer.";
            beside.extend(self.reopen(&link.question, |ended| is_answer_by(ended, &earlier), why, ruling.at).await?);
            beside.extend(self.supersede(&earlier, &id, why, ruling.at).await?);
        } else if let Some(closed) = &fork.closed {
            let ours = documents::withdrawal(fork, link, closed);
            let is_ours = |ended: &Resolution| ended.rationale == ours.rationale;
            beside.extend(self.reopen(&link.question, is_ours, "The operator signed an answer.", ruling.at).await?);
        }
        // If the question was erased here meanwhile, the mind still knows the label of the option that was picked.
        let asked = if fork.is_erased() { self.view(&link.question).await? } else { None };
        let content = match asked {
            Some(View { document: Document::Question(question), .. }) => documents::content(&question),
            _ => fork.content().clone(),
        };
        let document = documents::ruling(&content, link, ruling);
        if ruling.has_erased_words
            && let Some(View { document: Document::Ruling(sent), admission, .. }) = self.view(&id).await?
            && Document::Ruling(forkdesk_huginn::Ruling { operator_quote: None, ..sent }) == document
        {
            return Ok(Ok(admission.receipt_id));
        }
        let is_signed = ruling.authority == Authority::Operator;
        let Some(door) = self.bridge.door.as_ref().filter(|_| is_signed) else {
            return self.admit(is_signed, document, beside).await;
        };
        let Some(View { document: Document::Question(question), .. }) = self.view(&link.question).await? else {
            return self.admit(true, document, beside).await;
        };
        // The socket takes no answer to a closed question, so that is opened first, but only if the socket is up.
        if beside.iter().any(is_a_reopening) {
            door.record(&ruling.by, &link.question).await.map_err(answers::socket_down)?;
        }
        if let Some(reopening) = beside.iter().position(is_a_reopening).map(|at| beside.remove(at))
            && let Err(why) = self.admit(true, reopening, Vec::new()).await?
        {
            return Ok(Err(why));
        }
        let choice = if let Document::Ruling(sent) = &document { sent.choice.as_deref() } else { None };
        Ok(match answers::send(self.desk, door, fork, (link, &question), (ruling, choice)).await? {
            Some(Err(why)) => Err(why),
            // The answer counts even at a daemon that takes no operator's ruling by this other way.
            Some(Ok(receipt)) => self.admit(true, document, beside).await?.or(Ok(receipt)),
            None => self.admit(true, document, beside).await?,
        })
    }

    /// A decision's id in the mind. If its text was erased here, only its hash is left to find it by.
    async fn source_of(&self, decision: &Precedent) -> Result<Option<String>> {
        if let Some(source) = decision.source.clone().filter(|source| !source.is_empty()) {
            return Ok(Some(source));
        }
        let in_force = self.mind.query_all(&Selection::of(&["ruling"]).in_force()).await?;
        Ok(in_force.into_iter().map(|view| view.id.id).find(|id| claim::id_of(self.mind.instance(), id) == decision.id))
    }

    async fn disown(&self, decision: &Precedent) -> Result<()> {
        let at = decision.claim.as_ref().and_then(|claim| claim.vouched_at);
        let Some((source, at)) = self.source_of(decision).await?.zip(at) else { return Ok(()) };
        let ruling = documents::disowning(self.mind.instance(), &source, at);
        let why = "The operator disowned the ruling.";
        let mut beside = Vec::new();
        if let Some(View { document: Document::Ruling(claimed), .. }) = self.view(&source).await?
            && let Some(question) = &claimed.answers
        {
            beside.extend(self.reopen(question, |ended| is_answer_by(ended, &source), why, at).await?);
        }
        beside.extend(self.supersede(&source, &ruling.id().unwrap_or_default(), why, at).await?);
        if let Err(why) = self.admit(true, ruling, beside).await? {
            self.bridge
                .update(self.desk, |contact| drop(contact.refused_disownings.insert(decision.id.0.clone(), why)));
        }
        Ok(())
    }

    /// Withdraws a question's resolution, if `is_undone` says so.
    async fn reopen(
        &self,
        question: &str,
        is_undone: impl Fn(&Resolution) -> bool,
        why: &str,
        at: Timestamp,
    ) -> Result<Option<Document>> {
        Ok(match self.view(question).await?.map(|view| view.status) {
            Some(Status::Resolved { resolution, record }) if is_undone(&record) => {
                let outcome = Outcome::Withdrawn { reason: why.into() };
                Some(Document::Resolution(documents::resolution(&resolution.id, outcome, why.into(), at)))
            }
            _ => None,
        })
    }

    /// Returns `None` if something else has superseded the old ruling already.
    async fn supersede(&self, old: &str, new: &str, why: &str, at: Timestamp) -> Result<Option<Document>> {
        if self.view(old).await?.is_none_or(|view| view.status != Status::InForce) {
            return Ok(None);
        }
        let outcome = Outcome::Superseded { by: vec![Ref::of(new)] };
        self.numbered(documents::resolution(old, outcome, why.into(), at)).await.map(Some)
    }

    /// Gives a resolution the first sequence that is free, or that an earlier try of this very one took.
    async fn numbered(&self, mut resolution: Resolution) -> Result<Document> {
        loop {
            let document = Document::Resolution(resolution.clone());
            let taken = self.view(&document.id().unwrap_or_default()).await?;
            if taken.is_none_or(|view| view.document == document) || resolution.sequence == SEQUENCES {
                return Ok(document);
            }
            resolution.sequence += 1;
        }
    }

    /// The withdrawal of a resolution goes before `main`, and a supersession after it.
    async fn admit(&self, is_by_human: bool, main: Document, beside: Vec<Document>) -> Result<Answer> {
        let (before, after): (Vec<_>, Vec<_>) = beside.into_iter().partition(is_a_reopening);
        let provenance = Provenance {
            faculty: if is_by_human { "Operator" } else { "Hands" }.into(),
            agent: "forkdesk".into(),
            session: self.desk.store.desk_id.clone(),
            tool: "forkdesk".into(),
        };
        match self.mind.admit(&provenance, &[before, vec![main.clone()], after].concat()).await {
            Ok(receipt) => Ok(Ok(receipt)),
            Err(error) if is_about_the_batch(&error) => {
                // A mind checks its rules before it knows a replay, so this batch may have gone in long ago.
                let stored = self.view(&main.id().unwrap_or_default()).await?.filter(|view| view.document == main);
                let why = if let Error::Refused(refusal) = error { refusal.to_string() } else { error.to_string() };
                Ok(stored.map(|view| view.admission.receipt_id).ok_or(why))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// An id that the mind finds malformed names nothing.
    async fn view(&self, id: &str) -> Result<Option<View>> {
        match self.mind.view(&Ref::of(id)).await {
            Err(Error::Refused(refusal)) if refusal.name() == "Document" => Ok(None),
            viewed => Ok(viewed?),
        }
    }
}

/// Whether sending it again could never help. A ruling must outlast a wrong or empty mind at the endpoint.
fn is_about_the_batch(error: &Error) -> bool {
    let is_no_mind = matches!(error, Error::Refused(Refusal::ForeignInstance { .. } | Refusal::MissingIdentity));
    !error.is_passing() && !is_no_mind
}

fn is_answer_by(resolution: &Resolution, ruling: &str) -> bool {
    matches!(&resolution.outcome, Outcome::Answered { by } if by.id == ruling)
}

fn is_a_reopening(document: &Document) -> bool {
    matches!(document, Document::Resolution(end) if end.subject.kind == "Resolution")
}
