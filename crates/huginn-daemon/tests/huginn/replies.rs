//! Replies that the test daemon never gives.

use base64::prelude::{BASE64_STANDARD, Engine};
use forkdesk_huginn::{Error, Ref, Selection, View};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixtures::*;
use crate::peer::scripted;

fn pack(value: &Value) -> Vec<u8> {
    rmp_serde::to_vec(value).unwrap()
}

fn envelope(operation: &str, schema: &str, payload: Value) -> Vec<u8> {
    pack(&json!({
        "schemaVersion": "cultnet.operation_response.v0", "messageId": "m-1", "serviceId": "huginn.mind",
        "operation": operation, "status": "accepted", "payloadSchema": schema, "payloadEncoding": "messagepack-base64",
        "payload": BASE64_STANDARD.encode(pack(&payload)), "new": [],
    }))
}

pub fn response(operation: &str, payload: Value) -> Vec<u8> {
    envelope(operation, "huginn.mind_response.v1", payload)
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn manifest(hash: &str, size: usize, chunks: Value) -> Vec<u8> {
    response("view", json!({"Deferred": {"manifest": ["a", "package", "", hash, size, "", "", chunks, [], {}]}}))
}

fn chunk(id: &str, found: bool, bytes: &[u8]) -> Vec<u8> {
    let mut map =
        pack(&json!({"schemaVersion": "cultmesh.content_chunk_response.v1", "messageId": id, "found": found}));
    map[0] += 1;
    [&map, &b"\xa7payload\xc4"[..], &[bytes.len() as u8], bytes].concat()
}

fn page(items: Value, next: Option<&str>) -> Vec<u8> {
    response("query", json!({"Query": {"matched": 1, "as_of": 1, "next": next, "items": {"Documents": items}}}))
}

fn item(document: Value) -> Value {
    let admission = json!({"receipt_id": "r", "admitted_at": "t", "provenance": desk(), "ordinal": 1});
    let id = Ref::of("demo:question:q");
    json!({"id": id, "document": document, "admission": admission, "status": "InForce", "new": 1})
}

fn view(replies: &[Vec<u8>]) -> (Result<Option<View>, Error>, Vec<Vec<u8>>) {
    scripted(async |mind| mind.view(&Ref::of("demo:question:q")).await, |peer| peer.serve(replies))
}

#[test]
fn requests_have_the_documented_shapes() {
    let (_, requests) = scripted(
        async |mind| {
            mind.query(&Selection::of(&["question"]).in_force()).await.unwrap_err();
            mind.view(&Ref::of("demo:question:q")).await.unwrap_err();
            mind.admit(&desk(), &[]).await.unwrap_err();
            mind.persona().await.unwrap_err();
        },
        |peer| peer.serve(&vec![vec![0xc0]; 4]),
    );
    let selection = json!({"schemas": ["epiphany.pipeline.question.v2"], "projection": "document", "descending": false,
        "fields": [{"index": "in_force", "op": "any_of", "values": ["true"]}], "limit": 200});
    let provenance = json!({"faculty": "Operator", "agent": "forkdesk", "session": "desk-1", "tool": "forkdesk"});
    let expected = [
        ("query", json!({"Query": {"instance": "eureka", "selection": selection, "semantic": null}})),
        ("view", json!({"View": {"instance": "eureka", "id": {"kind": "Question", "id": "demo:question:q"}}})),
        ("admit", json!({"Admit": {"instance": "eureka", "provenance": provenance, "documents": []}})),
        ("persona_get", json!({"PersonaGet": {"instance": "eureka"}})),
    ];
    for (request, (operation, payload)) in requests.iter().zip(expected) {
        let request: Value = rmp_serde::from_slice(request).unwrap();
        assert_eq!(request["operation"], operation);
        let sent = BASE64_STANDARD.decode(request["payload"].as_str().unwrap()).unwrap();
        assert_eq!(rmp_serde::from_slice::<Value>(&sent).unwrap(), payload);
    }
}

#[test]
fn each_way_of_failing_is_final_or_passing() {
    let failure = json!({"code": "wrong-service", "message": "no"});
    let cases = [
        (response("admit", json!({"Admit": {"Conflict": {"identities": []}}})), "another writer", true),
        (response("admit", json!({"Admit": {"Refused": {"Unavailable": {"detail": "disk"}}}})), "disk", true),
        (response("admit", json!({"Admit": "Queued"})), "Queued is unknown", true),
        (response("admit", json!({"Refused": {"NeedsDeskAnswer": {}}})), "NeedsDeskAnswer", false),
        (response("view", json!({"View": null})), "another request", true),
        (envelope("admit", "gamecult.cultnet.operation_failure.v1", failure), "wrong-service", false),
        (pack(&json!({"schemaVersion": "cultnet.error.v0", "error": "not served", "code": null})), "not served", false),
        (vec![0xc1], "garbled", true),
    ];
    for (reply, words, passing) in cases {
        let error = scripted(async |mind| mind.admit(&desk(), &[]).await, |peer| peer.serve(&[reply])).0.unwrap_err();
        assert!(error.to_string().contains(words) && error.is_passing() == passing, "{error}");
    }
}

#[test]
fn one_bad_item_does_not_spoil_its_page() {
    let sound = question("q", |_| {});
    let items = json!([7, item(json!({"kind": "question", "value": {"label": 1}})), item(json!(sound))]);
    let (page, _) =
        scripted(async |mind| mind.query(&Selection::of(&[])).await, |peer| peer.serve(&[page(items, None)]));
    let page = page.unwrap();
    assert_eq!((page.views.len(), page.views[0].document.id(), &page.views[1].document), (2, None, &sound));
}

#[test]
fn paging_starts_over_on_a_forgotten_cursor_and_stops_on_a_stuck_one() {
    let all = |replies: &[Vec<u8>]| {
        scripted(async |mind| mind.query_all(&Selection::of(&[])).await, |peer| peer.serve(replies)).0
    };
    let one = |next| page(json!([item(json!(question("q", |_| {})))]), next);
    let forgotten = response("query", json!({"Refused": {"CursorInvalid": {"message": ""}}}));
    assert_eq!(all(&[one(Some("a")), forgotten.clone(), one(Some("b")), one(None)]).unwrap().len(), 2);
    assert!(all(&vec![forgotten; 3]).unwrap_err().is_passing());
    assert!(matches!(all(&[one(Some("a")), one(Some("a"))]), Err(Error::Garbled(_))));
}

#[test]
fn a_deferred_body_is_fetched_in_order_and_again_when_evicted() {
    let body = pack(&json!({"View": null}));
    let (head, tail) = body.split_at(3);
    let chunks = json!([[format!("sha256:{}", hash(tail).to_uppercase()), 3, 4, "", "3"], [hash(head), 0, 3, ""]]);
    let manifest = manifest(&hash(&body), 7, chunks);
    let (result, requests) = view(&[
        manifest.clone(),
        chunk("c-1", false, b""),
        manifest,
        chunk("c-1", true, head),
        chunk("c-2", true, tail),
    ]);
    assert_eq!(result.unwrap(), None);
    let last = json!({"schemaVersion": "cultmesh.content_chunk_request.v1", "messageId": "c-2", "chunkHash": hash(tail),
        "recordKey": format!("mesh:cdn:chunk:{}", hash(tail)), "expectedSizeBytes": 4});
    assert_eq!(requests[4], pack(&last));
}

#[test]
fn a_deferred_body_must_pass_every_check() {
    let whole = |body: &[u8]| manifest(&hash(body), body.len(), json!([[hash(body), 0, body.len(), ""]]));
    let (h, again) = (hash(b"abc"), pack(&json!({"Deferred": {}})));
    let cases = [
        (vec![manifest(&h, 65 << 20, json!([[h, 0, 65 << 20, ""]]))], "too large"),
        (vec![manifest(&h, 3, json!([[h, 1, 3, ""]]))], "do not cover"),
        (vec![manifest(&h, 3, json!([[h, 0, 0, ""], [h, 0, 3, ""]]))], "do not cover"),
        (vec![manifest(&h, 3, json!([[h, 0, 4, ""], [h, 4, u64::MAX, ""]]))], "do not cover"),
        (vec![manifest(&h, 3, json!([7]))], "malformed"),
        (vec![whole(b"abc"), chunk("c-9", true, b"abc")], "another request"),
        (vec![whole(b"abc"), chunk("c-1", true, b"abd")], "size and hash"),
        (vec![manifest(&h, 2, json!([[h, 0, 2, ""]])), chunk("c-1", true, b"abc")], "size and hash"),
        (vec![manifest(&hash(b""), 3, json!([[h, 0, 3, ""]])), chunk("c-1", true, b"abc")], "body does not match"),
        (vec![whole(&again), chunk("c-1", true, &again)], "it is Deferred"),
    ];
    for (replies, words) in cases {
        let error = view(&replies).0.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
