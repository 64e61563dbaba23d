//! The design's promises, under crashes and under random operations.

use crate::data::{on_data, tables};
use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

pub fn setting(name: &str, usual: u32) -> u32 {
    std::env::var(name).map_or(usual, |set| set.parse().unwrap())
}

/// Raises, remarks on and rules on forks until a request gets no answer. Each request is safe to send again.
pub struct Writer {
    pub agent: Agent,
    ada: Human,
    /// The last acknowledged state of each fork.
    forks: Vec<Value>,
    acknowledged: usize,
    unanswered: Option<(&'static str, Value)>,
}

impl Writer {
    pub fn four(desk: &TestDesk) -> [Self; 4] {
        ["a", "b", "c", "d"].map(|name| Self {
            agent: desk.agent(&format!("writer-{name}")),
            ada: desk.ada.clone(),
            forks: Vec::new(),
            acknowledged: 0,
            unanswered: None,
        })
    }

    /// Sends again what got no answer, and checks that the desk holds just what was acknowledged. Returns how much.
    pub fn finish(&mut self) -> usize {
        eventually(|| self.write().then_some(()));
        // The answer to a repeated statement leaves out what only the asker may read.
        let story = |fork: &Value| ["seq", "shown", "remarks", "ruling"].map(|field| fork[field].clone());
        self.forks.iter().for_each(|fork| assert_eq!(story(&self.agent.get(fork)), story(fork)));
        self.acknowledged
    }

    fn next(&self) -> (&'static str, Value) {
        let key = self.acknowledged.to_string();
        match (self.acknowledged % 3, self.forks.last()) {
            (1, Some(fork)) => ("fork.remark", json!({"id": fork["id"], "words": "One more thing", "key": key})),
            (2, Some(fork)) => {
                let ruling = json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"], "words": key});
                ("fork.rule", self.ada.sign("fork.rule", ruling))
            }
            _ => ("fork.raise", json!({"title": "Which?", "options": options(), "key": key})),
        }
    }

    /// False if no answer came, or the desk said to try again.
    pub fn write(&mut self) -> bool {
        let (op, body) = self.unanswered.take().unwrap_or_else(|| self.next());
        let request = self.agent.line.request(op).bearer_auth(&self.agent.token).json(&body);
        let answer = request.send().and_then(|response| response.json::<Value>()).ok();
        let Some(mut answer) = answer.filter(|answer| answer["error"]["code"] != "unavailable") else {
            self.unanswered = Some((op, body));
            return false;
        };
        assert!(answer["fork"].is_object(), "{answer}");
        if op != "fork.raise" {
            self.forks.pop();
        }
        self.forks.push(answer["fork"].take());
        self.acknowledged += 1;
        true
    }
}

#[test]
fn no_acknowledged_write_is_lost_or_doubled_by_a_kill() {
    let mut desk = TestDesk::with_config("[limits]\nrequests_per_second = 0");
    let mut writers = Writer::four(&desk);
    let (before, rounds) = (desk.ledger_length(), setting("FORKDESK_KILL_ROUNDS", 5));
    for round in 0..u64::from(rounds) {
        let (written, is_killed) = (&AtomicUsize::new(0), &AtomicBool::new(false));
        thread::scope(|scope| {
            for writer in &mut writers {
                scope.spawn(move || {
                    while !is_killed.load(Ordering::Relaxed) {
                        written.fetch_add(writer.write().into(), Ordering::Relaxed);
                    }
                });
            }
            // The server goes even if this panics, and so must the writers.
            let busy = std::panic::catch_unwind(|| eventually(|| (written.load(Ordering::Relaxed) >= 4).then_some(())));
            thread::sleep(Duration::from_micros(round * 7919 % 40_000));
            desk.kill();
            is_killed.store(true, Ordering::Relaxed);
            busy.unwrap();
        });
        desk.restart();
    }
    let acknowledged: usize = writers.iter_mut().map(Writer::finish).sum();
    assert_eq!(desk.ledger_length() - before, acknowledged as i64, "each write is one entry");
    println!("{acknowledged} writes acknowledged across {rounds} kills");
}

#[derive(Debug, Clone)]
enum Act {
    Raise { is_approval: bool },
    RaiseAgain { is_same: bool },
    Revise,
    Withdraw,
    Remark,
    Rule { is_stale: bool, is_first_option: bool, supersedes: bool, words: String },
    RuleWithAToken,
    Replay,
    Redeem { is_same_call: bool, key: u8 },
    Wait,
    Crash,
}

/// An act, the fork that it is on (counted from the newest), and which agent does it (0 is the fork's asker).
type Step = (Act, usize, usize);

fn step() -> impl Strategy<Value = Step> {
    let often = || prop::bool::weighted(0.75);
    let rule = (often(), often(), often(), "[a-z <>&'\"é✓\n]{1,12}").prop_map(
        |(is_fresh, is_first_option, supersedes, words)| Act::Rule {
            is_stale: !is_fresh,
            is_first_option,
            supersedes,
            words,
        },
    );
    let act = prop_oneof![
        6 => any::<bool>().prop_map(|is_approval| Act::Raise { is_approval }),
        2 => any::<bool>().prop_map(|is_same| Act::RaiseAgain { is_same }),
        5 => Just(Act::Revise),
        2 => Just(Act::Withdraw),
        2 => Just(Act::Remark),
        8 => rule,
        1 => Just(Act::RuleWithAToken),
        2 => Just(Act::Replay),
        8 => (often(), 0..2_u8).prop_map(|(is_same_call, key)| Act::Redeem { is_same_call, key }),
        1 => Just(Act::Wait),
        1 => Just(Act::Crash),
    ];
    (act, 0..3_usize, prop_oneof![3 => Just(0), 1 => 1..3_usize])
}

/// What the promises say that a fork must be.
struct Expected {
    asker: usize,
    raised: Value,
    /// As it was first shown, and as it is now.
    first: Value,
    last: Value,
    is_revised: bool,
    status: &'static str,
    answer: Option<(&'static str, String)>,
    redeemed_with: Option<u8>,
}

struct Model {
    desk: TestDesk,
    agents: [Agent; 3],
    forks: Vec<Expected>,
    statements: Vec<Value>,
    entries: i64,
}

impl Model {
    fn raise(&mut self, asker: usize, is_approval: bool) {
        // Each call is new, since asking again for one that was denied returns the denial.
        let action = shell(&format!("make {}", self.entries));
        let asked = if is_approval { json!({"action": action}) } else { json!({"options": options()}) };
        let raised = with(asked, json!({"title": "Which?", "key": self.entries.to_string()}));
        let first = self.agents[asker].call("fork.raise", raised.clone()).fork();
        let (last, status) = (first.clone(), "open");
        self.forks.push(Expected {
            asker,
            raised,
            first,
            last,
            is_revised: false,
            status,
            answer: None,
            redeemed_with: None,
        });
        self.entries += 1;
    }

    fn take(&mut self, (act, back, other): Step) {
        let place = self.forks.len().saturating_sub(back + 1);
        let fork = &mut self.forks[place];
        let (id, fresh) = (fork.last["id"].clone(), format!("Text {}", self.entries));
        let (asker, agent, ada) = (&self.agents[fork.asker], &self.agents[(fork.asker + other) % 3], &self.desk.ada);
        let (is_open, is_approval) = (fork.status == "open", fork.raised.get("action").is_some());
        let mut appends = |reply: Reply, is_due: bool| {
            assert!(reply.status < 500 && (reply.status == 200) == is_due, "{act:?}: {}", reply.told());
            self.entries += i64::from(is_due);
            is_due
        };
        match &act {
            Act::Raise { is_approval } => return self.raise((place + other) % 3, *is_approval),
            Act::RaiseAgain { is_same: true } => {
                assert_eq!(asker.call("fork.raise", fork.raised.clone()).fork()["id"], id)
            }
            Act::RaiseAgain { is_same: false } => {
                let changed = with(fork.raised.clone(), json!({"title": "Another?"}));
                assert_eq!(asker.call("fork.raise", changed).code(), "key_reused");
            }
            Act::Revise => {
                let reply = agent.call("fork.revise", json!({"id": id, "context": fresh}));
                fork.is_revised |= appends(reply, is_open && other == 0);
            }
            Act::Withdraw => {
                if appends(agent.call("fork.withdraw", json!({"id": id, "reason": fresh})), is_open && other == 0) {
                    fork.status = "withdrawn";
                }
            }
            Act::Remark if is_open => drop(appends(ada.call("fork.remark", json!({"id": id, "words": "keep"})), true)),
            Act::Rule { is_stale, is_first_option, supersedes, words } => {
                let labels = if is_approval { ["deny", "allow"] } else { ["drop", "keep"] };
                let choice = labels[usize::from(*is_first_option)];
                let shown = &if *is_stale { &fork.first } else { &fork.last }["shown"];
                let replaced = supersedes.then(|| &fork.last["ruling"]["id"]);
                let ruling =
                    json!({"id": id, "shown": shown, "choices": [choice], "words": words, "supersedes": replaced});
                let statement = ada.sign("fork.rule", ruling);
                let can_change = fork.status == "ruled" && *supersedes && fork.redeemed_with.is_none();
                let is_due = (is_open || can_change) && !(*is_stale && fork.is_revised);
                if appends(ada.line.post("fork.rule", &statement), is_due) {
                    (fork.status, fork.answer) = ("ruled", Some((choice, words.clone())));
                    self.statements.push(statement);
                }
            }
            Act::RuleWithAToken => {
                let reply =
                    agent.call("fork.rule", json!({"id": id, "shown": fork.last["shown"], "choices": ["keep"]}));
                assert_eq!(reply.code(), "human_gesture_required");
            }
            Act::Replay => {
                if let Some(statement) = self.statements.iter().rev().nth(back) {
                    assert_eq!(ada.line.post("fork.rule", statement).ok()["repeated"], true);
                }
            }
            Act::Redeem { is_same_call, key } => {
                let action = fork.raised.get("action").filter(|_| *is_same_call).cloned().unwrap_or(shell("make"));
                let reply = agent.call("fork.redeem", json!({"id": id, "action": action, "key": key.to_string()}));
                let is_granted = other == 0 && *is_same_call && matches!(fork.answer, Some(("allow", _)));
                if is_granted && fork.redeemed_with == Some(*key) {
                    reply.ok();
                } else if appends(reply, is_granted && fork.redeemed_with.is_none()) {
                    fork.redeemed_with = Some(*key);
                }
            }
            Act::Wait | Act::Remark => assert_eq!(asker.wait(&fork.last, 0.01)["status"], fork.status),
            Act::Crash => self.desk.restart(),
        }
        self.check(place);
    }

    fn check(&mut self, place: usize) {
        let fork = &mut self.forks[place];
        fork.last = self.agents[fork.asker].get(&fork.last);
        assert_eq!(fork.last["status"], fork.status);
        assert_eq!(fork.last["shown"] != fork.first["shown"], fork.is_revised);
        assert_eq!(fork.last["closed"]["reason"].is_string(), fork.status == "withdrawn");
        let found = fork.last["ruling"]
            .as_object()
            .map(|ruling| ["choices", "words", "authority", "by"].map(|name| ruling[name].clone()));
        let expected = fork
            .answer
            .as_ref()
            .map(|(choice, words)| [json!([choice]), json!(words), json!("operator"), json!("ada")]);
        assert_eq!(found, expected);
        let peeked = self.agents[(fork.asker + 1) % 3].call("fork.get", json!({"id": fork.last["id"]}));
        assert_eq!(peeked.code(), if fork.raised.get("action").is_some() { "not_found" } else { "ok" });
        assert_eq!(self.desk.ledger_length(), self.entries, "a refusal or a retry appends nothing");
    }
}

#[test]
fn random_operations_keep_the_promises_and_a_rebuild_equals_the_live_tables() {
    let config = Config {
        cases: setting("FORKDESK_PROPERTY_CASES", 4),
        rng_seed: RngSeed::Fixed(setting("FORKDESK_PROPERTY_SEED", 1).into()),
        max_shrink_iters: 30,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 1..160), |steps| {
        let desk = TestDesk::open();
        let agents = ["one", "two", "three"].map(|name| desk.agent(name));
        let mut model =
            Model { entries: desk.ledger_length(), desk, agents, forks: Vec::new(), statements: Vec::new() };
        model.raise(0, true);
        steps.into_iter().for_each(|step| model.take(step));
        (0..model.forks.len()).for_each(|place| model.check(place));
        let open = model.forks.iter().filter(|fork| fork.status == "open").count();
        assert_eq!(model.desk.ada.call("fork.list", json!({"status": "open"})).ok()["total"], open);

        model.desk.kill();
        let live = tables(&model.desk);
        on_data(&model.desk, &["rebuild"]).unwrap();
        assert_eq!(tables(&model.desk), live);
        Ok(())
    });
    outcome.unwrap();
}
