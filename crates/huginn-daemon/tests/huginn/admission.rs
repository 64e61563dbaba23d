//! The test daemon's checks, on which the bridge's tests depend.

use forkdesk_huginn::{Document, Outcome, Ref, Refusal, Status};

use crate::fixtures::*;

const Q: &str = "demo:question:q";
const ANSWER: &str = "demo:resolution:question.q.n1";

fn superseding(subject: &str, by: &[&str]) -> Document {
    resolution(subject, 1, Outcome::Superseded { by: by.iter().copied().map(Ref::of).collect() })
}

#[test]
fn a_batch_that_fails_a_check_stores_nothing() {
    let (daemon, _) = start(0.0);
    daemon.admit(&[question("q", |_| {}), ruling("free", |r| r.answers = None)]).unwrap();
    let free = "demo:ruling:free";
    let cases = [
        ("Document", question("a b", |_| {})),
        ("Document", question("x", |q| q.asked_on = "2026-02-29".into())),
        ("Document", question("x", |q| q.asked_on = "20260228".into())),
        ("Document", question("x", |q| q.asked_on = "2026-13-01".into())),
        ("Document", question("x", |q| q.raised_in = Some(Ref { kind: "Ruling".into(), id: Q.into() }))),
        ("Document", ruling("r", |r| r.operator_quote = Some("é".repeat(2_001)))),
        ("IdentityCollision", question("q", |q| q.title = "Another".into())),
        ("IdentityCollision", question("q", |_| {})),
        ("MissingReference", question("x", |q| q.raised_in = Some(Ref::of("demo:question:none")))),
        ("MissingReference", ruling("r", |r| r.answers = Some("demo:question:none".into()))),
        ("InvalidOptions", question("x", |q| q.options.truncate(1))),
        ("InvalidOptions", question("x", |q| q.recommended = "z".into())),
        ("DuplicateLabel", question("x", |q| q.options[1].label = "a".into())),
        ("InvalidChoice", ruling("r", |r| r.choice = None)),
        ("InvalidChoice", ruling("r", |r| r.choice = Some("z".into()))),
        ("QuoteWithoutOperator", ruling("r", |r| r.authority = "Standing".into())),
        ("ResolutionOutOfSequence", withdrawal(Q, 2)),
        ("IncompatibleResolution", withdrawal(free, 1)),
        ("IncompatibleResolution", resolution(Q, 1, Outcome::Answered { by: Ref::of(free) })),
        ("IncompatibleResolution", superseding(free, &[Q])),
        ("EmptySupersession", superseding(free, &[])),
        ("UnknownSupersessor", superseding(free, &["demo:ruling:none"])),
        ("CitesResolvedDocument", superseding(free, &[free])),
    ];
    for (name, document) in cases {
        let refusal = daemon.admit(&[question("sound", |_| {}), document.clone()]).unwrap_err();
        assert_eq!(refusal.name(), name, "{document:?}");
    }
    assert_eq!(daemon.admit(&[]), Err(Refusal::BatchSize { actual: 0 }));
    assert_eq!(daemon.admit(&vec![question("x", |_| {}); 65]), Err(Refusal::BatchSize { actual: 65 }));
    assert_eq!(daemon.admit(&[ruling("r1", |_| {}), ruling("r2", |_| {})]).unwrap_err().name(), "AlreadyResolved");
    assert_eq!(daemon.documents().len(), 2);
}

#[test]
fn an_answer_can_be_replayed_until_it_is_changed() {
    let (daemon, _) = start(0.0);
    daemon.admit(&[question("q", |_| {})]).unwrap();
    let first = [ruling("r1", |_| {})];
    let receipt = daemon.admit(&first).unwrap();
    assert_eq!(daemon.admit(&first), Ok(receipt));
    assert_eq!(daemon.admit(&[withdrawal(Q, 1)]).unwrap_err().name(), "AlreadyResolved");

    let change = [withdrawal(ANSWER, 1), ruling("r2", |_| {}), superseding("demo:ruling:r1", &["demo:ruling:r2"])];
    let receipt = daemon.admit(&change).unwrap();
    assert_eq!(daemon.admit(&change), Ok(receipt));
    let Status::Resolved { resolution, record } = daemon.view(Q).unwrap().status else { panic!("it is open") };
    assert_eq!(resolution.id, "demo:resolution:question.q.n2");
    assert_eq!(record.outcome, Outcome::Answered { by: Ref::of("demo:ruling:r2") });
    assert_eq!(daemon.admit(&first).unwrap_err().name(), "AlreadyResolved");
    assert_eq!(daemon.documents().len(), 7);
}

#[test]
fn withdrawing_a_resolution_reopens_its_subject_for_good() {
    let (daemon, _) = start(0.0);
    for document in [question("q", |_| {}), ruling("r", |_| {}), withdrawal(ANSWER, 1)] {
        daemon.admit(&[document]).unwrap();
    }
    assert_eq!(daemon.view(Q).unwrap().status, Status::InForce);
    let undo = withdrawal("demo:resolution:resolution.question.q.n1.n1", 1);
    assert_eq!(daemon.admit(&[undo]).unwrap_err().name(), "IncompatibleResolution");
    let stale = Refusal::ResolutionOutOfSequence { subject: Q.into(), expected: 2, actual: 1 };
    assert_eq!(daemon.admit(&[withdrawal(Q, 1)]), Err(stale));
    daemon.admit(&[withdrawal(Q, 2)]).unwrap();
}
