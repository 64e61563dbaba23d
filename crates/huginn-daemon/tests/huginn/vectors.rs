//! Upstream's bytes, which are not ours to ship. These run when `FORKDESK_HUGINN_VECTORS` names their file at build
//! time, and are reported as ignored otherwise.

use base64::prelude::{BASE64_STANDARD, Engine};
use forkdesk_huginn::msgpack::{decode, encode};
use forkdesk_huginn::rudp::{Inbox, Packet};
use forkdesk_huginn::wire::{self, ChunkRequest, ChunkResponse, Envelope, Request};
use forkdesk_huginn::{Document, Error, Ref, Refusal, Selection};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::fixtures::{desk, unhex};
use crate::peer::{number, scripted};

fn list(path: &str) -> Vec<Value> {
    let file = std::fs::read(std::env::var_os("FORKDESK_HUGINN_VECTORS").unwrap()).unwrap();
    let list = serde_json::from_slice::<Value>(&file).unwrap().pointer(path).unwrap().as_array().unwrap().clone();
    assert!(!list.is_empty());
    list
}

fn bytes(entry: &Value) -> Vec<u8> {
    unhex(entry["hex"].as_str().unwrap())
}

fn message(name: &str) -> Value {
    list("/mind_messages/entries").into_iter().find(|entry| entry["name"] == name).unwrap()
}

fn again<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> T {
    let value = from_value(decode(bytes).unwrap()).unwrap();
    assert_eq!(encode(&value), bytes);
    value
}

#[test]
#[cfg_attr(not(huginn_vectors), ignore = "needs FORKDESK_HUGINN_VECTORS")]
fn datagrams_decode_and_encode_again() {
    for group in ["rudp_reference_transcript", "rudp_july_capture", "rudp_whoami_call"] {
        for entry in list(&format!("/{group}/datagrams")) {
            let packet = Packet::decode(&bytes(&entry)).unwrap();
            assert_eq!(packet.encode(), bytes(&entry));
            let fields = json!({
                "type": format!("{:?}", packet.kind), "flags": packet.flags, "connection_id": 0x43554c54,
                "sequence": packet.sequence, "ack": packet.ack, "ack_mask": packet.ack_mask,
                "fragment_id": packet.fragment.id, "fragment_index": packet.fragment.index,
                "fragment_count": packet.fragment.count, "channel": packet.channel,
                "payload_hex": packet.payload.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            });
            assert_eq!(fields, entry["decoded"]);
        }
    }
    let mut inbox = Inbox::new(5001);
    let packets =
        list("/rudp_july_capture/datagrams").into_iter().rev().map(|entry| Packet::decode(&bytes(&entry)).unwrap());
    let joined: Vec<_> =
        packets.filter(|packet| packet.fragment.count > 0).flat_map(|packet| inbox.insert(packet).unwrap()).collect();
    assert_eq!(joined, [bytes(&message("whoami_response"))]);
}

#[test]
#[cfg_attr(not(huginn_vectors), ignore = "needs FORKDESK_HUGINN_VECTORS")]
fn messages_and_documents_decode_and_encode_again() {
    for entry in [list("/messages"), list("/mind_messages/entries")].concat() {
        let bytes = bytes(&entry);
        match entry["decoded"]["schemaVersion"].as_str().unwrap() {
            wire::CHUNK_REQUEST => drop(again::<ChunkRequest>(&bytes)),
            wire::CHUNK_RESPONSE => drop(again::<ChunkResponse>(&bytes)),
            wire::ERROR => assert_eq!(again::<Value>(&bytes), entry["decoded"]),
            _ => {
                let envelope: Envelope = again(&bytes);
                let payload = BASE64_STANDARD.decode(&envelope.payload).unwrap();
                assert_eq!(again::<Value>(&payload), entry["payload_decoded"]);
                if envelope.payload_schema == wire::MIND_REQUEST {
                    assert_eq!(Envelope::request(&envelope.message_id, &again::<Request>(&payload)), envelope);
                }
            }
        }
    }
    for entry in list("/stored_documents/entries") {
        // The stored form wraps the value in an array of one.
        let stored = bytes(&entry);
        let wire = [&b"\x82\xa4kind"[..], &encode(&entry["name"]), b"\xa5value", &stored[1..]].concat();
        assert_eq!(again::<Document>(&wire).id().as_deref(), entry["id"].as_str());
    }
}

#[test]
#[cfg_attr(not(huginn_vectors), ignore = "needs FORKDESK_HUGINN_VECTORS")]
fn the_client_reads_every_reply() {
    let names = [
        "query_response",
        "query_response_deferred",
        "deferred_chunk_response",
        "view_response_absent",
        "admit_response_committed",
        "admit_response_refused",
    ];
    let replies = names.map(|name| {
        // Every call here is the first on its connection.
        let mut reply = bytes(&message(name));
        if let Some(at) = reply.windows(3).position(|window| window == b"\xa3m-") {
            reply[at + 3] = b'1';
        }
        reply
    });
    let (_, requests) = scripted(
        async |mind| {
            let selection = Selection::of(&["question"]).in_force().limit(50);
            let page = mind.query(&selection).await.unwrap();
            assert_eq!(json!(page.views), message("query_response")["payload_decoded"]["Query"]["items"]["Documents"]);
            assert_eq!(mind.query(&selection).await.unwrap(), page);
            assert_eq!(mind.view(&Ref::of("demo:question:db-choice")).await.unwrap(), None);
            assert_eq!(mind.admit(&desk(), &[]).await.unwrap(), format!("mind-commit-{}", "1".repeat(64)));
            assert!(matches!(mind.admit(&desk(), &[]).await, Err(Error::Refused(Refusal::AlreadyResolved { .. }))));
        },
        |peer| peer.serve(&replies),
    );
    assert_eq!(decode(&requests[0]).unwrap()["payload"], message("query_open_questions_request")["decoded"]["payload"]);
    assert_eq!(requests[2], bytes(&message("deferred_chunk_request")));
}

#[test]
#[cfg_attr(not(huginn_vectors), ignore = "needs FORKDESK_HUGINN_VECTORS")]
fn the_client_makes_the_whole_call() {
    let (whoami, ()) = scripted(
        async |mind| mind.whoami().await,
        |peer| {
            let mut shift = None;
            for entry in list("/rudp_whoami_call/datagrams") {
                let sent = (entry["direction"] == "client_to_server").then(|| peer.receive());
                // The client draws its first sequence, where the vector has 1000.
                let shift = *shift.get_or_insert_with(|| number(sent.as_ref().unwrap(), 12).wrapping_sub(1_000));
                let (mut expected, at) = (bytes(&entry), if sent.is_some() { 12 } else { 16 });
                if let value @ 1.. = number(&expected, at) {
                    expected[at..at + 4].copy_from_slice(&value.wrapping_add(shift).to_be_bytes());
                }
                match sent {
                    Some(sent) => assert_eq!(sent, expected),
                    None => peer.send(&expected),
                }
            }
        },
    );
    assert_eq!(json!(whoami.unwrap()), message("whoami_response")["payload_decoded"]["Whoami"]);
}
