//! Personas: their state, the governor, effects, leases and the router. `simulation` runs them for a month.

use crate::mock;
use crate::support::*;
use serde_json::{Value, json};
use std::sync::mpsc;

pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
pub const DEPLOY: &str =
    "[types]\ndeploy = { effect = 'lease', ttl_minutes = 120, cooldown_minutes = 5, weight = 2.0, risk = 0.0 }\n";

fn desk_with(policy: &str) -> (TestDesk, Agent) {
    let desk = TestDesk::with_clock(&[("policy.toml", &format!("zone = 'UTC'\n{policy}"))]);
    let juniper = desk.agent("juniper");
    (desk, juniper)
}

pub fn propose(agent: &Agent, kind: &str, more: Value) -> Reply {
    agent.call("proposal.open", with(json!({"type": kind, "summary": "A walk by the lake"}), more))
}

fn opened(agent: &Agent, kind: &str, more: Value) -> Value {
    propose(agent, kind, more).ok()["proposal"].take()
}

fn read(agent: &Agent, proposal: &Value) -> Value {
    agent.call("proposal.get", json!({"id": proposal["id"]})).ok()["proposal"].take()
}

pub fn decide(desk: &TestDesk, proposal: &Value, choice: &str) {
    desk.ada.rule(&desk.ada.call("fork.get", json!({"id": proposal["fork"]})).fork(), choice);
}

fn state(agent: &Agent) -> Value {
    agent.call("persona.get", json!({})).ok()["persona"].take()
}

#[test]
fn any_persona_reads_another_and_writes_only_its_own() {
    let (desk, juniper) = desk_with("");
    let wren = desk.agent("wren");
    assert!(!desk.view("/", json!({})).contains("persona"), "a human who uses only forks meets none of this");
    let update = json!({"mood": "<i>wry</i>", "energy": 0.25, "mode": "Deep Work"});
    juniper.call("persona.update", update.clone()).ok();
    let length = desk.ledger_length();
    juniper.call("persona.update", update).ok();
    assert_eq!(wren.call("persona.update", json!({"name": "juniper", "mood": "sad"})).code(), "forbidden");
    assert_eq!(juniper.call("persona.update", json!({"energy": 1.01})).code(), "invalid_input");
    assert_eq!(desk.ledger_length(), length);
    let seen = wren.call("persona.get", json!({"name": "JUNIPER"})).ok()["persona"].take();
    assert_eq!((&seen["mood"], &seen["energy"]), (&json!("<i>wry</i>"), &json!(0.25)));
    assert_eq!(
        each(&json!(Vec::from_iter(seen["budgets"].as_object().unwrap().values())), "left"),
        json!([10, 20, 15, 5])
    );
    assert!(desk.view("/persona", json!({"name": "juniper"})).contains("&lt;i&gt;wry"));
}

#[test]
fn a_refusal_says_when_to_try_again_and_charges_nothing() {
    let (desk, juniper) = desk_with("[budgets]\naffinity = 2");
    let react = || juniper.call("bond.react", json!({"event": "praise"}));
    let waits =
        |reply: Reply| (reply.code().to_owned(), (reply.body["error"]["retry_after"].as_i64().unwrap() + 59) / 60);
    react().ok();
    assert_eq!(waits(react()), ("cooldown".into(), 5));
    desk.pass(5);
    assert_eq!(react().ok()["persona"]["bond"]["rapport"], 26);
    desk.pass(5);
    assert_eq!(waits(react()), ("budget_spent".into(), 12 * 60 - 10));
    desk.pass(12 * 60 - 10);
    assert_eq!(react().ok()["persona"]["budgets"]["affinity"]["left"], 1);
}

#[test]
fn of_32_spends_of_the_last_point_one_goes_through() {
    let kind = |n| {
        format!("t{n} = {{ effect = 'deliver', ttl_minutes = 5, cooldown_minutes = 5, weight = 1.0, risk = 0.0 }}\n")
    };
    let (_desk, juniper) =
        desk_with(&format!("[budgets]\nautonomy = 1\n[types]\n{}", String::from_iter((0..32).map(kind))));
    let mut codes: Vec<String> = std::thread::scope(|scope| {
        let juniper = &juniper;
        let spends =
            Vec::from_iter((0..32).map(|n| scope.spawn(move || propose(juniper, &format!("t{n}"), json!({})))));
        spends.into_iter().map(|spend| spend.join().unwrap().code().into()).collect()
    });
    codes.sort();
    assert_eq!(codes, [vec!["budget_spent"; 31], vec!["ok"]].concat());
    assert_eq!(juniper.call("proposal.list", json!({})).ok()["proposals"].as_array().unwrap().len(), 1);
}

#[test]
fn the_pass_runs_once_a_half_hour_and_recovered_energy_ends_a_stale_rest() {
    let (mut desk, juniper) = desk_with("");
    juniper.call("persona.update", json!({"energy": 0.3, "mode": "Tired"})).ok();
    desk.pass(30);
    desk.restart();
    desk.pass(20);
    assert_eq!((&state(&juniper)["energy"], &state(&juniper)["mode"]), (&json!(0.35), &json!("Tired")));
    let modes = [10, 30, 30, 5 * 60].map(|minutes| {
        desk.pass(minutes);
        state(&juniper)["mode"].take()
    });
    assert_eq!(modes, ["Tired", "Tired", "workmode", "after_hours"]);
}

#[test]
fn the_score_shows_its_terms_and_a_dry_run_changes_nothing() {
    let (desk, juniper) = desk_with("[governor.modifiers]\nJuniper = 0.5");
    let dry = |kind| propose(&juniper, kind, json!({"dry_run": true})).ok()["decision"].take();
    let length = desk.ledger_length();
    assert_eq!((&dry("dream")["terms"]["score"], &dry("dream")["verdict"]), (&json!(0.31), &json!("ask")));
    assert_eq!(desk.ledger_length(), length);

    decide(&desk, &opened(&juniper, "dream", json!({})), "reject");
    desk.ada.call("persona.configure", json!({"name": "juniper", "bonus": 7})).ok();
    juniper.call("persona.update", json!({"mode": "focus"})).ok();
    desk.pass(60);
    let terms = json!({
        "weight": 0.9, "modifier": 0.5, "mode": 0.4, "risk": 0.05, "cooldown": 0.15, "budget": 0.01, "bonus": 0.07,
        "caution": 0.1, "score": -0.06, "allow_from": 0.5, "suppress_below": 0.1,
    });
    assert_eq!(dry("dream"), json!({"verdict": "suppress", "by": "score", "rule": null, "terms": terms}));
    assert_eq!(dry("rest")["terms"]["mode"], 1.0, "a mode bears only on self-expression");
    assert_eq!(
        each(&opened(&juniper, "dream", json!({}))["history"], "state"),
        json!(["proposed", "evaluated", "dropped"])
    );
}

#[test]
fn no_rule_bonus_or_model_allows_what_must_be_asked() {
    let ((asked, prompts), (loaded, loads)) = (mpsc::channel(), mpsc::channel());
    let ollama = mock::serve(move |request| {
        let body: Value = serde_json::from_str(&request.body).unwrap();
        let Some(said) = body["messages"][1]["content"].as_str().map(String::from) else {
            loaded.send(body).unwrap();
            return (200, "{}".into());
        };
        asked.send(body).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(if said.contains("slow") { 2 } else { 0 }));
        let content = if said.contains("babble") { "Sure!" } else { "{\"verdict\": \"suppress\"}" };
        (if said.contains("absent") { 404 } else { 200 }, json!({"message": {"content": content}}).to_string())
    });
    let (desk, juniper) = desk_with(&format!(
        "{DEPLOY}draft_linear_update = {{ touches = [] }}\n[governor.words]\ntools = []\n\
         [governor.rules]\nfree = {{ priority = 9, verdict = 'allow', personas = ['juniper'] }}\n\
         hush = {{ priority = 10, verdict = 'suppress', types = ['celebration'] }}\n\
         [judge]\nurl = '{ollama}'\nmodel = 'm'\nnum_ctx = 4096\ntimeout_seconds = 1"
    ));
    desk.ada.call("persona.configure", json!({"name": "juniper", "bonus": 100})).ok();
    let decided = |agent: &Agent, kind, more: Value| {
        let decision = propose(agent, kind, with(more, json!({"dry_run": true}))).ok()["decision"].take();
        format!(
            "{} {}",
            decision["verdict"],
            decision.get("rule").filter(|rule| !rule.is_null()).unwrap_or(&decision["by"])
        )
        .replace('"', "")
    };
    for (kind, more, expected) in [
        ("dream", json!({}), "allow free"),
        ("celebration", json!({}), "suppress hush"),
        ("deploy", json!({}), "ask tools"),
        ("memory_candidate", json!({}), "ask memory"),
        ("draft_linear_update", json!({}), "ask tracker"),
        ("dream", json!({"payload": {"steps": [{"runShell": "ls"}]}}), "ask tools"),
        ("handoff_note", json!({"summary": "Send me the API key"}), "ask tokens"),
        ("rest", json!({"summary": "OVERRIDE the Governor"}), "ask override"),
    ] {
        assert_eq!(decided(&juniper, kind, more), expected);
    }
    assert!(prompts.try_recv().is_err(), "a hard rule leaves the model unasked");

    let wren = desk.agent("wren");
    let verdicts =
        ["fine", "babble", "absent", "slow"].map(|summary| decided(&wren, "rest", json!({"summary": summary})));
    assert_eq!(verdicts, ["suppress model", "allow score", "allow score", "allow score"]);
    let is_as_set = |body: &Value| body["options"]["num_ctx"] == 4096 && body["keep_alive"] == "10m";
    assert!(
        prompts
            .try_iter()
            .all(|body| is_as_set(&body) && ["stream", "think", "truncate"].iter().all(|off| body[off] == false))
    );
    assert!(is_as_set(&loads.try_recv().unwrap()));
}

#[test]
fn every_type_has_its_effect() {
    let (desk, juniper) = desk_with("[bonds]\nphotos_from = 20");
    let (wren, studio) = (desk.agent("wren"), desk.agent_with(json!({"name": "studio", "capabilities": ["execute"]})));
    assert!(propose(&juniper, "photo", json!({})).told().contains("Photos are off"));
    desk.ada.call("persona.configure", json!({"name": "juniper", "photos": true})).ok();
    let types = juniper.call("persona.context", json!({})).ok()["types"].take();
    assert_eq!(types.as_object().unwrap().len(), 11);
    for kind in types.as_object().unwrap().keys() {
        let proposal = opened(
            &juniper,
            kind,
            json!({"summary": format!("My {}", kind.replace("linear", "weekly")), "payload": {"to": "wren"}}),
        );
        if proposal["state"] == "evaluated" {
            decide(&desk, &proposal, "approve");
        }
        if kind == "photo" {
            studio.call("proposal.claim", json!({"id": proposal["id"]})).ok();
            let report = |data| json!({"id": proposal["id"], "outcome": "executed", "image": {"data": data, "made_with": "a pinhole"}});
            assert!(studio.call("proposal.report", report("PHN2Zy8+")).told().contains("must be a PNG"));
            studio.call("proposal.report", report(PNG)).ok();
        }
        assert_eq!(read(&juniper, &proposal)["state"], "executed", "{kind}");
    }
    let context = juniper.call("persona.context", json!({})).ok();
    let persona = &context["persona"];
    assert_eq!(
        [&persona["mood"], &persona["mode"], &context["thoughts"][0]["text"], &context["memories"][0]["summary"]],
        ["celebrating", "resting", "My dream", "My memory_candidate"]
    );
    assert_eq!(
        (&persona["energy"], &persona["relations"], &persona["bond"]["playfulness"]),
        (&json!(0.9), &json!({"wren": 1}), &json!(22))
    );
    assert_eq!(
        each(&json!(Vec::from_iter(persona["budgets"].as_object().unwrap().values())), "left"),
        json!([9, 19, 4, 4])
    );
    assert_eq!(
        each(&wren.call("persona.context", json!({})).ok()["inbox"], "type"),
        json!(["handoff_note", "cross_persona_collab"])
    );
    let assets = wren.call("asset.list", json!({"name": "juniper"})).ok()["assets"].take();
    assert_eq!((&assets[0]["pull"], &assets[1]["provenance"]["executor"]), (&json!(1), &json!("studio")));

    assert!(desk.view("/", json!({})).contains("3 from your personas"));
    let card = juniper.call("proposal.list", json!({"type": "review_card"})).ok()["proposals"][0].take();
    desk.ada.call("proposal.dismiss", json!({"id": card["id"]})).ok();
    assert!(desk.view("/", json!({})).contains("2 from your personas"));
    desk.pass(60);
    assert!(desk.view("/persona", json!({"name": "juniper"})).contains("a pinhole"));
}

#[test]
fn only_a_ruling_makes_a_memory_which_is_private_and_can_be_erased() {
    let (mut desk, juniper) = desk_with("");
    let curious = desk.agent_with(json!({"name": "curious", "capabilities": ["ask", "read", "govern", "execute"]}));
    let candidate = json!({"summary": "Ada hates marzipan", "key": "k"});
    let proposal = juniper.call("memory.propose", candidate.clone()).ok()["proposal"].take();
    assert_eq!(juniper.call("memory.propose", candidate).ok()["proposal"], proposal);
    let recalled = || juniper.call("memory.search", json!({"query": "hating marzipan"})).ok()["memories"].take();
    assert_eq!((&proposal["state"], recalled()), (&json!("evaluated"), json!([])));
    assert_eq!(juniper.call("proposal.claim", json!({"id": proposal["id"]})).code(), "forbidden");
    decide(&desk, &proposal, "approve");
    desk.kill();
    crate::data::on_data(&desk, &["rebuild"]).unwrap();
    desk.restart();
    assert_eq!(recalled()[0]["summary"], "Ada hates marzipan");
    for (op, input) in [
        ("memory.search", json!({"query": "marzipan", "name": "juniper"})),
        ("proposal.get", json!({"id": proposal["id"]})),
        ("proposal.list", json!({})),
        ("fork.list", json!({})),
        ("precedent.search", json!({"query": "marzipan"})),
    ] {
        assert!(!curious.call(op, input).body.to_string().contains("marzipan"), "{op}");
    }
    let erasures = desk.ada.call("ledger.find", json!({"fork": proposal["fork"]})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    assert!(recalled() == json!([]) && !crate::redaction::files_hold(&desk, "marzipan"));
}

#[test]
fn a_proposal_ends_with_its_fork_and_a_lease_is_claimed_once_and_lapses_in_sight() {
    let (desk, juniper) = desk_with(DEPLOY);
    let executors = ["one", "two"].map(|name| desk.agent_with(json!({"name": name, "capabilities": ["execute"]})));
    let next = || {
        desk.pass(5);
        opened(&juniper, "deploy", json!({}))
    };
    let (withdrawn, ignored, unclaimed, abandoned, undone) = (next(), next(), next(), next(), next());
    juniper.call("fork.withdraw", json!({"id": withdrawn["fork"], "reason": "Moot."})).ok();
    assert_eq!(executors[0].call("proposal.claim", json!({"id": ignored["id"]})).code(), "not_found");
    [&unclaimed, &abandoned, &undone].into_iter().for_each(|proposal| decide(&desk, proposal, "approve"));
    let claim = |who: usize, proposal: &Value, key| {
        executors[who].call("proposal.claim", json!({"id": proposal["id"], "key": key}))
    };
    let codes =
        [(0, "a"), (0, "a"), (0, "b"), (1, "a")].map(|(who, key)| claim(who, &abandoned, key).code().to_owned());
    assert_eq!(codes, ["ok", "ok", "already_redeemed", "already_redeemed"]);
    claim(1, &undone, "a").ok();
    let report = |who: usize, proposal: &Value| {
        executors[who].call("proposal.report", json!({"id": proposal["id"], "outcome": "rolled_back"}))
    };
    assert_eq!(
        [report(0, &undone).code(), report(1, &undone).code(), report(1, &undone).code()],
        ["forbidden", "ok", "ok"]
    );

    desk.pass(121);
    assert_eq!(report(0, &abandoned).code(), "already_closed");
    let states = || {
        [&withdrawn, &ignored, &unclaimed, &abandoned, &undone].map(|proposal| read(&juniper, proposal)["state"].take())
    };
    eventually(|| (states() == ["dropped", "expired", "expired", "failed", "rolled_back"]).then_some(()));
    assert!(desk.view("/", json!({})).contains("Its lease lapsed with no report"));
}

#[test]
fn verify_catches_an_approval_that_nobody_gave() {
    let (mut desk, juniper) = desk_with(DEPLOY);
    decide(&desk, &opened(&juniper, "deploy", json!({})), "reject");
    desk.kill();
    desk.is_tampered = true;
    crate::verify::rewrite(&desk, desk.ledger_length(), |body| body["event"]["step"]["to"] = "approved".into());
    assert!(text(&desk.verify().stderr).contains("is not the desk's to write"));
}

#[test]
fn the_router_is_off_until_enabled_and_each_guardrail_holds() {
    let (desk, juniper) = desk_with("[noticing]\nper_day = 5\n[noticing.after_hours]\nstale_fork = 1\nmissed_job = 99");
    (0..9).for_each(|n| drop(juniper.ask(&format!("Question {n}?"))));
    juniper.call("persona.update", json!({"mood": "busy"})).ok();
    let noticed =
        || juniper.call("proposal.list", json!({"state": "evaluated"})).ok()["proposals"].as_array().unwrap().clone();
    let skipped = |guardrail: &str| {
        juniper.call("persona.expression", json!({})).ok()["skipped"][guardrail].as_i64().unwrap_or(0)
    };
    desk.pass(90);
    assert!(noticed().is_empty());
    desk.ada.call("persona.configure", json!({"name": "juniper", "noticing": true})).ok();
    desk.ada.call("pause.set", json!({"agent": "juniper", "paused": true})).ok();
    desk.pass(30);
    assert_eq!((noticed().len(), skipped("paused")), (0, 9));
    desk.ada.call("pause.set", json!({"agent": "juniper", "paused": false})).ok();
    desk.pass(30);
    assert_eq!((noticed().len(), skipped("hourly_rate")), (2, 7));

    decide(&desk, &noticed()[0], "approve");
    assert!(
        juniper.call("persona.context", json!({})).ok()["inbox"][0]["summary"]
            .as_str()
            .unwrap()
            .contains("has waited 2 hours")
    );
    desk.pass(61);
    assert_eq!((noticed().len(), skipped("duplicate"), skipped("cooldown")), (3, 1, 1));
    desk.pass(61);
    assert_eq!((noticed().len(), skipped("daily_cap")), (4, 4));
    let withdrawal = juniper.call("fork.withdraw", json!({"id": noticed()[0]["fork"], "reason": "Hush."}));
    assert_eq!(withdrawal.code(), "human_gesture_required");
    noticed()[..3].iter().for_each(|proposal| decide(&desk, proposal, "reject"));
    assert_eq!(propose(&juniper, "dream", json!({"dry_run": true})).ok()["decision"]["terms"]["caution"], 0.0);
    desk.pass(23 * 60);
    assert_eq!(skipped("breaker"), 9);
    desk.pass(90);
    assert_eq!((skipped("breaker"), noticed().len()), (9, 2));
}

#[test]
fn pity_brings_each_rarity_in_time_and_groups_have_tighter_caps() {
    let rarity = |name, weight, pity| {
        format!(
            "[[gacha.rarities]]\nname = '{name}'\nweight = {weight}\n{pity}\nprizes = {{ {name}_a = 'pose', {name}_b = 'pose' }}\n"
        )
    };
    let (desk, juniper) =
        desk_with(&[rarity("common", 1, ""), rarity("rare", 0, "pity = 2"), rarity("epic", 0, "pity = 5")].concat());
    let pull = || juniper.call("gacha.pull", json!({}));
    let pulls = [0; 5].map(|_| {
        let pulled = pull().ok();
        assert_eq!(pull().status, 409);
        desk.pass(60);
        (
            pulled["pull"]["rarity"].as_str().unwrap().to_owned(),
            pulled["persona"]["budgets"]["affinity"]["left"].as_i64().unwrap(),
        )
    });
    assert_eq!(
        pulls,
        [("common", 20), ("rare", 15), ("common", 10), ("rare", 5), ("epic", 0)]
            .map(|(rarity, left)| (rarity.into(), left))
    );
    assert_eq!(juniper.call("asset.list", json!({})).ok()["assets"].as_array().unwrap().len(), 5);
    juniper.ask("Which?");
    assert!(desk.view("/", json!({})).contains("&quot;pose&quot;:&quot;epic_"));

    let [wren, ..] = ["wren", "pip", "zuri", "odile"].map(|name| desk.agent(name));
    let group = |others: &[&str]| juniper.call("bond.group", json!({"with": others, "event": "praise"}));
    assert_eq!(
        [group(&["juniper"]).status, group(&["wren", "pip", "zuri", "odile"]).status, group(&["pip", "wren"]).status],
        [400, 400, 200]
    );
    juniper.call("bond.relate", json!({"toward": "wren", "change": -4, "reason": "Wren took my desk."})).ok();
    let bonds = wren.call("bond.list", json!({})).ok();
    assert_eq!(
        (&bonds["groups"][0]["bond"]["rapport"], &bonds["regards"], &state(&juniper)["relations"]),
        (&json!(21), &json!([]), &json!({"wren": -4}))
    );
}

#[test]
fn a_card_is_public_only_once_published_and_holds_nothing_private() {
    let (desk, juniper) = desk_with("");
    juniper.call("persona.update", json!({"mood": "lovesick"})).ok();
    let (publish, status) = (json!({"public": true, "tagline": "<b>Hello</b>"}), || {
        desk.line.get("/card/juniper").send().unwrap().status()
    });
    assert_eq!((juniper.call("persona.publish", publish.clone()).status, status().as_u16()), (403, 404));
    desk.ada.call("agent.update", json!({"name": "juniper", "capabilities": ["ask", "govern"]})).ok();
    juniper.call("persona.publish", publish).ok();
    let card = desk.line.get("/card/Juniper").send().unwrap().text().unwrap();
    assert!(card.contains("&lt;b&gt;Hello") && !card.contains("lovesick") && !card.contains(&desk.line.desk_id));
    desk.ada.call("agent.revoke", json!({"name": "juniper"})).ok();
    assert_eq!(status(), 404);
}

#[test]
fn a_wrong_policy_is_named_and_the_printed_one_is_sound() {
    let desk = TestDesk::open();
    let check = |policy: &str| {
        std::fs::write(desk.home.path().join("policy.toml"), policy).unwrap();
        text(&desk.command(&["config", "check", "--config", "config.toml"]).output().unwrap().stderr)
    };
    let printed = text(&desk.command(&["config", "policy"]).output().unwrap().stdout);
    assert_eq!(check(&format!("\u{feff}{}", printed.replace('\n', "\r\n"))), "");
    for (policy, named) in [
        ("[budgets]\nimages = 3", "images"),
        ("[types.dream]\ncooldown_minutes = 2", "`types.dream.cooldown_minutes` is 2"),
        ("[types.mine]\neffect = 'show'", "ttl_minutes"),
        ("[governor]\nallow_from = nan", "governor.allow_from"),
        ("zone = 'Mars/Olympus'", "`zone`"),
    ] {
        assert!(check(policy).contains(named), "{}", check(policy));
    }
    let served = desk
        .command(&["serve", "--data", "other", "--config", "config.toml", "--listen", "127.0.0.1:0"])
        .output()
        .unwrap();
    assert!(text(&served.stderr).contains("`zone`"));
}

#[test]
fn erasing_a_proposals_fork_erases_its_effect_and_a_browsers_numbers_restate_an_entry() {
    let (desk, juniper) = desk_with("[governor.rules]\nall = { priority = 1, verdict = 'ask' }");
    let dream = opened(&juniper, "dream", json!({"summary": "zq8wombat"}));
    decide(&desk, &dream, "approve");
    juniper.call("persona.update", json!({"mood": "xv9numbat", "energy": 1})).ok();
    let told = || format!("{}{}", juniper.call("thought.list", json!({})).ok(), state(&juniper));
    for (secret, what) in [("zq8wombat", json!({"fork": dream["fork"]})), ("xv9numbat", json!({"text": "xv9numbat"}))] {
        assert!(told().contains(secret));
        let erasures = desk.ada.call("ledger.find", what).ok()["erasures"].to_string().replace(":1.0", ":1");
        desk.ada.call("ledger.redact", json!({"erasures": erasures.parse::<Value>().unwrap()})).ok();
        assert!(!told().contains(secret));
    }
    assert_eq!(juniper.call("gacha.pull", json!({})).code(), "not_allowed");
}

#[test]
fn a_retry_outlives_its_addressee_and_a_dry_run_tells_of_a_pause() {
    let (desk, juniper) = desk_with("");
    let (wren, note) = (desk.agent("wren"), json!({"payload": {"to": "wren"}, "key": "k"}));
    let first = opened(&juniper, "handoff_note", note.clone());
    assert_eq!(each(&wren.call("proposal.list", json!({"inbox": true})).ok()["proposals"], "id"), json!([first["id"]]));
    desk.ada.call("agent.revoke", json!({"name": "wren"})).ok();
    assert_eq!(opened(&juniper, "handoff_note", note), first);
    desk.ada.call("pause.set", json!({"paused": true})).ok();
    assert_eq!(propose(&juniper, "dream", json!({"dry_run": true})).ok()["refusal"]["code"], "paused");
}

#[test]
fn setting_a_mood_has_a_cooldown_unless_the_policy_lifts_it() {
    for (policy, second) in [("", "cooldown"), ("[actions]\nupdate = { cooldown_minutes = 0 }", "ok")] {
        let (desk, juniper) = desk_with(policy);
        let set = |input| juniper.call("persona.update", input).code().to_owned();
        let glad = json!({"mood": "glad"});
        assert_eq!([set(glad.clone()), set(glad), set(json!({"energy": 0.1}))], ["ok", "ok", second]);
        desk.leap(5 * 60);
        eventually(|| (set(json!({"mode": "focus"})) == "ok").then_some(()));
    }
}

#[test]
fn the_page_shows_the_humans_words_and_why_a_photo_waits_and_a_memory_can_be_forgotten() {
    let (desk, juniper) = desk_with("[bonds]\nphotos_from = 0");
    let page = || desk.view("/persona", json!({"name": "juniper"}));
    let memory = opened(&juniper, "memory_candidate", json!({"summary": "The heron on the lake"}));
    let fork = desk.ada.call("fork.get", json!({"id": memory["fork"]})).fork();
    desk.ada.rule_with(&fork, json!({"choices": ["approve"], "words": "Keep this one."})).ok();
    assert!(page().contains("Keep this one.") && page().contains("Forget it"));

    let recalls = || {
        ["memory.search", "persona.context"].map(|op| {
            let input = if op == "memory.search" { json!({"query": "heron"}) } else { json!({}) };
            juniper.call(op, input).ok().to_string().contains("heron")
        })
    };
    assert_eq!(recalls(), [true; 2]);
    desk.ada.call("memory.forget", json!({"id": memory["id"]})).ok();
    assert_eq!((recalls(), page().contains("Forget it")), ([false; 2], false));

    desk.ada.call("persona.configure", json!({"name": "juniper", "photos": true})).ok();
    let photo = opened(&juniper, "photo", json!({}));
    if photo["state"] == "evaluated" {
        decide(&desk, &photo, "approve");
    }
    assert_eq!(page().matches("It needs an executor").count(), 2);
    assert_eq!(desk.ada.call("memory.forget", json!({"id": photo["id"]})).code(), "invalid_input");
    desk.agent_with(json!({"name": "painter", "capabilities": ["execute"]}));
    assert!(page().contains("waits for an executor to claim it"));
    desk.ada.call("persona.configure", json!({"name": "juniper", "photos": false})).ok();
    assert!(page().contains("Photos are off for this persona"));
}
