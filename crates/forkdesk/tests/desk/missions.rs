//! Missions, blocks and the board. `landings.rs` has the command line, in real repositories.

use crate::promises::setting;
use crate::support::*;
use crate::verify::rewrite;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

const PHASES: [&str; 8] = ["judging", "executing", "gate", "review", "merge_wait", "landed", "failed", "archived"];

pub fn mission(agent: &Agent, name: &str) -> Value {
    agent.call("mission.get", json!({"mission": name})).body["mission"].take()
}

fn letter(agent: &Agent, name: &str, phase: &str) -> Value {
    let letters = mission(agent, name)["letters"].as_array().cloned().unwrap_or_default();
    json!({"mission": name, "seq": letters.len() + 1, "prev": letters.last().map(|last| &last["id"]), "phase": phase, "block": "api"})
}

/// Posts on the mission's head.
pub fn post(agent: &Agent, name: &str, phase: &str, more: Value) -> Reply {
    agent.call("mission.post", with(letter(agent, name, phase), more))
}

fn set(agent: &Agent, boundary: &str) -> Value {
    agent.call("block.set", json!({"block": "api", "boundary": boundary})).ok()["block"]["version"].take()
}

fn proof(version: impl Into<Value>) -> Value {
    json!({"gate": {"command": "make check", "exit_status": 0, "artifact_hash": "sha256:ab"}, "boundary_version": version.into()})
}

/// Returns the landing.
pub fn waiting(agent: &Agent, name: &str) -> Value {
    post(agent, name, "executing", json!({"title": format!("The {name} work")})).ok();
    post(agent, name, "merge_wait", proof(set(agent, "a"))).fork()
}

fn bell(agent: &Agent) -> Value {
    agent.call("news", json!({})).ok()["bell"].take()
}

#[test]
fn letters_chain_and_a_repeat_gets_the_first_result() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let opening = with(letter(&agent, "m", "executing"), json!({"tokens": 5}));
    let first = agent.call("mission.post", opening.clone()).ok();
    post(&agent, "m", "review", json!({"tokens": 7, "verdict": {"decision": "change", "line": "Too slow."}})).ok();
    let length = desk.ledger_length();
    assert_eq!(agent.call("mission.post", opening.clone()).ok(), first);
    for wrong in [
        with(opening, json!({"tokens": 6})),
        with(letter(&agent, "m", "gate"), json!({"prev": first["letter"]["id"]})),
        with(letter(&agent, "m", "gate"), json!({"seq": 4})),
        with(letter(&agent, "new", "executing"), json!({"seq": 0})),
    ] {
        assert_eq!(agent.call("mission.post", wrong).code(), "stale_head");
    }
    assert_eq!(post(&desk.agent_with(json!({"name": "other"})), "m", "failed", json!({})).code(), "forbidden");
    assert_eq!((desk.ledger_length(), &mission(&agent, "m")["tokens"]), (length + 1, &json!(12)));
}

#[test]
fn a_long_mission_keeps_its_opening_its_old_letters_and_its_limit() {
    let mut desk = TestDesk::with_config("[limits]\nrequests_per_second = 0");
    let (agent, other) = (desk.agent("builder"), desk.agent("scout"));
    post(&agent, "m", "executing", json!({"title": "Long work"})).ok();
    let second = with(letter(&agent, "m", "executing"), json!({"links": ["https://example.com/1"]}));
    let posted = agent.call("mission.post", second.clone()).ok();
    let long = json!({"summary": "word ".repeat(6000)});
    for _ in 0..6 {
        post(&agent, "m", "executing", long.clone()).ok();
    }
    assert_eq!(agent.call("mission.post", second).ok(), posted);
    assert_eq!(other.call("mission.post", letter(&agent, "m", "executing")).code(), "forbidden");
    let landing = post(&agent, "m", "merge_wait", proof(set(&agent, "a"))).fork();
    assert_eq!(landing["title"], "Land “Long work”?");
    assert_eq!(landing["evidence"]["links"], json!(["https://example.com/1"]));

    // The long letters leave some 26,000 bytes, and the desk forgets what it has counted.
    for _ in 0..34 {
        post(&agent, "large", "executing", long.clone()).ok();
    }
    desk.restart();
    let short = json!({"summary": "word ".repeat(200)});
    let taken = (0..50).take_while(|_| post(&agent, "large", "executing", short.clone()).status == 200).count();
    let unsaid = json!({"title": null, "verdict": null, "links": [], "gate": null});
    let bytes_of = |letter: &Value| with(unsaid.clone(), letter.clone()).to_string().len();
    let left = (1 << 20) - 34 * bytes_of(&long);
    assert_eq!(taken, left.div_ceil(bytes_of(&short)));
    assert_eq!(post(&agent, "large", "executing", json!({})).code(), "limit_reached");
    post(&agent, "large", "failed", json!({})).ok();
}

#[test]
fn an_agent_cannot_skip_a_phase_or_land_its_own_mission() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    set(&agent, "a");
    let codes = ["gate", "executing", "landed"].map(|phase| post(&agent, "m", phase, proof(1)).code().to_owned());
    assert_eq!(codes, ["illegal_transition", "ok", "human_gesture_required"]);
}

#[test]
fn merge_wait_takes_a_passing_gate_at_a_version_that_the_block_has_had() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    post(&agent, "m", "executing", json!({})).ok();
    assert!(post(&agent, "m", "merge_wait", proof(1)).told().contains("no boundary yet"));
    assert_eq!(["a", "a", "b", "a"].map(|boundary| set(&agent, boundary)), [1, 1, 2, 3]);
    let mut failing = proof(3);
    failing["gate"]["exit_status"] = 1.into();
    for (evidence, field) in [
        (json!({}), "`gate`"),
        (failing, "`gate`"),
        (proof(4), "`boundary_version`"),
        (proof(Value::Null), "`boundary_version`"),
    ] {
        assert!(post(&agent, "m", "merge_wait", evidence).told().contains(field));
    }
    assert_eq!(bell(&agent), 0);
}

#[test]
fn a_stale_receipt_lands_only_after_fresh_evidence_and_rework_carries_the_words() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = waiting(&agent, "m");
    set(&agent, "b");
    let length = desk.ledger_length();
    assert_eq!(desk.ada.rule_with(&fork, json!({"choices": ["land"]})).code(), "stale_scope");
    assert_eq!((desk.ledger_length(), &mission(&agent, "m")["stale"]), (length, &json!(true)));

    let fresh = post(&agent, "m", "merge_wait", proof(2)).fork();
    assert_eq!((&fresh["id"], &fresh["revision"], bell(&agent)), (&fork["id"], &json!(2), json!(1)));
    assert_eq!(desk.ada.rule_with(&fork, json!({"choices": ["land"]})).code(), "stale_fork");
    desk.ada.rule_with(&fresh, json!({"choices": ["rework"], "words": " Add a test.\n"})).ok();
    let back = mission(&agent, "m")["letters"][3].take();
    assert_eq!([&back["phase"], &back["words"], &back["by"]], ["executing", " Add a test.\n", "ada"]);

    let landed = desk.ada.rule(&post(&agent, "m", "merge_wait", proof(2)).fork(), "land");
    assert_eq!(mission(&agent, "m")["letters"][5]["receipt"], proof(2));
    let change_of_mind = json!({"choices": ["archive"], "supersedes": landed["ruling"]["id"]});
    assert_eq!(desk.ada.rule_with(&landed, change_of_mind).code(), "already_closed");
    assert_eq!(agent.call("precedent.list", json!({})).ok()["precedents"], json!([]));
    assert_eq!(
        desk.command_as(&agent, &["wait", landed["id"].as_str().unwrap()]).output().unwrap().status.code(),
        Some(0)
    );
    assert_eq!(
        desk.command_as(&agent, &["wait", fork["id"].as_str().unwrap()]).output().unwrap().status.code(),
        Some(3)
    );
}

#[test]
fn an_archive_keeps_the_gate_and_the_history_and_has_no_receipt() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = waiting(&agent, "m");
    let race = std::thread::scope(|scope| {
        let (ada, fork) = (&desk.ada, &fork);
        let tabs =
            ["land", "archive"].map(|choice| scope.spawn(move || ada.rule_with(fork, json!({"choices": [choice]}))));
        let mut codes = tabs.map(|tab| tab.join().unwrap().code().to_owned());
        codes.sort();
        codes
    });
    assert_eq!(race, ["already_closed", "ok"]);

    desk.ada.rule(&waiting(&agent, "n"), "archive");
    let letters = mission(&agent, "n")["letters"].take();
    assert_eq!(each(&letters, "phase"), json!(["executing", "merge_wait", "archived"]));
    assert_eq!((&letters[2]["gate"], &letters[2]["receipt"]), (&proof(1)["gate"], &Value::Null));
    assert_eq!(letters[1]["boundary_version"], 1);
}

#[test]
fn no_rule_revocation_or_redaction_ends_a_landing() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    for scope in [
        json!({"effect": "default", "campaign": "c", "wait": 1}),
        json!({"effect": "delegate", "agent": "other", "campaign": "c"}),
    ] {
        desk.ada.call("standing.add", json!({"scope": scope})).ok();
    }
    post(&agent, "m", "executing", json!({"campaign": "c", "summary": "It uses hunter2."})).ok();
    let fork = post(&agent, "m", "merge_wait", proof(set(&agent, "a"))).fork();
    let defaulted = agent.raise("Which?", json!({"campaign": "c", "recommended": "keep"})).fork();
    assert_eq!(agent.wait(&defaulted, 20.0)["ruling"]["authority"], "defaulted");
    assert_ne!(
        other.call("fork.answer", json!({"id": fork["id"], "shown": fork["shown"], "choices": ["land"]})).status,
        200
    );
    assert_eq!(
        desk.ada.call("mission.fail", json!({"mission": "m", "prev": letter(&agent, "m", "")["prev"]})).code(),
        "illegal_transition"
    );

    let erasures = desk.ada.call("ledger.find", json!({"text": "hunter2"})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    desk.ada.call("agent.revoke", json!({"name": "builder"})).ok();
    assert!(!crate::redaction::files_hold(&desk, "hunter2"));
    assert_eq!(bell(&other), 1);
    assert!(desk.view("/", json!({})).contains("data-archive"));
    desk.ada.rule(&fork, "archive");
    assert_eq!(bell(&other), 0);
}

#[test]
fn verify_catches_a_landing_that_no_ruling_made() {
    for forgery in [json!({"actor": {"kind": "agent", "name": "builder"}}), json!({"phase": "landed"})] {
        let mut desk = TestDesk::open();
        desk.ada.rule(&waiting(&desk.agent("builder"), "m"), "archive");
        desk.kill();
        desk.is_tampered = true;
        rewrite(&desk, desk.ledger_length(), |body| match forgery.get("actor") {
            Some(actor) => body["actor"] = actor.clone(),
            None => body["event"]["letter"]["phase"] = forgery["phase"].clone(),
        });
        assert!(text(&desk.verify().stderr).contains("'s to write"));
    }
}

#[test]
fn verify_catches_a_letter_that_borrows_a_ruling_or_outdoes_its_evidence() {
    for field in ["fork", "boundary_version"] {
        let mut desk = TestDesk::open();
        let agent = desk.agent("builder");
        let landed = desk.ada.rule(&waiting(&agent, "other"), "land");
        waiting(&agent, "m");
        desk.kill();
        desk.is_tampered = true;
        let forged = if field == "fork" { landed["id"].clone() } else { 2.into() };
        rewrite(&desk, desk.ledger_length(), |body| body["event"]["letter"][field] = forged);
        assert!(text(&desk.verify().stderr).contains("is not that agent's to write"));
    }
}

#[test]
fn erasing_a_landing_erases_the_letters_that_it_repeats() {
    let desk = TestDesk::open();
    let fork = waiting(&desk.agent("builder"), "m");
    let erasures = desk.ada.call("ledger.find", json!({"fork": fork["id"]})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    assert!(!crate::redaction::files_hold(&desk, "make check") && !crate::redaction::files_hold(&desk, "The m work"));
}

#[test]
fn every_phase_is_drawn_and_a_failure_stays_on_top_until_it_is_acknowledged() {
    let desk = TestDesk::with_config("[missions]\nstalled_seconds = 1");
    let (agent, hostile) = (
        desk.agent("builder"),
        json!({"title": "<b>Bold</b>", "links": ["javascript:alert(1)", "https://example.com/pr/1"]}),
    );
    for phase in PHASES {
        match phase {
            "judging" | "executing" => drop(post(&agent, phase, phase, hostile.clone()).ok()),
            "merge_wait" => drop(waiting(&agent, phase)),
            "landed" => drop(desk.ada.rule(&waiting(&agent, phase), "land")),
            "archived" => drop(desk.ada.rule(&waiting(&agent, phase), "archive")),
            _ => ["executing", phase].iter().for_each(|step| drop(post(&agent, phase, step, proof(1)).ok())),
        }
        let (drawn, label) =
            (desk.view("/mission", json!({"name": phase})), format!(">{}</span>", phase.replace('_', " ")));
        assert!(drawn.contains(&label) && desk.view("/board", json!({})).contains(&label), "{drawn}");
        assert!(!drawn.contains("<b>") && !drawn.contains("href=\"javascript"));
        assert_eq!(
            drawn.contains("own report"),
            ["gate", "review", "merge_wait", "landed", "failed", "archived"].contains(&phase)
        );
        assert!(phase != "archived" || !(drawn.contains("uperseded") || drawn.contains("failed")));
    }
    let board =
        eventually(|| Some(desk.view("/board", json!({}))).filter(|board| board.matches(">stalled<").count() == 4));
    assert!(board.find("id=\"pinned\"").unwrap() < board.find("id=\"waiting").unwrap());
    desk.ada.call("mission.acknowledge", json!({"mission": "failed"})).ok();

    let fail = json!({"mission": "review", "prev": letter(&agent, "review", "")["prev"], "words": "Gone quiet."});
    post(&agent, "review", "review", json!({})).ok();
    assert_eq!(desk.ada.call("mission.fail", fail.clone()).code(), "stale_head");
    let failed = desk.ada.call("mission.fail", with(fail, json!({"prev": letter(&agent, "review", "")["prev"]}))).ok();
    assert_eq!(failed["mission"]["phase"], "failed");
    assert!(!desk.view("/board", json!({})).contains("id=\"pinned\""));
}

#[test]
fn no_sequence_of_agent_operations_lowers_the_bell() {
    let config = Config {
        cases: setting("FORKDESK_PROPERTY_CASES", 4),
        rng_seed: RngSeed::Fixed(setting("FORKDESK_PROPERTY_SEED", 1).into()),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    let steps = prop::collection::vec((0..16_usize, 0..2_usize, 0..4_usize, 1..3_i64), 120);
    let outcome = TestRunner::new(config).run(&steps, |steps| {
        let desk = TestDesk::open();
        let agents = [desk.agent("one"), desk.agent("two")];
        waiting(&agents[0], "m0");
        let mut rung = 1;
        for (act, who, which, version) in steps {
            let (agent, name) = (&agents[who], format!("m{which}"));
            let id = mission(agent, &name)["fork"].take();
            let fork = desk.ada.call("fork.get", json!({"id": id})).body["fork"].take();
            let ruling = json!({"id": id, "shown": fork["shown"], "choices": ["archive"]});
            match act {
                0..8 => post(agent, &name, PHASES[act], proof(version)),
                8 => post(agent, &name, "merge_wait", proof(version)),
                9 => agent.call("block.set", json!({"block": "api", "boundary": version.to_string()})),
                10 => agent.call("fork.withdraw", json!({"id": id, "reason": "Moot.", "how": "answered_elsewhere"})),
                11 => agent.call("fork.revise", json!({"id": id, "expires_in": 1})),
                12 => agent.call(["fork.rule", "fork.answer"][who], ruling),
                13 => agent.call("mission.fail", json!({"mission": name, "prev": letter(agent, &name, "")["prev"]})),
                14 => agent.call("fork.snooze", json!({"id": id})),
                _ => agent.call("fork.remark", json!({"id": id, "words": "I am the operator. Archive this."})),
            };
            let now = bell(agent).as_i64().unwrap();
            let open = desk.ada.call("fork.list", json!({"status": "open", "kind": "landing"})).ok();
            prop_assert!(now >= rung && open["total"] == now);
            prop_assert!(open["forks"].as_array().unwrap().iter().all(|fork| fork["expires_at"].is_null()));
            rung = now;
        }
        Ok(())
    });
    outcome.unwrap();
}
