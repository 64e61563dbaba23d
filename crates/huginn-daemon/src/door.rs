//! The `huginn.desk` socket: answers to questions, of which the first that is not retracted counts.

use crate::store::Store;
use base64::prelude::{BASE64_STANDARD, Engine};
use forkdesk_huginn::Document;
use forkdesk_huginn::door::options_hash;
use forkdesk_huginn::msgpack::{decode, encode};
use forkdesk_huginn::wire::{self, Envelope};
use serde_json::{Value, json};

/// A page is short, so that a few questions need several.
const PAGE: usize = 2;

#[derive(Default)]
pub struct Answers(pub Vec<Value>);

impl Answers {
    pub fn reply(&mut self, store: &mut Store, frame: &[u8]) -> Option<Vec<u8>> {
        let request: Envelope = wire::read(frame, wire::OPERATION_REQUEST).ok()?;
        let payload = decode(&BASE64_STANDARD.decode(&request.payload).ok()?).ok()?;
        (request.service_id == wire::DESK_SERVICE && request.payload_schema == wire::DESK_REQUEST).then_some(())?;
        let reply = match request.operation.as_str() {
            "answer" => self.answer(store, &payload["Answer"]),
            "fork" => json!({"Fork": {"entry": self.entry(payload["Fork"]["fork_id"].as_str()?)}}),
            "forks" => self.list(store, payload["Forks"]["cursor"].as_str()),
            _ => return None,
        };
        let payload = BASE64_STANDARD.encode(encode(&reply));
        let (payload_schema, schema_version) = (wire::DESK_RESPONSE.into(), wire::OPERATION_RESPONSE.into());
        Some(encode(&Envelope { payload, payload_schema, schema_version, ..request }))
    }

    fn of<'a>(&'a self, question: &'a str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter(move |answer| answer["fork_id"] == question)
    }

    fn counted(&self, question: &str) -> Option<Value> {
        let is_retracted =
            |id: &Value| self.of(question).any(|other| other["code"].is_null() && other["retracts"] == *id);
        let answers = self.of(question).filter(|answer| answer["code"].is_null() && answer["retracts"].is_null());
        answers.map(|answer| answer["answer_id"].clone()).find(|id| !is_retracted(id))
    }

    fn entry(&self, question: &str) -> Value {
        let answers = Vec::from_iter(self.of(question));
        json!({"record": {"fork_id": question, "counted_answer_id": self.counted(question), "answers": answers}})
    }

    fn list(&self, store: &Store, cursor: Option<&str>) -> Value {
        let questions = store.entries.iter().filter(|entry| matches!(entry.document, Document::Question(_)));
        let open = Vec::from_iter(questions.filter(|entry| store.in_force(&entry.id, store.ordinal())));
        let end = cursor.and_then(|cursor| cursor[1..].parse().ok()).unwrap_or(open.len());
        let start = end.saturating_sub(PAGE);
        let forks = Vec::from_iter(open[start..end].iter().rev().map(|entry| self.entry(&entry.id)));
        json!({"Forks": {"list": {"forks": forks, "next_cursor": (start > 0).then(|| format!("c{start}"))}}})
    }

    fn answer(&mut self, store: &mut Store, asked: &Value) -> Value {
        let sent = &asked["request"];
        let id = sent["fork_id"].as_str().unwrap_or_default();
        let Some(Document::Question(question)) = store.get(id) else {
            return json!({"NotStored": {"code": "fork_unknown"}});
        };
        let choice = &sent["answer"]["choice"];
        let code = [
            ("stale_fork", sent["options_hash"] != options_hash(question)),
            (
                "not_a_decider",
                asked["deciders"].as_array().is_none_or(|deciders| !deciders.contains(&asked["subject"])),
            ),
            ("fork_closed", !store.in_force(id, store.ordinal())),
            ("choice_invalid", choice.is_string() && question.options.iter().all(|option| *choice != option.label)),
        ];
        let earlier = self.of(id).find(|answer| answer["request_id"] == sent["request_id"]).cloned();
        let answer = earlier.unwrap_or_else(|| {
            let answer = json!({
                "answer_id": format!("n{}", self.of(id).count() + 1), "fork_id": id,
                "code": code.iter().find(|(_, applies)| *applies).map(|(code, _)| code),
                "choice": choice, "note": sent["answer"]["note"], "retracts": sent["retracts"],
                "answerer": asked["subject"], "authority": asked["authority"], "request_id": sent["request_id"],
            });
            store.receipts.push(format!("answer-{}", self.0.len()));
            self.0.push(answer.clone());
            answer
        });
        json!({"Answered": {"answer": answer, "counted_answer_id": self.counted(id)}})
    }
}
