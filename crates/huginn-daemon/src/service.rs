//! Answers one message.

use crate::store::{Store, now};
use crate::{admission, formats, query};
use base64::prelude::{BASE64_STANDARD, Engine};
use forkdesk_huginn::Refusal;
use forkdesk_huginn::deferred::{MAX_BODY_BYTES, sha256};
use forkdesk_huginn::msgpack::{decode, encode, typed};
use forkdesk_huginn::wire::{self, ChunkRequest, ChunkResponse, Envelope, Request};
use serde_json::{Value, json};
use std::collections::VecDeque;

const DIRECT_BYTES: usize = 1_228_800;
const CHUNK_BYTES: usize = 256 << 10;
const KEPT_CHUNKS: usize = 256;

pub struct Service {
    pub store: Store,
    /// The persona, and the time at which it was stored.
    pub persona: Option<(Value, String)>,
    pub deferred_replies: usize,
    pub lose_admit_reply: bool,
    /// Cursors from an earlier run are invalid.
    run: u64,
    chunks: VecDeque<(String, Vec<u8>)>,
}

impl Service {
    pub fn new(instance: &str) -> Self {
        let store = Store::new(instance);
        Self { store, persona: None, deferred_replies: 0, lose_admit_reply: false, run: 0, chunks: VecDeque::new() }
    }

    pub fn restart(&mut self) {
        self.run += 1;
        self.chunks.clear();
    }

    /// Returns `None` where Huginn would not answer at all.
    pub fn answer(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let message = decode(message).ok()?;
        match message["schemaVersion"].as_str()? {
            wire::OPERATION_REQUEST => self.operation(&typed(message).ok()?),
            wire::CHUNK_REQUEST => Some(encode(&self.chunk(typed(message).ok()?))),
            _ => None,
        }
    }

    fn operation(&mut self, envelope: &Envelope) -> Option<Vec<u8>> {
        let named = [&envelope.message_id, &envelope.operation, &envelope.service_id, &envelope.payload_schema];
        if envelope.payload_encoding != wire::ENCODING || named.iter().any(|text| text.trim().is_empty()) {
            return None;
        }
        if named.iter().any(|text| text.len() > 256) {
            return Some(encode(&json!({"schemaVersion": wire::ERROR, "error": "a field is over 256 bytes"})));
        }
        let request = match read(envelope) {
            Ok(request) => request,
            Err(code) => {
                return Some(self.reply(envelope, &json!({"code": code, "message": "the request is invalid"})));
            }
        };
        let payload = self.serve(&request).unwrap_or_else(|refusal| match request {
            Request::Admit { .. } => json!({"Admit": {"Refused": refusal}}),
            _ => json!({"Refused": refusal}),
        });
        if matches!(request, Request::Admit { .. }) && std::mem::take(&mut self.lose_admit_reply) {
            return None;
        }
        let direct = self.reply(envelope, &payload);
        if direct.len() <= DIRECT_BYTES {
            return Some(direct);
        }
        let deferred = self.defer(&encode(&payload));
        Some(self.reply(envelope, &deferred))
    }

    fn serve(&mut self, request: &Request) -> Result<Value, Refusal> {
        let store = &mut self.store;
        Ok(match request {
            Request::Query { instance, .. }
            | Request::View { instance, .. }
            | Request::Admit { instance, .. }
            | Request::PersonaGet { instance }
                if *instance != store.instance =>
            {
                return Err(Refusal::ForeignInstance { declared: instance.clone(), mind: store.instance.clone() });
            }
            Request::Whoami => json!({"Whoami": {
                "instance": store.instance,
                "schema_epoch": "epiphany.pipeline.epoch.v2",
                "documents": store.entries.len(),
                "receipts": store.ordinal(),
                "index": "Current",
                "persona": self.persona.as_ref().map_or(json!("Absent"), |(_, at)| {
                    json!({"Stored": {"updated_at": at}})
                }),
            }}),
            Request::Query { selection, .. } => {
                json!({"Query": query::page(store, self.run, selection)?})
            }
            Request::View { id, .. } => {
                formats::reference("id", id)?;
                json!({"View": store.view(&id.id)})
            }
            Request::Admit { provenance, documents, .. } => match admission::admit(store, provenance, documents)? {
                admission::Receipt { id, writes } if writes.is_empty() => {
                    json!({"Admit": {"AlreadyAdmitted": {"receipt_id": id}}})
                }
                admission::Receipt { id, writes } => {
                    json!({"Admit": {"Committed": {"receipt_id": id, "committed_at": now(), "writes": writes}}})
                }
            },
            Request::PersonaGet { .. } => json!({"Persona": self.persona.as_ref().map(|(value, at)| {
                let receipt_id = format!("mind-commit-{}", sha256(&encode(value)));
                json!({"value": value, "updated_at": at, "receipt_id": receipt_id})
            })}),
        })
    }

    fn reply(&self, request: &Envelope, payload: &Value) -> Vec<u8> {
        let failure = payload["code"].as_str();
        let rejected = failure.is_some() || payload.get("Refused").or(payload["Admit"].get("Refused")).is_some();
        encode(&Envelope {
            diagnostics: failure.map(|code| vec![code.into()]),
            payload: BASE64_STANDARD.encode(encode(payload)),
            payload_schema: if failure.is_some() { wire::FAILURE } else { wire::MIND_RESPONSE }.into(),
            schema_version: wire::OPERATION_RESPONSE.into(),
            source_runtime_id: Some(format!("huginn-{}", self.store.instance)),
            status: Some(if rejected { "rejected" } else { "accepted" }.into()),
            ..request.clone()
        })
    }

    fn defer(&mut self, body: &[u8]) -> Value {
        if body.len() as u64 > MAX_BODY_BYTES {
            return json!({"Refused": Refusal::ResponseTooLarge { bytes: body.len() as u64, limit: MAX_BODY_BYTES }});
        }
        let mut entries = Vec::new();
        for (index, chunk) in body.chunks(CHUNK_BYTES).enumerate() {
            let hash = sha256(chunk);
            entries.push(json!([hash, index * CHUNK_BYTES, chunk.len(), format!("mesh:cdn:chunk:{hash}")]));
            self.chunks.push_front((hash, chunk.into()));
        }
        self.chunks.truncate(KEPT_CHUNKS);
        self.deferred_replies += 1;
        let mime = "application/vnd.gamecult.huginn.mind-response+msgpack";
        let manifest =
            json!(["huginn.mind_response", "package", "", sha256(body), body.len(), mime, now(), entries, [], {}]);
        json!({"Deferred": {"manifest": manifest}})
    }

    fn chunk(&self, request: ChunkRequest) -> ChunkResponse {
        let found = self.chunks.iter().find(|(hash, _)| *hash == request.chunk_hash);
        let payload = found.map(|(_, bytes)| bytes.clone()).unwrap_or_default();
        ChunkResponse {
            schema_version: wire::CHUNK_RESPONSE.into(),
            message_id: request.message_id,
            found: found.is_some(),
            chunk_hash: request.chunk_hash,
            size_bytes: payload.len() as u64,
            payload,
            error: Some(if found.is_some() { "" } else { "the chunk is not available" }.into()),
        }
    }
}

/// The request in an envelope, or the code of the failure.
fn read(envelope: &Envelope) -> Result<Request, &'static str> {
    if envelope.service_id != wire::SERVICE {
        return Err("wrong-service");
    }
    if envelope.payload_schema != wire::MIND_REQUEST {
        return Err("wrong-payload-schema");
    }
    let payload = BASE64_STANDARD.decode(&envelope.payload).map_err(|_| "payload-not-base64")?;
    let request = decode(&payload).and_then(typed).ok().filter(formats::is_shaped).ok_or("payload-not-a-request")?;
    if request.operation() == envelope.operation { Ok(request) } else { Err("operation-mismatch") }
}
