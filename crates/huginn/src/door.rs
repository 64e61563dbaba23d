//! `huginn.desk`: the Unix socket on which a newer daemon takes its operator's answers.
//!
//! Each connection carries one request and one reply, and each of those follows its length in four bytes.

use crate::msgpack::{decode, encode, typed};
use crate::wire::{self, Envelope};
use crate::{Error, Question};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use std::time::Duration;
use unicode_normalization::UnicodeNormalization;

const TIMEOUT: Duration = Duration::from_secs(10);
#[cfg(unix)]
const FRAME_BYTES: usize = 65_536;
const PAGE: u8 = 50;
/// A mind with more pages of open questions than this is not believed.
const MOST_PAGES: usize = 2000;

pub struct Door {
    pub instance: String,
    pub socket: PathBuf,
}

/// An answer as the mind has stored it.
#[derive(Debug, Clone, Deserialize)]
pub struct Stored {
    pub answer_id: String,
    /// Why it does not count, if the mind refused it.
    pub code: Option<String>,
    pub choice: Option<String>,
    pub note: Option<String>,
    pub answerer: Option<String>,
    pub request_id: String,
}

/// The answers to one question.
#[derive(Debug, Clone, Deserialize)]
pub struct Record {
    pub fork_id: String,
    counted_answer_id: Option<String>,
    answers: Vec<Stored>,
}

pub enum Said<'a> {
    Answer {
        choice: Option<&'a str>,
        note: Option<&'a str>,
    },
    /// Takes back the answer with this id.
    Retraction(&'a str),
}

pub struct Answer<'a> {
    /// Who answers.
    pub subject: &'a str,
    pub question: &'a str,
    pub options_hash: &'a str,
    pub said: Said<'a>,
    /// RFC 3339, in UTC.
    pub at: &'a str,
    /// From [`request_id`]. Sent again with the same id, an answer is stored once.
    pub request_id: &'a str,
}

impl Record {
    pub fn counted(&self) -> Option<&Stored> {
        self.answers.iter().find(|answer| Some(&answer.answer_id) == self.counted_answer_id.as_ref())
    }
}

fn hex_sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A UUID that is the same whenever `seed` is.
pub fn request_id(seed: &str) -> String {
    let hex = hex_sha256(seed);
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..32])
}

/// Binds an answer to the words of its question. The fields are written in the order that RFC 8785 sorts them.
pub fn options_hash(question: &Question) -> String {
    let nfc = |text: &String| Value::from(String::from_iter(text.nfc()));
    let options = question.options.iter().map(|option| json!({"id": nfc(&option.label), "text": nfc(&option.text)}));
    let shown = json!({
        "context": nfc(&question.question),
        "depends": Vec::from_iter(question.depends.iter().map(nfc)),
        "options": Vec::from_iter(options),
        "recommendation": nfc(&question.recommended),
        "title": nfc(&question.title),
    });
    hex_sha256(&shown.to_string())
}

impl Door {
    /// The outer error is the mind's or the link's. The inner one says why the answer does not count.
    pub async fn answer(&self, answer: &Answer<'_>) -> Result<Result<String, String>, Error> {
        let (words, retracts) = match answer.said {
            Said::Answer { choice, note } => (Some(json!({"choice": choice, "note": note})), None),
            Said::Retraction(id) => (None, Some(id)),
        };
        let request = json!({
            "schemaVersion": "gamecult.fork.answer_request.v0", "fork_id": answer.question,
            "options_hash": answer.options_hash, "answer": words, "retracted": retracts.is_some(), "retracts": retracts,
            "answered_at": answer.at, "request_id": answer.request_id,
        });
        let mut reply =
            self.call("Answer", answer.subject, json!({"authority": "Operator", "request": request})).await?;
        if let Some(code) = reply["NotStored"]["code"].as_str() {
            return Ok(Err(crate::error::excerpt(code)));
        }
        let stored: Stored = typed(take(&mut reply, "/Answered/answer"))?;
        let counts = retracts.is_some() || reply["Answered"]["counted_answer_id"] == stored.answer_id;
        Ok(match stored.code {
            Some(code) => Err(crate::error::excerpt(&code)),
            None if counts => Ok(stored.answer_id),
            None => Err("another answer came first".into()),
        })
    }

    /// `None` for a question that the door does not serve, such as one with an empty option.
    pub async fn record(&self, subject: &str, question: &str) -> Result<Option<Record>, Error> {
        let mut reply = self.call("Fork", subject, json!({"fork_id": question})).await?;
        reply["NotStored"].is_null().then(|| typed(take(&mut reply, "/Fork/entry/record"))).transpose()
    }

    /// The records of all the open questions.
    pub async fn open_records(&self, subject: &str) -> Result<Vec<Record>, Error> {
        let (mut records, mut cursor) = (Vec::new(), Value::Null);
        for _ in 0..MOST_PAGES {
            let mut reply =
                self.call("Forks", subject, json!({"status": "open", "cursor": cursor, "limit": PAGE})).await?;
            if reply["NotStored"]["code"] == "fork_too_large" {
                // Only the message says where to go on from.
                let onward = reply["NotStored"]["error"].as_str().and_then(|error| error.rsplit_once("with cursor "));
                cursor = onward.map(|(_, next)| next).into();
            } else {
                for mut entry in typed::<Vec<Value>>(take(&mut reply, "/Forks/list/forks"))? {
                    records.push(typed(take(&mut entry, "/record"))?);
                }
                cursor = take(&mut reply, "/Forks/list/next_cursor");
            }
            if cursor.is_null() {
                return Ok(records);
            }
        }
        Err(Error::TooLarge("the list of open questions"))
    }

    /// The desk has checked that `subject` may rule, so it names them as the only decider.
    async fn call(&self, variant: &str, subject: &str, mut fields: Value) -> Result<Value, Error> {
        (fields["mind"], fields["subject"], fields["deciders"]) =
            (json!(self.instance), json!(subject), json!([subject]));
        let request = Envelope {
            service_id: wire::DESK_SERVICE.into(),
            payload_schema: wire::DESK_REQUEST.into(),
            ..Envelope::carrying("m-1", &variant.to_lowercase(), &json!({variant: fields}))
        };
        let frame =
            tokio::time::timeout(TIMEOUT, self.exchange(encode(&request))).await.map_err(|_| Error::Timeout)??;
        let mut reply = decode(&wire::read::<Envelope>(&frame, wire::OPERATION_RESPONSE)?.open(&request)?)?;
        match reply.get_mut("Refused") {
            Some(refusal) => Err(Error::Refused(typed(refusal.take())?)),
            None => Ok(reply),
        }
    }

    #[cfg(unix)]
    async fn exchange(&self, request: Vec<u8>) -> Result<Vec<u8>, Error> {
        use tokio::io::{AsyncReadExt, AsyncWriteExt};
        let length = u32::try_from(request.len()).ok().filter(|_| request.len() <= FRAME_BYTES);
        let length = length.ok_or(Error::TooLarge("the answer"))?;
        let named = |error: std::io::Error| std::io::Error::other(format!("{}: {error}", self.socket.display()));
        let mut stream = tokio::net::UnixStream::connect(&self.socket).await.map_err(named)?;
        let sent = stream.write_all(&[&length.to_be_bytes()[..], &request].concat()).await;
        // This is all that a daemon tells a user whom it does not expect.
        let closed =
            |_| Error::Disconnected("its socket closed with no reply; check that it expects the desk's user id".into());
        let length = sent.and(stream.read_u32().await).map_err(closed)? as usize;
        if length > FRAME_BYTES {
            return Err(Error::garbled("it is longer than a frame"));
        }
        let mut reply = vec![0; length];
        stream.read_exact(&mut reply).await?;
        Ok(reply)
    }

    #[cfg(not(unix))]
    async fn exchange(&self, _: Vec<u8>) -> Result<Vec<u8>, Error> {
        Err(std::io::Error::other("this system has no Unix sockets").into())
    }
}

fn take(reply: &mut Value, pointer: &str) -> Value {
    reply.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}
