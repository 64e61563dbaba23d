//! The bridge, against test daemons that enforce Huginn's rules. The large, lossy run is in `tests/e2e`.

use crate::support::*;
use forkdesk_huginn::door::{self, Door, Said};
use forkdesk_huginn::{Document, Status};
use huginn_daemon::{Daemon, Faults};
use serde_json::{Value, json};

pub fn config(instance: &str, daemon: &Daemon) -> String {
    format!("[[minds]]\ninstance = {instance:?}\nendpoint = {:?}\ncampaigns = [\"Demo*\"]\n", daemon.endpoint())
}

fn bridged() -> (TestDesk, Daemon) {
    let mind = Daemon::start("eureka", Faults::default());
    (TestDesk::with_config(&config("eureka", &mind)), mind)
}

pub fn question(label: &str) -> Value {
    json!({"kind": "question", "value": {
        "campaign": "demo", "label": label, "title": format!("Which {label}?"), "question": "It is small.",
        "options": options(), "recommended": "keep", "depends": ["The schema"], "asked_on": "2026-10-21",
    }})
}

fn ruling(label: &str, more: Value) -> Value {
    let value = json!({
        "campaign": "demo", "label": label, "title": format!("On {label}"), "ruling": "So it is.",
        "ruled_on": "2026-10-22", "precedents": [], "authority": "Operator",
    });
    json!({"kind": "ruling", "value": with(value, more)})
}

fn answer(label: &str, more: Value) -> Value {
    ruling(label, with(json!({"answers": format!("demo:question:{label}"), "choice": "drop"}), more))
}

fn resolution(subject: &str, outcome: Value) -> Value {
    json!({"kind": "resolution", "value": {
        "subject": forkdesk_huginn::Ref::of(subject), "sequence": 1, "outcome": outcome, "rationale": "",
        "resolved_on": "2026-10-23",
    }})
}

fn withdrawal(subject: &str) -> Value {
    resolution(subject, json!({"Withdrawn": {"reason": "Moot."}}))
}

pub fn admit(mind: &Daemon, document: Value) {
    mind.admit(&[serde_json::from_value(document).unwrap()]).unwrap();
}

pub fn stored(mind: &Daemon, kind: &str) -> Vec<Value> {
    let all = mind.documents().into_iter().filter(|view| view.document.kind() == kind);
    all.map(|view| json!(view.document)["value"].take()).collect()
}

fn open_forks(desk: &TestDesk) -> Vec<Value> {
    desk.ada.call("fork.list", json!({"status": "open"})).ok()["forks"].as_array().unwrap().clone()
}

fn open_fork_of(desk: &TestDesk, label: &str) -> Value {
    let id = format!("demo:question:{label}");
    eventually(|| open_forks(desk).into_iter().find(|fork| fork["mind"]["question"] == id))
}

pub fn mirrored(desk: &TestDesk, mind: &Daemon, label: &str) -> Value {
    admit(mind, question(label));
    open_fork_of(desk, label)
}

/// The fork, once the field at `pointer` has this value.
fn once(desk: &TestDesk, fork: &Value, pointer: &str, value: &str) -> Value {
    let read = || desk.ada.call("fork.get", json!({"id": fork["id"]})).fork();
    eventually(|| Some(read()).filter(|fork| fork.pointer(pointer).is_some_and(|found| found == value)))
}

pub fn admitted(desk: &TestDesk, fork: &Value) -> Value {
    once(desk, fork, "/ruling/delivery/state", "admitted")
}

fn decisions(desk: &TestDesk) -> Vec<Value> {
    desk.ada.call("precedent.list", json!({})).ok()["precedents"].as_array().unwrap().clone()
}

fn decision(desk: &TestDesk, label: &str) -> Value {
    eventually(|| decisions(desk).into_iter().find(|it| it["source"] == format!("demo:ruling:{label}")))
}

/// Leaves one of each of the bridge's entries in the ledger, and returns their forks.
pub fn furnish(desk: &TestDesk, mind: &Daemon, agent: &Agent) -> [Value; 2] {
    let ruled = admitted(desk, &desk.ada.rule(&mirrored(desk, mind, "ruled"), "keep"));
    let beaten = mirrored(desk, mind, "beaten");
    mind.set_up(false);
    desk.ada.rule(&beaten, "keep");
    admit(mind, answer("beaten", json!({})));
    mind.set_up(true);
    let claimed = decision(desk, "beaten");
    desk.ada
        .call("precedent.vouch", json!({"id": claimed["id"], "shown": claimed["claim"]["shown"], "stands": true}))
        .ok();
    [ruled, beaten].map(|fork| agent.get(&fork))
}

#[test]
fn a_mind_is_presented_by_its_own_persona_and_falls_under_the_stakes_policy() {
    let mind = Daemon::start("eureka", Faults::default());
    mind.set_persona(json!({"publicName": "Sindri", "privateNotes": "Hush."}));
    let desk = TestDesk::with_config(&(config("eureka", &mind) + "[high_stakes]\nagents = [\"mind:*\"]\n"));
    assert_eq!(mirrored(&desk, &mind, "a")["stakes"], "high");
    let page = desk.view("/", json!({}));
    assert!(page.contains("Sindri") && !page.contains("Hush"));
}

#[test]
fn the_humans_words_reach_the_mind_verbatim_and_a_change_of_mind_supersedes_there() {
    let (desk, mind) = bridged();
    let fork = mirrored(&desk, &mind, "db");
    assert_eq!([&fork["context"], &fork["recommended"], &fork["depends"][0]], ["It is small.", "keep", "The schema"]);
    for (unfit, code) in [
        (json!({"words": "Neither."}), "invalid_input"),
        (json!({"choices": ["keep"], "words": "é".repeat(2001)}), "too_large"),
    ] {
        assert_eq!(desk.ada.rule_with(&fork, unfit).code(), code);
    }
    assert_eq!(desk.ada.call("fork.remark", json!({"id": fork["id"], "words": "Why?"})).code(), "invalid_input");

    let words = format!(" <b>\r\n{}", "é".repeat(1997));
    let ruled = desk.ada.rule_with(&fork, json!({"choices": ["drop"], "words": words})).fork();
    assert_eq!(ruled["ruling"]["delivery"], json!({"state": "pending"}));
    let first = admitted(&desk, &fork);
    let id = format!("demo:ruling:{}", first["ruling"]["id"].as_str().unwrap());
    assert_eq!(first["ruling"]["delivery"]["receipt"], mind.view(&id).unwrap().admission.receipt_id);

    mind.lose_next_admit_reply();
    desk.ada.rule(&first, "keep");
    let second = admitted(&desk, &fork);
    desk.ada.rule(&second, "drop");
    admitted(&desk, &fork);
    let rulings = json!(stored(&mind, "ruling"));
    assert_eq!(each(&rulings, "operator_quote"), json!([words, null, null]));
    assert_eq!(each(&rulings, "choice"), json!(["drop", "keep", "drop"]));
    assert_eq!([&rulings[1]["ruling"], &rulings[1]["authority"]], ["The operator chose keep.", "Operator"]);
    let rulings = mind.documents().into_iter().filter(|view| matches!(view.document, Document::Ruling(_)));
    assert_eq!(Vec::from_iter(rulings.map(|view| view.status == Status::InForce)), [false, false, true]);

    mirrored(&desk, &mind, "later");
    assert_eq!(each(&json!(decisions(&desk)), "origin"), json!(["desk", "desk", "desk"]));
    assert_eq!(open_forks(&desk).len(), 1);
}

#[test]
fn the_mind_stays_the_owner_of_its_questions() {
    let (desk, mind) = bridged();
    let (withdrawn, answered) = (mirrored(&desk, &mind, "a"), mirrored(&desk, &mind, "b"));
    admit(&mind, withdrawal("demo:question:a"));
    admit(&mind, answer("b", json!({"authority": "Mind"})));
    assert_eq!(once(&desk, &withdrawn, "/closed/how", "in_its_mind")["closed"]["reason"], "Withdrawn: Moot.");
    let closed = once(&desk, &answered, "/status", "withdrawn");
    assert!(closed["closed"]["reason"].as_str().unwrap().starts_with("Answered elsewhere, by demo:ruling:b."));
    let hit = decision(&desk, "b");
    assert_eq!(
        [&hit["origin"], &hit["chosen"][0]["text"], &hit["claim"]["verdict"]],
        ["mind", "drop: Drop it", "unchecked"]
    );
    assert_eq!([&hit["authority"], &hit["words"]], [&Value::Null; 2]);

    admit(&mind, withdrawal("demo:resolution:question.a.n1"));
    let reopened = open_fork_of(&desk, "a");
    assert_ne!(reopened["id"], withdrawn["id"]);
    let decline = |reason: &str| json!({"id": reopened["id"], "shown": reopened["shown"], "reason": reason});
    assert_eq!(desk.ada.call("fork.decline", decline(&"x".repeat(1001))).code(), "too_large");
    desk.ada.call("fork.decline", decline("Not mine.")).ok();
    once(&desk, &reopened, "/closed/delivery/state", "admitted");
    let last = stored(&mind, "resolution").pop().unwrap();
    assert_eq!([&last["sequence"], &last["outcome"]], [&json!(2), &json!({"Withdrawn": {"reason": "Not mine."}})]);
}

#[test]
fn nothing_is_lost_or_doubled_across_restarts_and_a_refused_ruling_is_not_in_force() {
    let (mind, other) = (Daemon::start("eureka", Faults::default()), Daemon::start("void", Faults::default()));
    let mut desk = TestDesk::with_config(&(config("eureka", &mind) + &config("void", &other)));
    let [kept, beaten, gone, waiting] = ["a", "b", "c", "d"].map(|label| mirrored(&desk, &mind, label));
    mind.set_up(false);
    let pending = desk.ada.rule(&kept, "keep");
    desk.ada.rule_with(&beaten, json!({"choices": ["keep"], "words": "Zanzibar."})).ok();
    let change = json!({"choices": ["drop"], "supersedes": pending["ruling"]["id"]});
    assert_eq!(desk.ada.rule_with(&pending, change).code(), "stale_fork");
    admit(&mind, answer("b", json!({"authority": "Mind"})));
    admit(&mind, withdrawal("demo:question:c"));
    admitted(&desk, &desk.ada.rule(&mirrored(&desk, &other, "elsewhere"), "keep"));
    eventually(|| desk.view("/", json!({})).contains("The mind eureka is unreachable").then_some(()));
    assert_eq!(each(&json!(open_forks(&desk)), "id"), json!([gone["id"], waiting["id"]]));

    desk.kill();
    mind.set_up(true);
    mind.lose_next_admit_reply();
    desk.restart();
    eventually(|| (stored(&mind, "ruling").len() == 2).then_some(()));
    desk.kill();
    desk.restart();

    admitted(&desk, &kept);
    let beaten = once(&desk, &beaten, "/refused/0/delivery/state", "refused");
    assert_eq!([&beaten["ruling"], &beaten["status"]], [&Value::Null, &json!("withdrawn")]);
    assert_eq!(beaten["refused"][0]["words"], "Zanzibar.");
    assert_eq!(desk.ada.call("precedent.search", json!({"query": "zanzibar"})).ok()["precedents"], json!([]));
    once(&desk, &gone, "/status", "withdrawn");
    assert_eq!(each(&json!(stored(&mind, "ruling")), "answers"), json!(["demo:question:b", "demo:question:a"]));
    assert_eq!(each(&json!(open_forks(&desk)), "id"), json!([waiting["id"]]));
    assert!(desk.view("/", json!({})).contains("resolved in the meantime"));
}

#[test]
fn a_refused_change_of_mind_leaves_the_earlier_ruling() {
    let (desk, mind) = bridged();
    let first = admitted(&desk, &desk.ada.rule(&mirrored(&desk, &mind, "a"), "keep"));
    // Another writer takes the label that the next ruling will have.
    admit(&mind, ruling(&format!("{}-r2", first["id"].as_str().unwrap()), json!({})));
    desk.ada.rule(&first, "drop");
    let fork = once(&desk, &first, "/refused/0/delivery/state", "refused");
    assert_eq!([&fork["ruling"], &fork["superseded"]], [&first["ruling"], &json!([])]);
    eventually(|| desk.view("/", json!({})).contains("1 unverified ruling").then_some(()));
    desk.ada.rule(&fork, "drop");
    assert_eq!(admitted(&desk, &fork)["ruling"]["choices"], json!(["drop"]));

    let (reader, receipt) = (desk.agent("reader"), desk.data().with_file_name("receipt.json"));
    let written = desk.command_as(&reader, &["receipt", fork["id"].as_str().unwrap()]).output().unwrap();
    std::fs::write(&receipt, written.stdout).unwrap();
    let proved =
        desk.command(&["verify", "--receipt", receipt.to_str().unwrap(), "--root", &desk.ada.id()]).output().unwrap();
    assert!(
        proved.status.success()
            && !text(&proved.stdout).contains("its mind")
            && !text(&proved.stdout).contains("Its mind"),
        "{proved:?}"
    );
}

#[test]
fn a_question_raised_in_a_minds_campaign_goes_there_and_appears_once() {
    let (desk, mind) = bridged();
    let (agent, lead) = (desk.agent("builder"), desk.agent("lead"));
    let raise = |campaign: &str, more: Value| {
        agent.raise("Which?", with(json!({"campaign": campaign, "recommended": "keep"}), more))
    };
    for unfit in [json!({"recommended": null}), json!({"multi": true}), json!({"context": "x".repeat(4001)})] {
        assert!(raise("demo", unfit).told().contains("the mind eureka"));
    }
    let outside = raise("web", json!({})).fork();
    assert_eq!(agent.call("fork.revise", json!({"id": outside["id"], "campaign": "demo"})).code(), "not_allowed");

    let options = json!([{"label": "Keep it", "text": "Safe"}, {"label": "drop", "text": "Small"}]);
    let fork = raise("demo", json!({"options": options, "recommended": "Keep it"})).fork();
    once(&desk, &fork, "/delivery/state", "admitted");
    assert_eq!(agent.call("fork.revise", json!({"id": fork["id"], "title": "And?"})).code(), "not_allowed");
    mirrored(&desk, &mind, "later");
    assert_eq!(open_forks(&desk).len(), 3);
    assert_eq!(stored(&mind, "question")[0]["options"][0], json!({"label": "option-1", "text": "Keep it: Safe"}));
    desk.ada.rule(&fork, "Keep it");
    assert_eq!(agent.wait(&fork, 20.0)["ruling"]["choices"], json!(["Keep it"]));
    admitted(&desk, &fork);

    let told = raise("demo", json!({})).fork();
    let elsewhere =
        json!({"id": told["id"], "reason": "Asked.", "how": "answered_elsewhere", "answer": {"choices": ["drop"]}});
    agent.call("fork.withdraw", elsewhere).ok();
    admitted(&desk, &desk.ada.rule(&told, "drop"));

    desk.ada.call("standing.add", json!({"scope": {"effect": "delegate", "agent": "lead", "campaign": "demo-2"}})).ok();
    let delegated = raise("demo-2", json!({})).fork();
    let answer = json!({"id": delegated["id"], "shown": delegated["shown"], "choices": ["drop"], "reason": "Small."});
    lead.call("fork.answer", answer).ok();
    admitted(&desk, &delegated);
    desk.ada.call("standing.add", json!({"scope": {"effect": "default", "campaign": "demo-3", "wait": 1}})).ok();
    admitted(&desk, &raise("demo-3", json!({})).fork());

    let rulings = json!(stored(&mind, "ruling"));
    assert_eq!(each(&rulings, "authority"), json!(["Operator", "Operator", "Mind", "Defaulted"]));
    assert_eq!(each(&rulings, "choice"), json!(["option-1", "drop", "drop", "keep"]));
    assert_eq!(each(&rulings, "operator_quote"), json!([null, null, null, null]));
}

#[test]
fn an_operator_ruling_that_was_not_signed_here_can_be_countersigned_or_disowned() {
    let mind = Daemon::start("eureka", Faults::default());
    admit(&mind, ruling("old", json!({})));
    let mut desk = TestDesk::with_config(&config("eureka", &mind));
    assert_eq!(decision(&desk, "old")["claim"]["verdict"], "unchecked");
    let fork = mirrored(&desk, &mind, "forged");
    desk.kill();
    admit(&mind, ruling("true", json!({})));
    admit(&mind, answer("forged", json!({"operator_quote": "Do as you like."})));
    desk.restart();
    let (honest, forged) = (decision(&desk, "true"), decision(&desk, "forged"));
    assert_eq!([&honest["claim"]["verdict"], &forged["claim"]["verdict"]], ["unverified"; 2]);
    let page = eventually(|| Some(desk.view("/", json!({}))).filter(|page| page.contains("Nothing waits")));
    assert!(page.contains("2 unverified rulings"));

    let vouch = |it: &Value, stands: bool| {
        desk.ada.call("precedent.vouch", json!({"id": it["id"], "shown": it["claim"]["shown"], "stands": stands}))
    };
    assert_eq!(vouch(&with(honest.clone(), json!({"claim": {"shown": "other"}})), true).code(), "stale_fork");
    assert_eq!(vouch(&honest, true).ok()["precedent"]["claim"]["verdict"], "countersigned");
    assert_eq!(vouch(&honest, false).code(), "already_closed");
    assert_eq!(vouch(&forged, false).ok()["precedent"]["in_force"], false);
    assert_ne!(open_fork_of(&desk, "forged")["id"], fork["id"]);
    assert_ne!(mind.view("demo:ruling:forged").unwrap().status, Status::InForce);
    mirrored(&desk, &mind, "later");
    assert_eq!(decisions(&desk).len(), 3);
    assert!(!desk.view("/", json!({})).contains("unverified"));
}

fn erase(desk: &TestDesk, what: Value) {
    let erasures = desk.ada.call("ledger.find", what).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
}

#[test]
fn what_was_erased_is_not_mirrored_again_and_the_ruling_still_arrives() {
    let (mut desk, mind) = bridged();
    let [secret, ruled] = ["a", "b"].map(|label| mirrored(&desk, &mind, label));
    admit(&mind, ruling("forged", json!({})));
    let forged = decision(&desk, "forged");
    mind.set_up(false);
    desk.ada.rule_with(&ruled, json!({"choices": ["drop"], "words": "Hush."})).ok();
    for what in [json!({"fork": secret["id"]}), json!({"fork": ruled["id"]}), json!({"text": "On forged"})] {
        erase(&desk, what);
    }
    desk.ada
        .call("precedent.vouch", json!({"id": forged["id"], "shown": forged["claim"]["shown"], "stands": false}))
        .ok();
    desk.kill();
    mind.set_up(true);
    admit(&mind, ruling("later", json!({"authority": "Mind"})));
    desk.restart();
    decision(&desk, "later");
    admitted(&desk, &ruled);
    assert_eq!(open_forks(&desk).len(), 0);
    assert_eq!(mind.view("demo:question:a").unwrap().status, Status::InForce);
    assert_ne!(mind.view("demo:ruling:forged").unwrap().status, Status::InForce);
    let sent = &stored(&mind, "ruling")[2];
    assert_eq!([&sent["choice"], &sent["operator_quote"]], [&json!("drop"), &Value::Null]);

    admit(&mind, answer("a", json!({"title": "Which a?"})));
    decision(&desk, "a");
    let all = json!(decisions(&desk));
    assert_eq!(each(&all, "title"), json!(["[erased]", "[erased]", "On later", "[erased]"]));
    assert!(!all.to_string().contains("It is small."));
}

#[test]
fn erasing_a_question_erases_the_record_of_its_answer_in_the_mind() {
    let (desk, mind) = bridged();
    let fork = mirrored(&desk, &mind, "a");
    admit(&mind, answer("a", json!({})));
    assert!(decision(&desk, "a").to_string().contains("It is small."));
    erase(&desk, json!({"fork": fork["id"]}));
    assert!(!crate::redaction::files_hold(&desk, "It is small."));
}

#[test]
fn an_asker_hears_of_a_refusal_and_of_the_answer_that_came_first() {
    let (desk, mind) = bridged();
    let agent = desk.agent("builder");
    let fork = agent.raise("Which?", json!({"campaign": "demo", "recommended": "keep"})).fork();
    once(&desk, &fork, "/delivery/state", "admitted");
    mind.set_up(false);
    desk.ada.rule(&fork, "keep");
    let cursor = agent.call("news", json!({})).ok()["cursor"].take();
    admit(&mind, ruling("first", json!({"answers": fork["mind"]["question"], "choice": "drop"})));
    mind.set_up(true);
    let first = decision(&desk, "first");
    once(&desk, &fork, "/status", "withdrawn");
    let news = agent.call("news", json!({"since": cursor})).ok();
    assert_eq!([&news["refused"][0]["fork"], &news["closed"][0]["settled_by"]], [&fork["id"], &first["id"]]);
}

#[test]
fn the_command_line_checks_a_connection() {
    let (desk, mind) = bridged();
    admit(&mind, question("db"));
    let run = |args: &[&str]| {
        let output = desk.command(&[&["huginn"], args, &["--endpoint", &mind.endpoint()]].concat()).output().unwrap();
        (output.status.success(), text(&[output.stdout, output.stderr].concat()))
    };
    assert!(run(&["whoami"]).1.starts_with("eureka: "));
    assert_eq!(run(&["open"]), (true, "demo:question:db: Which db?\n1 open\n".into()));
    assert!(run(&["view", "demo:question:db"]).1.contains("It is small."));
    assert!(!run(&["view", "demo:question:none"]).0 && !run(&["whoami", "--instance", "void"]).0);
}

#[test]
fn huginns_documents_import_as_records_and_open_forks() {
    let desk = TestDesk::open();
    let (agent, folder) = (desk.agent("mover"), tempfile::tempdir().unwrap());
    let superseded = json!({"Superseded": {"by": [forkdesk_huginn::Ref::of("demo:ruling:new")]}});
    let documents = json!([
        question("open"), question("answered"), question("moot"), question("again"), answer("answered", json!({})),
        withdrawal("demo:question:moot"), withdrawal("demo:question:again"), withdrawal("demo:resolution:question.again.n1"),
        resolution("demo:ruling:answered", superseded), {"kind": "question", "value": {"label": "broken"}},
    ]);
    std::fs::write(folder.path().join("all.json"), format!("\u{feff}{documents:#}").replace('\n', "\r\n")).unwrap();
    std::fs::write(folder.path().join("one.json"), ruling("new", json!({})).to_string()).unwrap();
    let import = || {
        let output = desk.command_as(&agent, &["import", "--json", folder.path().to_str().unwrap()]).output().unwrap();
        let counts: Value = serde_json::from_slice(&output.stdout).unwrap();
        ["imported", "unchanged", "skipped"].map(|count| counts[count].as_i64().unwrap())
    };
    assert_eq!([import(), import()], [[4, 0, 3], [0, 4, 3]]);
    assert_eq!(each(&json!(open_forks(&desk)), "title"), json!(["Which again?", "Which open?"]));
    let (old, new) = (decision(&desk, "answered"), decision(&desk, "new"));
    assert_eq!(
        [&old["superseded_by"], &old["origin"], &old["authority"]],
        [&new["id"], &json!("imported"), &Value::Null]
    );
}

#[test]
fn the_example_config_gives_each_campaign_its_persona() {
    let mind = Daemon::start("eureka", Faults::default());
    let example = include_str!("../../../../deploy/gamecult.toml").replace("rudp://127.0.0.1:7500", &mind.endpoint());
    let desk = TestDesk::with_config(&example);
    for (campaign, persona) in [
        ("CultLib", "Libby"),
        ("brokkr-x", "Libby"),
        ("brush-tree", "Nibu"),
        ("rps", "Kiko"),
        ("heimdall", "Heimdall"),
        ("unlisted", "Eureka"),
    ] {
        let mut asked = question("a");
        asked["value"]["campaign"] = campaign.into();
        admit(&mind, asked);
        let fork = eventually(|| open_forks(&desk).into_iter().find(|fork| fork["campaign"] == campaign));
        assert!(
            desk.view(&format!("/fork/{}", fork["id"].as_str().unwrap()), json!({})).contains(persona),
            "{campaign}"
        );
    }
}

fn with_a_socket() -> (TestDesk, Daemon, Door) {
    let mind = Daemon::start("eureka", Faults::default());
    let desk = TestDesk::with_config(&(config("eureka", &mind) + "socket = 'desk.sock'"));
    let socket = desk.home.path().join("desk.sock");
    mind.open_door(&socket);
    (desk, mind, Door { instance: "eureka".into(), socket })
}

#[test]
fn a_ruling_goes_through_the_socket_and_a_change_of_mind_retracts_it_there() {
    let (desk, mind, _) = with_a_socket();
    let fork = mirrored(&desk, &mind, "cache");
    let ruled =
        admitted(&desk, &desk.ada.rule_with(&fork, json!({"choices": ["keep"], "words": " For now.\n"})).fork());
    admitted(&desk, &desk.ada.rule(&ruled, "drop"));
    let answers = json!(mind.answers());
    assert_eq!(each(&answers, "code"), json!([null, null, null]));
    assert_eq!(
        [each(&answers, "choice"), each(&answers, "retracts")],
        [json!(["keep", null, "drop"]), json!([null, "n1", null])]
    );
    assert_eq!(
        [&answers[0]["note"], &answers[0]["answerer"], &answers[0]["authority"]],
        [" For now.\n", "ada", "Operator"]
    );

    let (later, last) = (mirrored(&desk, &mind, "later"), question("last"));
    mind.refuse_operators();
    assert_eq!(admitted(&desk, &desk.ada.rule(&later, "keep"))["ruling"]["delivery"]["receipt"], "desk_answer n1");
    // Its question stays open in the mind, and is not asked again, even when everything is read afresh.
    let mut desk = desk;
    desk.restart();
    admit(&mind, last);
    assert_eq!(json!([open_fork_of(&desk, "last")]), json!(open_forks(&desk)));
}

#[test]
fn a_card_closes_when_it_is_answered_at_the_socket_and_comes_back_if_that_is_retracted() {
    let (desk, mind, door) = with_a_socket();
    let [fork, ..] = ["cache", "b", "c"].map(|label| mirrored(&desk, &mind, label));
    let id = "demo:question:cache";
    let forkdesk_huginn::Document::Question(question) = mind.view(id).unwrap().document else { panic!() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let say = |said, request_id| {
        let options_hash = &door::options_hash(&question);
        let answer =
            door::Answer { subject: "bob", question: id, options_hash, said, at: "2027-01-01T00:00:00Z", request_id };
        runtime.block_on(door.answer(&answer)).unwrap().unwrap()
    };
    say(Said::Answer { choice: Some("drop"), note: Some("Too costly") }, "1");
    let closed = once(&desk, &fork, "/closed/how", "in_its_mind");
    assert_eq!(closed["closed"]["reason"], "It was answered at the mind's own desk by bob: drop. Too costly");
    assert_eq!(open_forks(&desk).len(), 2);
    say(Said::Retraction("n1"), "2");
    assert_ne!(open_fork_of(&desk, "cache")["id"], fork["id"]);
}

#[test]
fn questions_still_come_while_the_socket_is_down_and_a_ruling_waits_for_it() {
    let mind = Daemon::start("eureka", Faults::default());
    let desk = TestDesk::with_config(&(config("eureka", &mind) + "socket = 'desk.sock'"));
    let ruled = desk.ada.rule(&mirrored(&desk, &mind, "cache"), "keep");
    mirrored(&desk, &mind, "later");
    eventually(|| desk.view("/", json!({})).contains("but its socket does not").then_some(()));
    mind.open_door(&desk.home.path().join("desk.sock"));
    admitted(&desk, &ruled);
}

#[test]
fn the_options_hash_is_that_of_the_fork_card_contract() {
    let hash = |title: &str| {
        let options = json!([{"label": "a", "text": "x"}, {"label": "b", "text": "y"}]);
        let said = json!({"title": title, "question": "Line one\nLine two — 😀", "options": options, "recommended": "a", "depends": []});
        door::options_hash(&serde_json::from_value(with(question("q")["value"].take(), said)).unwrap())
    };
    let expected = "71d5c413478ad06aaa1cbdd9e91c53f0cb4cef1dbd4c51bf3d473bccc6a5a272";
    assert_eq!([hash("Café “desk”"), hash("Cafe\u{301} “desk”")], [expected; 2]);
}

#[test]
fn a_disowning_that_the_mind_refuses_shows_on_the_desk() {
    let (desk, mind) = bridged();
    mirrored(&desk, &mind, "first");
    admit(&mind, ruling("forged", json!({})));
    let forged = decision(&desk, "forged");
    mind.refuse_operators();
    desk.ada
        .call("precedent.vouch", json!({"id": forged["id"], "shown": forged["claim"]["shown"], "stands": false}))
        .ok();
    eventually(|| desk.view("/", json!({})).contains("refused your disowning").then_some(()));
}
