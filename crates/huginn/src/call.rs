//! One request and its whole reply, on a connection of their own.

use crate::Error;
use crate::deferred::{Manifest, sha256};
use crate::msgpack::{decode_and_weigh, encode, typed, variant_name};
use crate::rudp::Connection;
use crate::wire::{self, ChunkRequest, ChunkResponse, Envelope, Request};
use serde_json::Value;
use std::time::Duration;

pub struct Reply {
    pub payload: Value,
    /// Roughly the memory that the payload takes.
    pub weight: usize,
}

impl Reply {
    /// Returns what the reply holds under `variant`. A refusal, or any other variant, is an error.
    pub fn body(mut self, variant: &str) -> Result<Value, Error> {
        if let Some(refusal) = self.payload.get_mut("Refused") {
            return Err(Error::Refused(typed(refusal.take())?));
        }
        let body = self.payload.get_mut(variant).map(Value::take);
        body.ok_or_else(|| Error::garbled(format_args!("it is {}, not {variant}", variant_name(&self.payload))))
    }
}

pub async fn call(address: &str, timeout: Duration, request: &Request) -> Result<Reply, Error> {
    let mut connection = Connection::open(address, timeout).await?;
    let request = Envelope::request("m-1", request);
    let response: Envelope = wire::read(&connection.exchange(&encode(&request)).await?, wire::OPERATION_RESPONSE)?;
    let (payload, weight) = decode_and_weigh(&response.open(&request)?)?;
    let Some(deferred) = payload.get("Deferred") else { return Ok(Reply { payload, weight }) };
    let manifest = Manifest::read(&deferred["manifest"])?;
    drop(payload);
    // A second `Deferred` is not followed: it fails as any unexpected variant does.
    let (payload, weight) = decode_and_weigh(&fetch(&mut connection, manifest).await?)?;
    Ok(Reply { payload, weight })
}

async fn fetch(connection: &mut Connection, manifest: Manifest) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    for (chunk, number) in manifest.chunks.into_iter().zip(1..) {
        let request = ChunkRequest {
            schema_version: wire::CHUNK_REQUEST.into(),
            message_id: format!("c-{number}"),
            record_key: format!("mesh:cdn:chunk:{}", chunk.hash),
            chunk_hash: chunk.hash,
            expected_size_bytes: chunk.size,
        };
        let response: ChunkResponse = wire::read(&connection.exchange(&encode(&request)).await?, wire::CHUNK_RESPONSE)?;
        if response.message_id != request.message_id {
            return Err(Error::garbled("a chunk answers another request"));
        }
        if !response.found {
            return Err(Error::Evicted);
        }
        if response.payload.len() as u64 != chunk.size || sha256(&response.payload) != request.chunk_hash {
            return Err(Error::garbled("a chunk does not match its size and hash"));
        }
        body.extend(response.payload);
    }
    if sha256(&body) != manifest.hash {
        return Err(Error::garbled("the body does not match its hash"));
    }
    Ok(body)
}
