use forkdesk_huginn::{Choice, Document, Mind, Outcome, Provenance, Question, Ref, Resolution, Ruling};
use huginn_daemon::{Daemon, Faults};

pub fn start(rate: f64) -> (Daemon, Mind) {
    let daemon = Daemon::start("eureka", Faults { seed: 7, rate });
    let mind = Mind::new("eureka", &daemon.endpoint()).unwrap();
    (daemon, mind)
}

pub fn desk() -> Provenance {
    let [faculty, agent, session, tool] = ["Operator", "forkdesk", "desk-1", "forkdesk"].map(String::from);
    Provenance { faculty, agent, session, tool }
}

pub fn question(label: &str, change: impl FnOnce(&mut Question)) -> Document {
    let mut question = Question {
        campaign: "demo".into(),
        label: label.into(),
        title: "Which database?".into(),
        question: "Pick a store.".into(),
        options: ["a", "b"].map(|label| Choice { label: label.into(), text: "An option.".into() }).into(),
        recommended: "a".into(),
        depends: vec![],
        raised_in: None,
        asked_on: "2026-10-20".into(),
    };
    change(&mut question);
    Document::Question(question)
}

/// Answers the question `q`.
pub fn ruling(label: &str, change: impl FnOnce(&mut Ruling)) -> Document {
    let mut ruling = Ruling {
        campaign: "demo".into(),
        label: label.into(),
        title: "Which database?".into(),
        answers: Some("demo:question:q".into()),
        choice: Some("a".into()),
        ruling: "The operator chose a.".into(),
        operator_quote: Some("keep it small".into()),
        ruled_on: "2026-10-21".into(),
        precedents: vec![],
        authority: "Operator".into(),
    };
    change(&mut ruling);
    Document::Ruling(ruling)
}

pub fn resolution(subject: &str, sequence: u32, outcome: Outcome) -> Document {
    let rationale = "Because.".into();
    let resolved_on = "2026-10-22".into();
    Document::Resolution(Resolution { subject: Ref::of(subject), sequence, outcome, rationale, resolved_on })
}

pub fn withdrawal(subject: &str, sequence: u32) -> Document {
    resolution(subject, sequence, Outcome::Withdrawn { reason: "Not now.".into() })
}

pub fn unhex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
