//! The client against the test daemon.

use std::time::Duration;

use forkdesk_huginn::{Choice, Error, Mind, Persona, Question, Ref, Refusal, Selection, Status};
use serde_json::json;

use crate::fixtures::*;

fn fill(question: &mut Question) {
    question.question = "q".repeat(4_000);
    question.options = ('a'..='h').map(|label| Choice { label: label.into(), text: "o".repeat(1_000) }).collect();
    question.depends = vec!["d".repeat(1_000); 8];
}

#[tokio::test]
async fn five_hundred_questions_cross_a_bad_network() {
    let (daemon, mind) = start(0.2);
    let questions: Vec<_> =
        (0..500).map(|n| question(&format!("q{n:03}"), if n < 50 { fill } else { |_: &mut _| {} })).collect();
    mind.admit(&desk(), &questions[..5]).await.unwrap();
    for batch in questions[5..].chunks(64) {
        daemon.admit(batch).unwrap();
    }
    let views = mind.query_all(&Selection::of(&["question"]).in_force()).await.unwrap();
    assert!(views.iter().map(|view| &view.document).eq(&questions));
    assert_eq!(daemon.deferred_replies(), 1);
}

#[tokio::test]
async fn a_ruling_whose_reply_is_lost_is_stored_once() {
    let (daemon, mind) = start(0.2);
    daemon.admit(&[question("q", |_| {})]).unwrap();
    daemon.lose_next_admit_reply();
    let batch = [ruling("r", |_| {})];
    let error = mind.admit(&desk(), &batch).await.unwrap_err();
    assert!(matches!(error, Error::Timeout) && error.is_passing());
    let stored = daemon.view("demo:ruling:r").unwrap();
    assert_eq!(mind.admit(&desk(), &batch).await.unwrap(), stored.admission.receipt_id);
    assert_eq!(mind.view(&stored.id).await.unwrap(), Some(stored));
    let whoami = mind.whoami().await.unwrap();
    assert_eq!((whoami.instance.as_str(), whoami.documents, whoami.receipts), ("eureka", 3, 2));
    let error = mind.admit(&desk(), &[ruling("late", |_| {})]).await.unwrap_err();
    assert!(matches!(error, Error::Refused(Refusal::AlreadyResolved { .. })) && !error.is_passing());
}

#[tokio::test]
async fn pages_show_one_snapshot_until_a_restart() {
    let (daemon, mind) = start(0.0);
    daemon.admit(&["a", "b", "q"].map(|label| question(label, |_| {}))).unwrap();
    let selection = Selection::of(&["question"]).in_force().limit(2);
    let first = mind.query(&selection).await.unwrap();
    assert_eq!((first.views.len(), first.next.is_some()), (2, true));
    daemon.admit(&[ruling("r", |_| {})]).unwrap();
    let rest = selection.cursor(first.next);
    let second = mind.query(&rest).await.unwrap();
    assert_eq!(
        (second.views[0].id.id.as_str(), &second.views[0].status, second.next),
        ("demo:question:q", &Status::InForce, None)
    );

    daemon.set_up(false);
    assert!(matches!(mind.clone().with_timeout(Duration::from_millis(100)).whoami().await, Err(Error::Timeout)));
    daemon.set_up(true);
    assert!(matches!(mind.query(&rest).await, Err(Error::Refused(Refusal::CursorInvalid { .. }))));
    assert_eq!(mind.query_all(&rest).await.unwrap().len(), 2);
}

#[tokio::test]
async fn selections_narrow_and_order() {
    let (daemon, mind) = start(0.0);
    daemon.admit(&[question("q", |_| {}), question("tint", |_| {})]).unwrap();
    daemon.admit(&[ruling("r", |_| {})]).unwrap();
    let ids = async |selection| {
        mind.query_all(&selection).await.unwrap().into_iter().map(|view| view.id.id).collect::<Vec<_>>()
    };
    assert_eq!(
        ids(Selection::of(&["question", "ruling"]).in_force().descending()).await,
        ["demo:ruling:r", "demo:question:tint"]
    );
    assert_eq!(ids(Selection::of(&[]).keys(vec!["demo:question:q".into()])).await, ["demo:question:q"]);
    let empty = mind.query(&Selection::of(&[]).keys(vec![])).await;
    assert!(matches!(empty, Err(Error::Refused(Refusal::SelectionInvalid { .. }))));
    assert_eq!(mind.view(&Ref::of("demo:question:none")).await.unwrap(), None);
    let foreign = Mind::new("other", &daemon.endpoint()).unwrap().persona().await;
    assert!(matches!(foreign, Err(Error::Refused(Refusal::ForeignInstance { .. }))));
    let unshaped = mind.admit(&desk(), &[ruling("x", |r| r.authority = "Nobody".into())]).await;
    assert!(matches!(unshaped, Err(Error::Failed { code, .. }) if code == "payload-not-a-request"));
}

#[tokio::test]
async fn a_persona_keeps_only_what_is_public() {
    let (daemon, mind) = start(0.0);
    assert_eq!(mind.persona().await.unwrap(), None);
    daemon.set_persona(json!({"publicName": "Nibu", "privateNotes": ["secret"]}));
    assert_eq!(mind.persona().await.unwrap(), Some(Persona { public_name: "Nibu".into() }));
}

#[tokio::test]
async fn finished_and_cancelled_calls_free_their_slots() {
    let (daemon, mind) = start(0.0);
    daemon.lose_next_admit_reply();
    let (provenance, batch) = (desk(), [question("q", |_| {})]);
    let stored = async {
        while daemon.documents().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        result = mind.admit(&provenance, &batch) => panic!("it ended with {result:?}"),
        () = stored => {}
    }
    for _ in 0..300 {
        mind.whoami().await.unwrap();
    }
    for _ in 0..500 {
        if daemon.connections() == 0 {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("{} slots are still held", daemon.connections());
}

#[test]
fn an_endpoint_is_a_host_and_a_port() {
    for good in ["rudp://127.0.0.1:1", "rudp://mind.example:17872/", "rudp://[::1]:9"] {
        assert_eq!(Mind::new("eureka", good).unwrap().instance(), "eureka");
    }
    for bad in [
        "",
        "h:1",
        "udp://h:1",
        "rudp://h",
        "rudp://:1",
        "rudp://h:0",
        "rudp://h:65536",
        "rudp://::1:9",
        "rudp://u@h:1",
    ] {
        assert!(matches!(Mind::new("eureka", bad), Err(Error::Endpoint(_))), "{bad}");
    }
}
