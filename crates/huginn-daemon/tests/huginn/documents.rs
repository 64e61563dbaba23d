//! Formats, wire forms, and tolerance of what is unknown.

use forkdesk_huginn::format::{is_label, is_slug, is_title};
use forkdesk_huginn::{Document, Outcome, Ref, Refusal, Status, msgpack};
use serde_json::{from_value, json};

#[test]
fn formats_count_bytes_and_refuse_controls() {
    let check = |valid: fn(&str) -> bool, good: &[&str], bad: &[&str]| {
        good.iter().for_each(|text| assert!(valid(text), "{text:?}"));
        bad.iter().for_each(|text| assert!(!valid(text), "{text:?}"));
    };
    check(is_label, &["A_b-9", &"a".repeat(64)], &["", "a.b", "é", &"a".repeat(65)]);
    check(is_slug, &["a", "a.b-c"], &["", "a.", "a..b", &["a"; 33].join(".")]);
    check(
        is_title,
        &["字?", &"é".repeat(100)],
        &["", "?!", "a\n", "a\u{2028}", "a\u{202e}", "a\u{2066}", &"é".repeat(101)],
    );
}

#[test]
fn documents_keep_their_form_order_and_ids() {
    let by = json!({"kind": "Ruling", "id": "d:ruling:r"});
    let cases = [
        (
            "d:question:q",
            json!({"campaign": "d", "label": "q", "title": "T", "question": "Q",
            "options": [{"label": "a", "text": "A"}],
            "recommended": "a", "depends": ["x"], "raised_in": null, "asked_on": "2026-01-01"}),
        ),
        (
            "d:ruling:r",
            json!({"campaign": "d", "label": "r", "title": "T", "answers": null, "choice": null, "ruling": "R",
            "operator_quote": null, "ruled_on": "2026-01-01",
            "precedents": [{"repo": "a/b", "commit": "c", "kind": "Ruling", "id": "i", "payload_sha256": "s"}],
            "authority": "Mind"}),
        ),
        (
            "d:resolution:question.q.n2",
            json!({"subject": {"kind": "Question", "id": "d:question:q"}, "sequence": 2,
            "outcome": {"Answered": {"by": by}}, "rationale": "", "resolved_on": "2026-01-01"}),
        ),
        (
            "d:follow_up:f",
            json!({"campaign": "d", "label": "f", "source": by, "repo": "a/b",
            "locations": [{"path": "p", "line": 1, "end_line": null}], "item": "", "why_it_can_wait": "", "owner": ""}),
        ),
        (
            "d:campaign:self",
            json!({"slug": "d", "title": "T", "repos": ["a/b"], "working_branch": "main",
            "target_doc": {"path": "p", "start_line": 1, "end_line": 2, "commit": "abcdef0"}}),
        ),
    ];
    for (id, value) in cases {
        let wire = json!({"kind": id.split(':').nth(1), "value": value});
        let document: Document = from_value(wire.clone()).unwrap();
        assert_eq!(document.id().as_deref(), Some(id));
        assert_eq!(json!(document), wire);
        assert_eq!(msgpack::encode(&document), msgpack::encode(&wire));
        assert_eq!(rmp_serde::from_slice::<Document>(&msgpack::encode(&wire)).unwrap(), document);
    }
    assert_eq!(Ref::of("d:follow_up:f").kind, "FollowUp");
}

#[test]
fn unknown_variants_are_kept_by_name() {
    let wire = json!({"kind": "desk_answer", "value": {"x": 1}});
    let document: Document = from_value(wire.clone()).unwrap();
    assert_eq!((document.kind(), document.id(), json!(document)), ("desk_answer", None, wire));
    assert_eq!(from_value::<Outcome>(json!("Slept")).unwrap().name(), "Slept");
    assert_eq!(from_value::<Status>(json!({"Asleep": {}})).unwrap(), Status::Other(json!({"Asleep": {}})));
    assert_eq!(from_value::<Refusal>(json!({"RunBusy": {"run": 1}})).unwrap().to_string(), "RunBusy");
    assert_eq!(from_value::<Refusal>(json!("MissingIdentity")).unwrap(), Refusal::MissingIdentity);
}

#[test]
fn a_refusal_names_its_subject_by_id_or_by_reference() {
    for subject in [json!("d:question:q"), json!(Ref::of("d:question:q"))] {
        let refusal: Refusal = from_value(json!({"AlreadyResolved": {"subject": subject, "new": 1}})).unwrap();
        assert_eq!(refusal.to_string(), "d:question:q was already resolved");
    }
}

#[test]
fn decoding_is_bounded_in_depth_and_size() {
    let nested = |depth| [vec![0x91; depth], vec![0xc0]].concat();
    assert!(msgpack::decode(&nested(msgpack::MAX_DEPTH)).is_ok());
    assert!(msgpack::decode(&nested(1_000_000)).unwrap_err().to_string().contains("too deeply"));
    let nils = [b"\xdd\x00\x20\x00\x00".to_vec(), vec![0xc0; 2 << 20]].concat();
    assert!(msgpack::decode(&nils).unwrap_err().to_string().contains("too much"));
    for marker in [0xc6, 0xc9, 0xdb, 0xdd, 0xdf] {
        assert!(msgpack::decode(&[marker, 0xff, 0xff, 0xff, 0xff, 0]).is_err());
    }
    // A bin, an extension and an integer key, none of which JSON has.
    assert_eq!(msgpack::decode(b"\x93\xc4\x01A\xd4\x05\x00\x81\x01\x02").unwrap(), json!(["QQ==", null, {}]));
}
