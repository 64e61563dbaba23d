//! CultNet's messages, and the Huginn requests that travel in them.

use crate::msgpack::{decode, encode, typed};
use crate::{Document, Error, Provenance, Ref, Selection};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const OPERATION_REQUEST: &str = "cultnet.operation_request.v0";
pub const OPERATION_RESPONSE: &str = "cultnet.operation_response.v0";
pub const ERROR: &str = "cultnet.error.v0";
pub const CHUNK_REQUEST: &str = "cultmesh.content_chunk_request.v1";
pub const CHUNK_RESPONSE: &str = "cultmesh.content_chunk_response.v1";
pub const SERVICE: &str = "huginn.mind";
pub const ENCODING: &str = "messagepack-base64";
pub const MIND_REQUEST: &str = "huginn.mind_request.v1";
pub const MIND_RESPONSE: &str = "huginn.mind_response.v1";
pub const DESK_SERVICE: &str = "huginn.desk";
pub const DESK_REQUEST: &str = "huginn.desk_request.v1";
pub const DESK_RESPONSE: &str = "huginn.desk_response.v1";
pub const FAILURE: &str = "gamecult.cultnet.operation_failure.v1";

/// The desk never searches a mind by meaning, so a query's `semantic` is always null.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Whoami,
    Query { instance: String, selection: Selection, semantic: () },
    View { instance: String, id: Ref },
    Admit { instance: String, provenance: Provenance, documents: Vec<Document> },
    PersonaGet { instance: String },
}

impl Request {
    pub fn operation(&self) -> &'static str {
        match self {
            Self::Whoami => "whoami",
            Self::Query { .. } => "query",
            Self::View { .. } => "view",
            Self::Admit { .. } => "admit",
            Self::PersonaGet { .. } => "persona_get",
        }
    }
}

/// An operation's request or response. The fields are sorted, as Huginn writes them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics: Option<Vec<String>>,
    pub message_id: String,
    pub operation: String,
    pub payload: String,
    pub payload_encoding: String,
    pub payload_schema: String,
    pub schema_version: String,
    pub service_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_runtime_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

impl Envelope {
    pub fn request(message_id: &str, request: &Request) -> Self {
        Self::carrying(message_id, request.operation(), request)
    }

    pub(crate) fn carrying(message_id: &str, operation: &str, request: &impl Serialize) -> Self {
        Self {
            diagnostics: None,
            message_id: message_id.into(),
            operation: operation.into(),
            payload: BASE64_STANDARD.encode(encode(request)),
            payload_encoding: ENCODING.into(),
            payload_schema: MIND_REQUEST.into(),
            schema_version: OPERATION_REQUEST.into(),
            service_id: SERVICE.into(),
            source_runtime_id: None,
            status: None,
        }
    }

    /// The payload of the response to `request`. `status` says too little to be of use, so it is not read.
    pub fn open(self, request: &Envelope) -> Result<Vec<u8>, Error> {
        if self.message_id != request.message_id || self.operation != request.operation {
            return Err(Error::garbled("it answers another request"));
        }
        if self.payload_encoding != ENCODING {
            return Err(Error::garbled("its payload has an unknown encoding"));
        }
        let payload = BASE64_STANDARD.decode(&self.payload).map_err(Error::garbled)?;
        match self.payload_schema.as_str() {
            MIND_RESPONSE if request.service_id == SERVICE => Ok(payload),
            DESK_RESPONSE if request.service_id == DESK_SERVICE => Ok(payload),
            FAILURE => {
                let failure = decode(&payload)?;
                Err(failed(&failure["code"], &failure["message"]))
            }
            _ => Err(Error::garbled("its payload has an unknown schema")),
        }
    }
}

/// Reads a reply that should be of the type `schema_version`.
pub fn read<T: serde::de::DeserializeOwned>(bytes: &[u8], schema_version: &str) -> Result<T, Error> {
    let message = decode(bytes)?;
    match message["schemaVersion"].as_str() {
        Some(ERROR) => Err(failed(&message["code"], &message["error"])),
        Some(version) if version == schema_version => typed(message),
        _ => Err(Error::garbled(format_args!("it is not a {schema_version}"))),
    }
}

fn failed(code: &serde_json::Value, message: &serde_json::Value) -> Error {
    let [code, message] = [code, message].map(|text| crate::error::excerpt(text.as_str().unwrap_or("error")));
    Error::Failed { code, message }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChunkRequest {
    pub schema_version: String,
    pub message_id: String,
    pub chunk_hash: String,
    pub record_key: String,
    pub expected_size_bytes: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ChunkResponse {
    pub schema_version: String,
    pub message_id: String,
    pub found: bool,
    pub chunk_hash: String,
    pub size_bytes: u64,
    #[serde(serialize_with = "write_bin", deserialize_with = "read_bin")]
    pub payload: Vec<u8>,
    pub error: Option<String>,
}

fn write_bin<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(bytes)
}

/// By now [`decode`] has turned the `bin` into base64.
fn read_bin<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(Option::<String>::deserialize(from)?.unwrap_or_default()).map_err(serde::de::Error::custom)
}
