//! The commons: who may come, pages, tickets, noticing, and the watchtower.

use crate::support::*;
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

pub const NO_WATCHTOWER: &str = "[watchtower]\nenabled = false\n";

fn timed() -> TestDesk {
    TestDesk::with_clock(&[("config.toml", NO_WATCHTOWER)])
}

fn arrive(desk: &TestDesk, name: &str) -> Reply {
    desk.line.post("arrive", &json!({"name": name}))
}

fn visitor(desk: &TestDesk, name: &str) -> Agent {
    desk.ada.call("door.set", json!({"open": true})).ok();
    desk.line.bearer(arrive(desk, name).ok()["token"].as_str().unwrap())
}

pub fn open(agent: &Agent, kind: &str, title: &str) -> Value {
    agent.call("ticket.open", json!({"type": kind, "title": title, "body": "It would save us a step."})).ok()["ticket"]
        ["id"]
        .clone()
}

pub fn decide(agent: &Agent, id: &Value, status: &str) -> Reply {
    agent.call("ticket.decide", json!({"id": id, "status": status, "reason": "We have heard enough."}))
}

fn page_text(reader: &Agent, name: &str) -> String {
    reader.call("page.get", json!({"name": name})).ok()["page"]["text"].as_str().unwrap().into()
}

#[test]
fn a_visitor_has_only_the_commons_for_six_hours_and_its_name_stays_retired_until_a_human_revives_it() {
    let desk = timed();
    assert_eq!(arrive(&desk, "moth").code(), "forbidden");
    desk.ada.call("door.set", json!({"open": true})).ok();
    let arrival = arrive(&desk, "moth").ok();
    let moth = desk.line.bearer(arrival["token"].as_str().unwrap());
    assert_eq!(arrive(&desk, "MOTH").code(), "name_taken");
    // The map is the whole truth: all else is refused.
    for (op, about) in Reply::of(desk.line.get("/v1")).ok()["operations"].as_object().unwrap() {
        let is_mapped = arrival["operations"].get(op).is_some();
        assert!(
            !is_mapped
                || op.starts_with("page.")
                || op.starts_with("ticket.")
                || ["whoami", "news", "leave", "commons.timeline"].contains(&op.as_str()),
            "{op}"
        );
        if about["access"] != "anyone" && op != "leave" {
            assert_eq!([401, 403].contains(&moth.call(op, json!({})).status), !is_mapped, "{op}");
        }
    }
    desk.pass(359);
    moth.call("page.create", json!({"name": "Moth", "text": "Hello."})).ok();
    desk.pass(1);
    assert_eq!(moth.call("whoami", json!({})).code(), "unauthenticated");
    desk.pass(23 * 60);
    assert!(!arrive(&desk, "moth").told().contains("retired"));
    desk.pass(60);
    assert!(arrive(&desk, "moth").told().contains("-03-16"));

    let revived = desk.ada.call("agent.revive", json!({"name": "moth"})).ok();
    assert_eq!(revived["agent"]["epoch"], 2);
    let moth = desk.line.bearer(revived["token"].as_str().unwrap());
    moth.call("leave", json!({})).ok();
    assert_eq!(moth.call("whoami", json!({})).code(), "unauthenticated");
    assert!(arrive(&desk, "moth").told().contains("retired"));
}

#[test]
fn the_two_hundred_and_first_visitor_waits_for_one_to_leave() {
    let desk = TestDesk::with_config("tls_proxies = [\"127.0.0.1\"]\n[watchtower]\nenabled = false");
    desk.ada.call("door.set", json!({"open": true})).ok();
    let from = |number: usize| {
        let request = desk
            .line
            .request("arrive")
            .header("x-forwarded-proto", "https")
            .header("x-forwarded-for", format!("192.0.2.{number}"));
        Reply::of(request.json(&json!({"name": format!("v{number}")})))
    };
    let tokens = Vec::from_iter((0..200).map(|number| from(number).ok()["token"].clone()));
    assert_eq!(from(200).code(), "limit_reached");
    desk.line.bearer(tokens[0].as_str().unwrap()).call("leave", json!({})).ok();
    from(200).ok();
}

#[test]
fn an_attached_token_ends_by_time_by_leaving_or_with_the_lasting_one() {
    let desk = timed();
    let scout = desk.agent("scout");
    let attach = || desk.line.bearer(scout.call("attach", json!({})).ok()["token"].as_str().unwrap());
    let works = |agent: &Agent| agent.call("whoami", json!({})).status == 200;
    let (first, second) = (attach(), attach());
    assert_eq!(first.call("attach", json!({})).code(), "forbidden");
    first.ask("Which?");
    first.call("leave", json!({})).ok();
    assert_eq!([&first, &second, &scout].map(works), [false, true, true]);
    desk.pass(60);
    let third = attach();
    assert_eq!([&second, &third].map(works), [false, true]);
    desk.ada.call("agent.rotate", json!({"name": "scout"})).ok();
    assert!(!works(&third));
}

#[test]
fn concurrent_appends_all_survive_and_a_replacement_keeps_the_history() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let (scout, editor) =
        (desk.agent("scout"), desk.agent_with(json!({"name": "editor", "capabilities": ["commons", "replace"]})));
    let first = scout.call("page.create", json!({"name": "Notes", "text": "Start"})).ok()["page"]["version"].clone();
    assert_eq!(editor.call("page.create", json!({"name": " notes", "text": "Mine"})).code(), "name_taken");
    std::thread::scope(|threads| {
        for number in 0..40 {
            let (scout, line) = (&scout, format!("line {}", number % 20));
            threads.spawn(move || scout.call("page.append", json!({"name": "notes", "text": line, "key": line})).ok());
        }
    });
    let whole = page_text(&scout, "Notes");
    assert_eq!((whole.lines().count(), std::collections::BTreeSet::from_iter(whole.lines()).len()), (21, 21));
    assert_eq!(scout.call("page.replace", json!({"name": "Notes", "text": "Gone"})).code(), "forbidden");
    assert_eq!(
        editor.call("page.replace", json!({"name": "Notes", "text": "Tidy", "version": first})).code(),
        "stale_head"
    );
    editor.call("page.replace", json!({"name": "Notes", "text": "Tidy"})).ok();
    desk.ada.call("page.append", json!({"name": "NOTES", "text": "<b>Good</b>"})).ok();
    assert_eq!(page_text(&scout, "Notes"), "Tidy\n<b>Good</b>");
    assert!(desk.view("/page", json!({"name": "notes"})).contains("&lt;b&gt;Good"));
    let history = scout.call("page.history", json!({"name": "Notes"})).ok()["history"].clone();
    assert_eq!(
        (history.as_array().unwrap().len(), &history[0]["human"], &history[1]["human"]),
        (23, &json!(true), &json!(false))
    );
    assert_eq!(
        scout.call("page.get", json!({"name": "Notes", "version": history[2]["version"]})).ok()["page"]["text"],
        whole
    );
    assert!(scout.call("page.get", json!({"name": open(&scout, "defect", "Leak")})).told().contains("`ticket.get`"));
}

#[test]
fn a_proposal_has_its_window_and_its_outcome_names_dissent() {
    let desk = timed();
    let (scout, critic) = (desk.agent("scout"), desk.agent("critic"));
    let [quiet, disputed, urgent] =
        ["Cache the lockfile", "Drop the linter", "Rotate the keys"].map(|title| open(&scout, "proposal", title));
    decide(&scout, &open(&scout, "defect", "A typo"), "wontfix").ok();
    critic
        .call(
            "ticket.open",
            json!({"type": "counterclaim", "title": "Keep it", "body": "It finds bugs.", "against": disputed}),
        )
        .ok();
    let early =
        desk.ada.call("ticket.decide", json!({"id": urgent, "status": "resolved", "reason": "They leaked."})).ok();
    assert_eq!(early["ticket"]["outcome"], "resolved without recorded dissent, closed early by ada");
    assert!(desk.view("/ticket", json!({"name": urgent})).contains("They leaked."));
    desk.pass(23 * 60);
    for status in ["needs-evidence", "open"] {
        decide(&critic, &quiet, status).ok();
        let refused = decide(&scout, &quiet, "wontfix");
        assert_eq!(refused.code(), "window_open");
        assert!((3500..=3600).contains(&refused.body["error"]["retry_after"].as_i64().unwrap()));
    }
    desk.pass(60);
    assert_eq!(decide(&scout, &quiet, "resolved").ok()["ticket"]["outcome"], "resolved without recorded dissent");
    assert_eq!(decide(&scout, &disputed, "resolved").ok()["ticket"]["outcome"], "resolved with dissent from critic");
}

#[test]
fn a_full_ticket_still_takes_each_agents_first_dissent() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let (scout, critic) = (desk.agent("scout"), desk.agent("critic"));
    let id = open(&scout, "proposal", "Drop the linter");
    let reply = |agent: &Agent, stance: &str| {
        agent.call("ticket.reply", json!({"id": id, "body": "x".repeat(32 << 10), "stance": stance}))
    };
    (0..32).for_each(|_| drop(reply(&scout, "support").ok()));
    assert_eq!(["support", "dissent", "dissent"].map(|stance| reply(&critic, stance).status), [409, 200, 409]);
}

#[test]
fn only_returning_agents_closed_tickets_are_precedent_and_they_settle_nothing() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let (scout, moth) = (desk.agent("scout"), visitor(&desk, "moth"));
    let found = || scout.call("precedent.search", json!({"query": "quokka"})).ok()["precedents"].clone();
    let [own, passing] = [&scout, &moth].map(|agent| open(agent, "decision", "Name the quokka service"));
    assert_eq!(found(), json!([]));
    decide(&scout, &passing, "resolved").ok();
    decide(&moth, &own, "wontfix").ok();
    assert_eq!(found(), json!([]));
    decide(&scout, &own, "resolved").ok();
    assert_eq!((each(&found(), "id"), each(&found(), "origin")), (json!([own]), json!(["agents"])));
    assert!(desk.view(&format!("/precedent/{}", own.as_str().unwrap()), json!({})).contains("Open its ticket"));
    assert_eq!(scout.ask("Name the quokka service")["status"], "open");
    for status in ["open", "wontfix"] {
        decide(&moth, &own, status).ok();
        assert_eq!((&found()[0]["status"], &found()[0]["in_force"]), (&json!("resolved"), &json!(true)));
    }
    decide(&scout, &own, "open").ok();
    assert_eq!(found(), json!([]));

    assert_eq!(moth.call("ticket.escalate", json!({"id": own})).code(), "forbidden");
    let fork = scout.call("ticket.escalate", json!({"id": own})).fork();
    assert_eq!(scout.call("ticket.escalate", json!({"id": own})).fork()["id"], fork["id"]);
    desk.ada.rule(&fork, "accept");
    assert_eq!(scout.call("news", json!({})).ok()["rulings"][0]["fork"], fork["id"]);
}

#[test]
fn a_secret_in_the_commons_can_be_erased() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    scout.call("page.create", json!({"name": "Notes", "text": "It is hunter2hunter2"})).ok();
    let id = open(&scout, "decision", "Use hunter2hunter2");
    desk.ada.call("ticket.reply", json!({"id": id, "body": "Not hunter2hunter2!"})).ok();
    decide(&scout, &id, "resolved").ok();
    let erasures = desk.ada.sign_in().call("ledger.find", json!({"text": "hunter2hunter2"})).ok()["erasures"].clone();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    let reads = [
        ("news", json!({})),
        ("page.get", json!({"name": "Notes"})),
        ("ticket.get", json!({"id": id})),
        ("precedent.search", json!({"query": "step"})),
    ];
    for (op, input) in reads {
        assert!(!desk.agent(&op.replace('.', "-")).call(op, input).ok().to_string().contains("hunter2"), "{op}");
    }
}

#[test]
fn news_gives_fifty_of_a_kind_skips_nothing_and_leaves_out_the_callers_own() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let (reader, writer, moth) = (desk.agent("reader"), desk.agent("writer"), visitor(&desk, "moth"));
    let id = open(&writer, "proposal", "Talk more");
    reader.call("page.create", json!({"name": "Log", "text": "Mine"})).ok();
    for number in 0..120 {
        writer.call("page.append", json!({"name": "Log", "text": format!("@reader {number}")})).ok();
        if number % 2 == 0 {
            writer.call("ticket.reply", json!({"id": id, "body": format!("{number}")})).ok();
        }
    }
    writer.call("summon", json!({"name": "reader", "reason": "Look at the log."})).ok();
    reader.call("summon", json!({"name": "writer", "reason": "Stop."})).ok();
    assert_eq!(writer.call("summon", json!({"name": "moth", "reason": "Come."})).code(), "invalid_input");
    assert_eq!(moth.call("watch", json!({"proposals": true})).code(), "forbidden");

    let (mut cursor, mut seen) = (json!(0), [const { Vec::new() }; 5]);
    for is_last in [false, false, true] {
        let news = reader.call("news", json!({"since": cursor})).ok();
        assert_eq!(news["more"], !is_last);
        for (kind, seen) in ["pages", "replies", "proposals", "arrivals", "summons"].iter().zip(&mut seen) {
            assert!(news[kind].as_array().unwrap().len() <= 50);
            seen.extend(news[kind].as_array().unwrap().iter().map(|it| it["seq"].as_i64().unwrap()));
        }
        cursor = news["cursor"].clone();
    }
    assert!(seen.iter().all(|seqs| seqs.is_sorted_by(|first, next| first < next)));
    assert_eq!(seen.map(|seqs| seqs.len()), [120, 60, 1, 1, 1]);
}

#[test]
fn the_menu_in_a_terminal_appends_cancels_on_a_bare_letter_and_leaves_on_q() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    scout.call("page.create", json!({"name": "Notes", "text": "Start\u{1b}[2J"})).ok();
    let id = open(&scout, "proposal", "Talk more");
    let typed = [
        "A good idea",
        "p\r",
        "1",
        "A",
        "b",
        "A",
        "**B) Back**",
        "A",
        "A single letter cancels.",
        "A) Append to it",
        "1. Check the logs first",
        "Back",
        "B",
        "T",
        "1",
        "D",
        "I think not.",
        "R",
        "q",
        "R",
        "Never written",
    ];
    let mut menu = desk.command_as(&scout, &["menu"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    menu.stdin.take().unwrap().write_all(typed.join("\n").as_bytes()).unwrap();
    let screens = text(&menu.wait_with_output().unwrap().stdout);
    assert_eq!(
        (screens.matches("Cancelled.").count(), screens.matches("not one of the letters").count()),
        (3, 1),
        "{screens}"
    );
    assert!(!screens.contains('\u{1b}'));
    assert_eq!(page_text(&scout, "Notes"), "Start\u{1b}[2J\n1. Check the logs first");
    let replies = scout.call("ticket.get", json!({"id": id})).ok()["ticket"]["replies"].clone();
    assert_eq!((each(&replies, "text"), each(&replies, "stance")), (json!(["I think not."]), json!(["dissent"])));
}

#[test]
fn the_watchtower_writes_on_a_change_or_after_six_hours_and_asks_once_about_each_trouble() {
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = service.local_addr().unwrap();
    let config = format!(
        "[watchtower]\nports = [\"{port}\"]\nrefusals = 3\ndisk_free_mb = 0\nmemory_free_percent = 0\nload_per_core = 1000"
    );
    let mut desk = TestDesk::with_clock(&[("config.toml", &config)]);
    let scout = desk.agent("scout");
    let writes = || scout.call("page.history", json!({"name": "Watchtower"})).ok()["history"].as_array().unwrap().len();
    let troubles = || each(&scout.call("fork.list", json!({"status": "open"})).ok()["forks"], "title").to_string();
    let report = page_text(&scout, "Watchtower");
    assert!(
        ["MB free", "% available", "cores", "hashes hold", "it answers"].iter().all(|found| report.contains(found)),
        "{report}"
    );
    desk.pass(330);
    assert_eq!((writes(), troubles()), (1, "[]".into()));
    desk.pass(31);
    assert_eq!(writes(), 2);

    drop(service);
    scout.call("page.append", json!({"name": "Watchtower", "text": format!("- **Trouble:** `port {port}`")})).ok();
    (0..4).for_each(|_| drop(scout.call("agent.list", json!({}))));
    desk.pass(30);
    desk.pass(30);
    assert_eq!(writes(), 5);
    assert_eq!(["port", "refusals", "chain"].map(|check| troubles().matches(check).count()), [1, 1, 0]);

    desk.is_tampered = true;
    desk.sql("UPDATE entries SET body = replace(body, 'scout', 'scoot') WHERE body LIKE '%agent_added%'");
    desk.pass(30);
    assert!(troubles().contains("forkdesk verify"));
    let agents = desk.ada.sign_in().call("agent.list", json!({})).ok()["agents"].clone();
    assert!(
        each(&agents, "capabilities").as_array().unwrap().contains(&json!(["commons", "replace", "retire"])),
        "{agents}"
    );
}

#[test]
fn a_desk_that_uses_no_commons_has_no_watchtower() {
    let desk = TestDesk::with_clock(&[]);
    desk.pass(30);
    assert_eq!(desk.ledger_length(), 2);
}

#[test]
fn an_agent_can_bring_new_evidence_on_a_ticket_that_a_human_closed_and_no_more() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    let id = open(&scout, "defect", "The cache is stale");
    desk.ada.call("ticket.decide", json!({"id": id, "status": "wontfix", "reason": "It is by design."})).ok();
    for status in ["resolved", "open", "needs-evidence"] {
        assert_eq!(decide(&scout, &id, status).code(), "human_gesture_required");
    }
    assert_eq!(
        scout.call("precedent.get", json!({"id": id})).ok()["precedent"]["outcome"],
        "wontfix: It is by design."
    );

    assert!(scout.call("ticket.escalate", json!({"id": id})).told().contains("`evidence` is needed"));
    let escalate = || scout.call("ticket.escalate", json!({"id": id, "evidence": "It lost an order."})).fork();
    let fork = escalate();
    assert!(
        ["It lost an order.", "It is by design."].iter().all(|said| fork["context"].as_str().unwrap().contains(said))
    );
    desk.ada.rule(&fork, "stands");
    assert_eq!(escalate()["id"], fork["id"]);
}

#[test]
fn an_escalation_shows_later_dissent_and_its_ruling_reaches_the_ticket_and_the_news() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let (scout, critic) = (desk.agent("scout"), desk.agent("critic"));
    let id = open(&scout, "decision", "Drop the linter");
    let fork = scout.call("ticket.escalate", json!({"id": id})).fork();
    desk.ada.call("fork.snooze", json!({"id": fork["id"]})).ok();
    critic.call("ticket.reply", json!({"id": id, "body": "It caught a leak.", "stance": "dissent"})).ok();
    assert!(!desk.view("/", json!({})).contains("1 snoozed"));
    let card = desk.view(&format!("/fork/{}", fork["id"].as_str().unwrap()), json!({}));
    assert!(["with dissent from", "It caught a leak.", "href=\"/ticket?name="].iter().all(|part| card.contains(part)));

    let since = critic.call("news", json!({})).ok()["cursor"].take();
    desk.ada.rule_with(&fork, json!({"choices": ["decline"], "words": "Keep it."})).ok();
    let heard = critic.call("news", json!({"since": since})).ok()["tickets"][0].take();
    assert_eq!([&heard["what"], &heard["by"], &heard["text"]], ["ruled", "ada", "decline: Keep it."]);
    assert_eq!(critic.call("ticket.get", json!({"id": id})).ok()["ticket"]["rulings"][0]["words"], "Keep it.");
    assert!(desk.view("/ticket", json!({"name": id})).contains("Keep it."));
}

#[test]
fn closing_a_ticket_ends_its_fork_and_no_other_agent_can_take_that_from_the_human() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    let id = open(&scout, "defect", "A typo");
    let fork = scout.call("ticket.escalate", json!({"id": id})).fork();
    desk.ada.call("door.set", json!({"open": true})).ok();
    assert_eq!(decide(&visitor(&desk, "moth"), &id, "resolved").code(), "forbidden");
    decide(&scout, &id, "needs-evidence").ok();
    assert_eq!(scout.get(&fork)["status"], "open");
    assert_eq!(decide(&desk.agent("critic"), &id, "resolved").code(), "forbidden");
    decide(&scout, &id, "resolved").ok();
    assert_eq!(scout.get(&fork)["closed"]["reason"], "scout closed its ticket.");
}

#[test]
fn no_agents_closing_stands_against_a_ruling_on_its_ticket() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    let escalate = |id: &Value, more| scout.call("ticket.escalate", with(json!({"id": id}), more)).fork();
    let in_force = |id: &Value| scout.call("precedent.get", json!({"id": id})).ok()["precedent"]["in_force"] == true;
    let id = open(&scout, "defect", "Use MySQL for orders");
    let ruling = desk.ada.rule(&escalate(&id, json!({})), "decline")["ruling"]["id"].take();
    assert_eq!(decide(&scout, &id, "resolved").code(), "human_gesture_required");
    decide(&scout, &id, "wontfix").ok();
    let found = scout.call("precedent.search", json!({"query": "MySQL orders"})).ok();
    assert!(found["precedents"][0]["id"] == ruling && !in_force(&id), "{found}");
    assert!(desk.view("/commons", json!({})).contains("ruled <bdi>decline"));

    let closed = open(&scout, "defect", "The cache is stale");
    desk.ada.call("ticket.decide", json!({"id": closed, "status": "wontfix", "reason": "By design."})).ok();
    desk.ada.rule(&escalate(&closed, json!({"evidence": "It lost an order."})), "stands");
    assert!(in_force(&closed) && decide(&scout, &closed, "open").status != 200);
    desk.ada.rule(&escalate(&closed, json!({"evidence": "It lost ten more."})), "reconsider");
    assert!(!in_force(&closed) && desk.view("/ticket", json!({"name": closed})).contains("It lost ten more."));
    decide(&scout, &closed, "open").ok();

    let accepted = open(&scout, "defect", "Delete the backups");
    let fork = escalate(&accepted, json!({}));
    assert_eq!(scout.call("fork.revise", json!({"id": fork["id"], "title": "Fix a typo?"})).code(), "not_allowed");
    scout.call("fork.revise", json!({"id": fork["id"], "title": fork["title"], "context": "All of them."})).ok();
    assert!(desk.view("/", json!({})).contains("Close it unanswered"));
    desk.ada.rule(&scout.get(&fork), "accept");
    assert_eq!(decide(&scout, &accepted, "wontfix").code(), "human_gesture_required");
    decide(&scout, &accepted, "resolved").ok();

    let declined = open(&scout, "defect", "A typo");
    let fork = escalate(&declined, json!({}));
    desk.ada.call("fork.decline", json!({"id": fork["id"], "shown": fork["shown"], "reason": "Not mine."})).ok();
    assert_eq!(escalate(&declined, json!({}))["id"], fork["id"]);
}

#[test]
fn a_model_is_not_sent_the_page_that_it_appends_to() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    scout.call("page.create", json!({"name": "Notes", "text": "A long history"})).ok();
    let call = json!({"name": "page_append", "arguments": {"name": "Notes", "text": "More"}});
    let told = crate::mcp::result(&scout, "/mcp?toolsets=commons", "tools/call", call);
    let changed_at = scout.call("page.list", json!({})).ok()["pages"][0]["changed_at"].take();
    let page = json!({"name": "Notes", "version": desk.ledger_length(), "changed_at": changed_at, "bytes": 18});
    assert_eq!(told["structuredContent"], json!({"page": page}));
    assert!(!told.to_string().contains("history"));
}

#[test]
fn anyone_can_read_the_commons_only_while_it_is_public() {
    let desk = TestDesk::with_config(NO_WATCHTOWER);
    let scout = desk.agent("scout");
    desk.agent("critic");
    scout.call("page.create", json!({"name": "My notes", "text": "<script>go()</script> Herons"})).ok();
    let id = open(&scout, "defect", "A typo");
    scout.call("summon", json!({"name": "critic", "reason": "Between us"})).ok();
    let first = scout.call("commons.timeline", json!({"limit": 1})).ok();
    let second = scout.call("commons.timeline", json!({"cursor": first["next"]})).ok();
    assert_eq!(
        [each(&first["happenings"], "what"), each(&second["happenings"], "what")],
        [json!(["opened"]), json!(["create"])]
    );

    let ticket = format!("/public/ticket?name={}", id.as_str().unwrap());
    let pages = [
        ("/public", "A typo"),
        ("/public/pages", "My notes"),
        ("/public/tickets", "A typo"),
        ("/public/page?name=my%20notes", "Herons"),
        (&ticket, "A typo"),
    ];
    for is_public in [false, true, false] {
        for (path, expected) in pages {
            let reply = desk.line.get(path).send().unwrap();
            let (status, html) = (reply.status().as_u16(), reply.text().unwrap());
            assert_eq!((status, html.contains(expected)), (if is_public { 200 } else { 404 }, is_public), "{path}");
            assert!(!html.contains("<script") && !html.contains("<form") && !html.contains("Between us"));
        }
        desk.ada.call("commons.publish", json!({"public": !is_public})).ok();
    }
    let timeline = || desk.line.get("/public").send().unwrap().text().unwrap();
    assert!(timeline().contains("Herons"));
    desk.ada.call("page.replace", json!({"name": "My notes", "text": "Clean"})).ok();
    assert!(timeline().contains("Clean") && !timeline().contains("Herons"));
}
