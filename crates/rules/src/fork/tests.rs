//! Every deadline, at its exact edge. Time is an argument, so nothing sleeps.

use super::Fork;
use crate::fork;
use crate::id::ForkId;
use crate::identity::Identity;
use crate::ledger::stored::identity::Capability;
use crate::ledger::{Change, Entry};
use crate::prelude::*;
use serde_json::{Value, json};

const START: Timestamp = Timestamp { millis: 1_800_000_000_999 };

fn just_before(time: Timestamp) -> Timestamp {
    Timestamp { millis: time.millis - 1 }
}

fn someone(human: bool) -> Identity {
    let capabilities = if human { Capability::OF_HUMANS.into() } else { Capability::OF_AGENTS.into() };
    Identity {
        tenure: Default::default(),
        epoch: 1,
        name: if human { "ada" } else { "builder" }.into(),
        human,
        capabilities,
        campaigns: None,
        always_passkey: false,
        added_at: START,
        revoked_at: None,
    }
}

struct Story(Vec<Entry>);

impl Story {
    fn raise(raise: Value) -> Self {
        let mut story = Self(Vec::new());
        let change = fork::raise(input::read(raise).unwrap(), ForkId("f".into()), &someone(false), None);
        let Ok(fork::Raising::New(_, change)) = change else { panic!("{change:?}") };
        story.append(false, *change);
        story
    }

    fn append(&mut self, human: bool, change: Change) {
        let head = self.0.last().map(Entry::head).unwrap_or_default();
        self.0.push(Entry::seal(&head, START, someone(human).actor(), change, None, || [0; 16]));
    }

    fn fork(&self) -> Fork {
        Fork::fold(&self.0).unwrap().unwrap()
    }

    fn allow(&self, at: Timestamp) -> Result<Change, Refusal> {
        let rule = json!({"id": "f", "shown": self.fork().wording.shown, "choices": ["allow"]});
        fork::rule(&self.fork(), input::read(rule)?, None, &someone(true), at)
    }
}

fn action() -> Value {
    json!({"tool": "Bash", "input": {"command": "ls"}})
}

#[test]
fn a_fork_is_closed_at_its_deadline_before_anyone_writes_that_down() {
    let story = Story::raise(json!({"title": "Run?", "action": action(), "expires_in": 5}));
    let deadline = START.plus(5);
    assert!(story.allow(just_before(deadline)).is_ok() && fork::expire(&story.fork(), just_before(deadline)).is_none());
    assert_eq!(story.allow(deadline).unwrap_err().code, Code::AlreadyClosed);
    assert!(fork::expire(&story.fork(), deadline).is_some());
}

#[test]
fn a_grant_lapses_unused() {
    let mut story = Story::raise(json!({"title": "Run?", "action": action()}));
    story.append(true, story.allow(START).unwrap());
    let redeem =
        |at| fork::redeem(&story.fork(), input::read(json!({"id": "f", "action": action()}))?, &someone(false), at);
    let lapse = START.plus(limits::GRANT_SECONDS);
    assert!(redeem(just_before(lapse)).is_ok());
    assert_eq!(redeem(lapse).unwrap_err().code, Code::GrantLapsed);
}

#[test]
fn a_denial_is_fresh_for_an_hour() {
    let mut story = Story::raise(json!({"title": "Run?", "action": action()}));
    let deny = json!({"id": "f", "shown": story.fork().wording.shown, "choices": ["deny"]});
    story.append(true, fork::rule(&story.fork(), input::read(deny).unwrap(), None, &someone(true), START).unwrap());
    let stale = START.plus(3600);
    assert!(story.fork().is_fresh_denial(just_before(stale)) && !story.fork().is_fresh_denial(stale));
}

#[test]
fn erasing_text_leaves_the_chain_shown_and_the_outcome() {
    let mut story = Story::raise(json!({"title": "Run?", "action": action()}));
    story.append(true, story.allow(START).unwrap());
    let whole = story.fork();
    let erase = |entry: &Entry| Entry::open(entry.head(), entry.text.clone(), Default::default()).unwrap();
    let erased = Story(story.0.iter().map(erase).collect()).fork();
    assert_eq!((&erased.wording.shown, &erased.ruling), (&whole.wording.shown, &whole.ruling));
    assert_eq!((erased.content().title.as_str(), erased.allowed_action()), ("[erased]", None));
}
