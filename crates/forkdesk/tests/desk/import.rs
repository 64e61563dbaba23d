//! `forkdesk import` and `forkdesk export --adr`.

use crate::support::*;
use forkdesk_rules::precedent::Precedent;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

fn write(desk: &TestDesk, path: &str, content: impl AsRef<[u8]>) {
    let path = desk.home.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

#[track_caller]
fn run(desk: &TestDesk, agent: &Agent, args: &[&str]) -> Value {
    let output = desk.command_as(agent, &[args, &["--json"]].concat()).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Imported, unchanged and skipped.
#[track_caller]
fn import(desk: &TestDesk, agent: &Agent, args: &[&str]) -> [u64; 3] {
    let report = run(desk, agent, &[&["import"], args].concat());
    ["imported", "unchanged", "skipped"].map(|count| report[count].as_u64().unwrap())
}

fn listed(agent: &Agent, campaign: &str) -> Vec<Value> {
    let page = agent.call("precedent.list", json!({"campaign": campaign, "limit": 500})).ok();
    page["precedents"].as_array().unwrap().clone()
}

/// One field of each superseded record, and of its successor.
fn supersessions(records: &[Value], field: &str) -> Value {
    let successor = |old: &Value| records.iter().find(|new| new["id"] == old["superseded_by"]).unwrap();
    let old = records.iter().filter(|record| !record["superseded_by"].is_null());
    old.map(|old| json!([old[field], successor(old)[field]])).collect()
}

fn nygard(title: &str, status: &str) -> String {
    format!("# {title}\n\nDate: 2024-05-06\n\n## Status\n\n{status}\n\n## Context\n\nWhy.\n\n## Decision\n\nWe will.\n")
}

fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().into(), text(&std::fs::read(path).unwrap())))
        .collect()
}

#[test]
fn each_format_gives_its_title_date_status_and_choice() {
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    let image =
        format!("# Draw\n\nStatus: Approved\n\n## Decision\n\n![](data:image/png;base64,{})", "A".repeat(300_000));
    let cases = [
        (
            "\u{feff}# 1. Use Rust\r\n\r\nDate: 2nd March 2020\r\n\r\n## Status\r\n\r\nAccepted\r\n\r\n## Decision\r\n\r\nYes.",
            json!(["Use Rust", "2020-03-02", "Accepted", true, []]),
        ),
        (
            "---\nstatus: 'on hold'\ndate: 2021-01-02\nnav: [\n---\n# Queue\n## Considered Options\n* [Kafka](k.html)\n* NATS, with JetStream\n  * small\n## Decision Outcome\nChosen option: \"NATS\", because Kafka is big.\n```\n# Not a title\nStatus: rejected\n```",
            json!(["Queue", "2021-01-02", "on hold", false, ["NATS, with JetStream"]]),
        ),
        (
            "Cache\n=====\n\n* **Status**: ~~Proposed~~ Accepted\n* **Date:** 03/04/2021\n\nOptions\n-------\n\n### Option A: Redis\n### Option B: None\n\nDecision\n--------\n\nWe go with option B.",
            json!(["Cache", "03/04/2021", "Accepted", true, ["Option B: None"]]),
        ),
        (
            "# ADR-4: Logs\n\n| Status | Date | Author |\n|---|---|---|\n| Rejected | 25/12/2021 | Bo |\n\n## Decision\nNo.",
            json!(["Logs", "2021-12-25", "Rejected", false, []]),
        ),
        (
            "# ADR 5 - Auth\n\n| | |\n|--|--|\n| **Status** | ✅ Accepted |\n| Date | Sept 3, 2022 |\n| Superseded by | — |\n\n## Decision\n### D1: Tokens\n### D2: Keys",
            json!(["Auth", "2022-09-03", "✅ Accepted", true, []]),
        ),
        (
            "# Sessions\n\nIn the context of the shop, facing many servers, we decided for a database, accepting a join.",
            json!(["Sessions", null, null, true, []]),
        ),
        (
            "# Use a template engine\n\n**Status:** Draft · **Date:** 2023/1/9\n\n**Decision:** Maud.",
            json!(["Use a template engine", "2023-01-09", "Draft", false, []]),
        ),
        (
            "# Pin\n\n## Status\n\n- Proposed 2020-01-01\n- Accepted 2020-02-01\n\n## Decision\n\nPin.",
            json!(["Pin", "2020-02-01", "Accepted 2020-02-01", true, []]),
        ),
        (
            "# Decision: Keep Vec<T>\n\nStatus: Accepted (partly superseded by ADR-1)\n---\n\n## Decision\n\nKeep.",
            json!(["Keep Vec<T>", null, "Accepted (partly superseded by ADR-1)", true, []]),
        ),
        (
            "---\ntitle: 'ADR010: Dates'\n---\n\n## Context\n\nWhy.\n\n### Earlier work\n\n## Decision\n\nJiff.",
            json!(["Dates", null, null, true, []]),
        ),
        (
            "# Parts\n\nStatus | Accepted\n--|--\nDate | 2020-02-02\n\n## Decision 1: This\n\n## Decision 2: That",
            json!(["Parts", "2020-02-02", "Accepted", true, []]),
        ),
        (
            "#\u{a0}Store\n## Status\nAccepted\n\nAmended by 3\n## Options\n1. **Postgres** - big\n2. Files\n## Decision\nWe will use Postgres.",
            json!(["Store", null, "Accepted", true, ["Postgres - big"]]),
        ),
        (&image, json!(["Draw", null, "Approved", true, []])),
    ];
    for (index, (markdown, _)) in cases.iter().enumerate() {
        write(&desk, &format!("shop/docs/adr/{:04} a record.MD", index + 1), markdown);
    }
    write(&desk, "shop/docs/adr/README.md", "# Records\n\n## ADR-1: [Rust](1.md)\n\n## ADR-2: [Queue](2.md)");
    write(&desk, "shop/docs/adr/adr-template.md", nygard("Name", "Accepted"));
    write(&desk, "shop/docs/adr/0000-blank.md", nygard("Name", "Proposed | Accepted | Rejected"));
    write(&desk, "shop/docs/adr/diagram.png", [0x89, 0, 0xff]);
    write(&desk, "shop/docs/adr/broken.json", "{");
    write(&desk, "shop/docs/adr/log4j/README.md", "# Records\n\nThey are here.");
    write(&desk, "shop/docs/setup.md", "# Setup\n\nRun it.");
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", desk.home.path().join("shop/docs/adr/loop")).unwrap();

    let (count, skipped, before) = (cases.len() as u64, 7 + u64::from(cfg!(unix)), desk.ledger_length());
    assert_eq!(import(&desk, &agent, &["shop", "--dry-run"]), [count, 0, skipped]);
    assert_eq!(desk.ledger_length(), before);
    assert_eq!(import(&desk, &agent, &["shop"]), [count, 0, skipped]);
    assert_eq!(import(&desk, &agent, &["shop"]), [0, count, skipped]);
    for (record, (markdown, expected)) in listed(&agent, "shop").iter().zip(&cases) {
        let chosen = each(&record["chosen"], "text");
        assert_eq!(json!([record["title"], record["date"], record["status"], record["in_force"], chosen]), *expected);
        assert_eq!(record["text"], markdown.trim_start_matches('\u{feff}').replace('\r', ""));
        assert_eq!(json!([record["origin"], record["authority"], record["words"]]), json!(["imported", null, null]));
    }

    write(&desk, "old/1.md", b"# Caf\xe9\n\nStatus: accepted\n\nDecision: yes");
    assert!(run(&desk, &agent, &["import", "old"])["files"][0]["detail"].as_str().unwrap().contains("UTF-8"));
}

#[test]
fn a_log_gives_a_record_for_each_heading() {
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    let log = "# Decisions\n\n## Storage\n\n### ADR-001 — Files (2026-08-30)\n\n```\n## ADR-009 — Example\n```\n\n**Decision:** Files.\n\n\
        ### ADR-002 — SQLite — 2026-09-01\n\nSupersedes ADR-001.\n\n#### Decision\n\nSQLite.\n\n\
        ## ADR-002: Again\n*2026-09-02 · superseded by ADR-003*\n\n## ADR-003\n\nWe stop.\n\n## ADR-NNN — Title\n\nStatus: proposed";
    write(&desk, "a/DECISIONS.md", log);
    assert_eq!(import(&desk, &agent, &["a/DECISIONS.md"]), [4, 0, 0]);
    let records = listed(&agent, "a");
    assert_eq!(each(&json!(records), "date"), json!(["2026-08-30", "2026-09-01", "2026-09-02", null]));
    assert_eq!(each(&json!(records), "outcome"), json!(["Files.", "SQLite.", null, "We stop."]));
    assert_eq!(supersessions(&records, "title"), json!([["Files", "SQLite"], ["Again", "ADR-003"]]));
    write(&desk, "a/DECISIONS.md", format!("{log}\n\n## ADR-004 — More\n\nText."));
    assert_eq!(import(&desk, &agent, &["a"]), [1, 4, 0]);

    write(
        &desk,
        "b/log.md",
        "# Log\n\n## 2024-01-02 Tabs\n\nDecision: tabs\n\n## Spaces\n\n### Status\n\nAccepted\n\n### Decision\n\nSpaces.",
    );
    assert_eq!(import(&desk, &agent, &["b"]), [2, 0, 0]);
    assert_eq!(each(&json!(listed(&agent, "b")), "title"), json!(["Tabs", "Spaces"]));
}

#[test]
fn supersession_is_read_from_either_side_and_survives_a_partial_import() {
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    for (file, title, status) in [
        ("0001-a", "1. A", "Superseded by [2. C](0002-c%20c.md)"),
        ("0002-b", "2. B", "Accepted"),
        ("0002-c c", "2. C", "Accepted"),
        ("0003-d", "3. D", "Accepted"),
        ("0004-e", "3. E", "Accepted\n\nSupersedes ADR-0003 and [F](sub/0001-f.md)"),
        ("0005-g", "5. G", "Superseded by ADR 2"),
        ("0006-h", "6. H", "Proposed\n\nSupersedes ADR-4"),
        ("sub/0001-f", "1. F", "Accepted"),
    ] {
        write(&desk, &format!("shop/doc/adr/{file}.md"), nygard(title, status));
    }
    assert_eq!(import(&desk, &agent, &["shop/doc/adr"]), [8, 0, 0]);
    let records = listed(&agent, "shop");
    assert_eq!(supersessions(&records, "title"), json!([["A", "C"], ["D", "E"], ["F", "E"]]));
    assert_eq!(each(&json!(records), "in_force"), json!([false, true, true, false, true, false, false, false]));
    for (path, count) in [("shop", 8), ("shop/doc/adr/sub", 1), ("shop/doc/adr/0003-d.md", 1)] {
        assert_eq!(import(&desk, &agent, &[path]), [0, count, 0], "{path}");
    }

    write(&desk, "bank/.git/HEAD", "ref: refs/heads/main");
    write(&desk, "bank/api/adr/0001-a.md", nygard("1. A", "Accepted"));
    assert_eq!(import(&desk, &agent, &["bank/api"]), [1, 0, 0]);
    assert_eq!(listed(&agent, "bank")[0]["source"], "api/adr/0001-a.md");
}

/// What the import's lines say became of each file, less those that were left as they were.
#[track_caller]
fn changes(desk: &TestDesk, agent: &Agent, args: &[&str]) -> Vec<String> {
    let report = run(desk, agent, &[&["import"], args].concat());
    let line = |row: &Value| format!("{} {}", row["outcome"].as_str().unwrap(), row["source"].as_str().unwrap());
    report["files"].as_array().unwrap().iter().filter(|row| row["outcome"] != "unchanged").map(line).collect()
}

fn about(title: &str, status: &str) -> String {
    nygard(title, status).replace("We will.", &format!("{title} it is."))
}

#[test]
fn a_renamed_record_stays_one_record() {
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    let rename = |from: &str, to: &str| {
        let folder = desk.home.path().join("shop/adr");
        std::fs::rename(folder.join(from), folder.join(to)).unwrap();
    };
    write(&desk, "shop/adr/0001-a.md", about("Files", "Superseded by [the next](0002-b.md)"));
    write(&desk, "shop/adr/0002-b.md", about("SQLite", "Accepted"));
    write(&desk, "shop/adr/sub/0003-c.md", about("Redis", "Accepted"));
    import(&desk, &agent, &["shop"]);
    let ids = each(&json!(listed(&agent, "shop")), "id");
    let ruling = desk.ada.call("ruling.record", json!({"title": "Cache", "words": "None.", "supersedes": ids[2]})).ok();

    rename("0002-b.md", "0007-store.md");
    rename("sub/0003-c.md", "0003-cache.md");
    write(&desk, "shop/adr/0003-cache.md", about("Redis", "Accepted").replace("# Redis", "# Cache in Redis"));
    let (moves, before) = (["moved adr/0003-cache.md", "moved adr/0007-store.md"], desk.ledger_length());
    assert_eq!(changes(&desk, &agent, &["shop", "--dry-run"]), moves);
    assert_eq!(desk.ledger_length(), before);
    assert_eq!(changes(&desk, &agent, &["shop/adr/0007-store.md"]), moves[1..]);
    assert_eq!(changes(&desk, &agent, &["shop/adr/sub"]), moves[..1]);
    assert_eq!(import(&desk, &agent, &["shop"]), [0, 3, 0]);
    let records = &listed(&agent, "shop")[..3];
    assert_eq!(each(&json!(records), "id"), ids);
    assert_eq!(each(&json!(records), "superseded_by"), json!([ids[1], null, ruling["precedent"]["id"]]));
    let hits = agent.call("precedent.search", json!({"query": "SQLite"})).ok();
    assert_eq!(each(&hits["precedents"], "source"), json!(["adr/0007-store.md"]));

    write(&desk, "shop/adr/sub/0003-c.md", about("Kafka", "Accepted"));
    assert_eq!(changes(&desk, &agent, &["shop"]), ["imported adr/sub/0003-c.md"], "another record takes the old name");
    assert_eq!(import(&desk, &agent, &["shop"]), [0, 4, 0]);
    assert_eq!(listed(&agent, "shop").len(), 5);
    assert!(desk.verify().status.success());
}

#[test]
fn a_deleted_record_is_not_in_force_until_it_is_back() {
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    let delete = |path: &str| std::fs::remove_file(desk.home.path().join(path)).unwrap();
    let log = "# Log\n\n## ADR-7: Tabs\n\nTabs.\n\n## ADR-8: Cents\n\nCents.\n\n## ADR-9: UTC\n\nUTC.";
    write(&desk, "shop/adr/0001-a.md", about("Files", "Accepted"));
    write(&desk, "shop/adr/0002-b.md", about("SQLite", "Accepted\n\nSupersedes ADR-1"));
    write(&desk, "shop/adr/0003-c.md", about("Redis", "Accepted"));
    write(&desk, "shop/adr/sub/log.md", log);
    write(&desk, "bank/adr/0004-d.md", about("Ledger", "Review"));
    import(&desk, &agent, &["shop"]);
    let bank = run(&desk, &agent, &["import", "bank", "--campaign", "shop"]);
    assert!(bank["unknown"] == 1 && bank["files"][0]["detail"].as_str().unwrap().contains("status unknown"), "{bank}");
    let whole = listed(&agent, "shop");
    assert_eq!(each(&json!(whole), "in_force"), json!([false, true, true, true, true, true, false]));
    assert_eq!(whole[6]["lapse"], "unknown_status");

    write(&desk, "shop/adr/0002-b.md", [0xff, 0, 0x89]);
    delete("shop/adr/0003-c.md");
    write(&desk, "shop/adr/sub/log.md", log.replace("## ADR-8: Cents\n\nCents.\n\n", ""));
    assert_eq!(import(&desk, &agent, &["shop/adr/0001-a.md"]), [0, 1, 0]);
    assert_eq!(changes(&desk, &agent, &["shop/adr/sub"]), ["removed adr/sub/log.md"]);
    for args in [&["shop", "--dry-run"][..], &["shop"]] {
        assert_eq!(changes(&desk, &agent, args), ["skipped adr/0002-b.md", "removed adr/0003-c.md"]);
    }
    assert_eq!(changes(&desk, &agent, &["shop"]), ["skipped adr/0002-b.md"]);
    let records = json!(listed(&agent, "shop"));
    assert_eq!(each(&records, "in_force"), json!([false, true, false, true, false, true, false]));
    assert_eq!(records[2]["lapse"], "removed");
    let why = |at: usize| serde_json::from_value::<Precedent>(records[at].clone()).unwrap().why_not_in_force();
    let reasons = json!(["superseded", null, "removed from its project's files", "status unknown (\"Review\")"]);
    assert_eq!(json!([0, 1, 2, 6].map(why)), reasons);

    write(&desk, "shop/adr/0003-c.md", about("Redis", "Accepted"));
    write(&desk, "shop/adr/sub/log.md", log);
    assert_eq!(import(&desk, &agent, &["shop"]), [2, 3, 1]);
    assert_eq!(each(&json!(listed(&agent, "shop")), "in_force"), each(&json!(whole), "in_force"));

    write(&desk, "notes/setup.md", "# Setup\n\nRun it.");
    let nothing = desk.command_as(&agent, &["import", "notes"]).output().unwrap();
    assert!(nothing.status.code() == Some(1) && text(&nothing.stdout).contains("not a decision record"));
}

#[test]
#[ignore = "needs FORKDESK_TEST_DATA"]
fn real_folders_import_whole() {
    let data = std::env::var_os("FORKDESK_TEST_DATA").unwrap();
    let desk = TestDesk::open();
    let agent = desk.agent("importer");
    for (name, count, skipped, superseded) in [
        ("madr", 19, 2, vec![]),
        ("govuk-aws", 38, 0, vec![["DNS definitions for hosts and services", "DNS infrastructure"]]),
        ("log4brains", 9, 3, vec![["Use the ADR number as its unique ID", "Use the ADR slug as its unique ID"]]),
    ] {
        let folder = std::path::absolute(Path::new(&data).join("adr").join(name)).unwrap();
        assert_eq!(import(&desk, &agent, &[folder.to_str().unwrap(), "--campaign", name]), [count, 0, skipped]);
        assert_eq!(supersessions(&listed(&agent, name), "title"), json!(superseded));
    }
    assert!(listed(&agent, "madr").iter().all(|record| record["chosen"].as_array().unwrap().len() == 1));
    assert_eq!(listed(&agent, "govuk-aws")[2]["in_force"], true, "it is only partly superseded");
}

#[test]
fn a_page_desk_becomes_open_forks_and_goes_on_after_the_cap() {
    let desk = TestDesk::with_config("[limits]\nopen_forks_per_agent = 2");
    let agent = desk.agent("importer");
    let options =
        json!([{"key": "a", "label": "Keep", "text": "Keep it"}, {"key": "b", "label": "Drop", "text": "Drop it"}]);
    let questions = json!({
        "q0": {"title": "Moot?", "options": options, "status": "withdrawn"},
        "q1": {"title": "First?", "body": "Why.", "options": options, "rec": "a", "depends": "the release", "order": 2},
        "q2": {"title": "Second?", "options": options, "status": "ruled", "ruling": "Drop it, later."},
        "q3": {"title": "In words?"},
        "q4": {"body": "No title."},
    });
    write(&desk, "page/questions.json", questions.to_string());
    let answer = |choice, at| json!({"question": "q1", "choice": choice, "note": " Mine. ", "updatedAt": at});
    write(
        &desk,
        "page/answers.json",
        json!([answer("b", "2026-02-01T00:00:00Z"), answer("a", "2026-01-01T00:00:00Z")]).to_string(),
    );
    assert_eq!(import(&desk, &agent, &["page", "--dry-run"]), [4, 0, 1]);
    let capped = desk.command_as(&agent, &["import", "page"]).output().unwrap();
    assert!(!capped.status.success() && text(&capped.stderr).contains("1 of the questions did not fit"));

    let forks = agent.call("fork.list", json!({})).ok()["forks"].take();
    assert_eq!(each(&forks, "status"), json!(["withdrawn", "open", "open"]));
    assert_eq!(forks[1]["imported"], json!({"choices": ["Drop"], "words": " Mine. "}));
    assert_eq!(json!([forks[1]["recommended"], forks[1]["depends"]]), json!(["Keep", ["the release"]]));
    assert_eq!(forks[2]["imported"]["words"], "Drop it, later.");
    assert!(listed(&agent, "page").is_empty(), "nothing is signed");

    desk.ada.rule(&forks[2], "Drop");
    assert_eq!(import(&desk, &agent, &["page"]), [1, 3, 1]);
    assert_eq!(import(&desk, &desk.agent("another"), &["page/questions.json"]), [0, 4, 1]);
    write(&desk, "page/desk.json", json!({"questions": questions, "answers": {"q1": {"choice": "a"}}}).to_string());
    assert_eq!(import(&desk, &agent, &["page/desk.json"]), [1, 3, 1]);
    assert_eq!(agent.get(&forks[1])["imported"]["choices"], json!(["Keep"]));
}

#[test]
fn an_export_keeps_its_names_and_leaves_other_files_alone() {
    let desk = TestDesk::open();
    let agent = desk.agent("asker");
    let (folder, export) = (desk.home.path().join("out"), ["export", "--adr", "out"]);
    let ruled = desk.ada.rule(&agent.ask("../../Keep it?"), "keep");
    run(&desk, &agent, &export);
    let first = files_in(&folder).into_keys().next().unwrap();
    assert!(first.contains("-keep-it-f-"), "{first}");
    assert_eq!(run(&desk, &agent, &export)["written"], 0);

    desk.ada.rule(&ruled, "drop");
    assert_eq!(run(&desk, &agent, &export)["written"], 2);
    let second = first.replace("-r1.md", "-r2.md");
    assert!(files_in(&folder)[&first].contains(&format!("Superseded by [{second}]({second})")));

    write(&desk, &format!("out/{second}"), "Mine.");
    let refused = desk.command_as(&agent, &export).output().unwrap();
    assert!(!refused.status.success() && text(&refused.stderr).contains(&second));
    assert_eq!(files_in(&folder)[&second], "Mine.");
    let offline = desk.command(&["export", "--adr", "out", "--data", "data"]).output().unwrap();
    assert!(text(&offline.stderr).contains("running desk"));
}

#[test]
fn importing_an_export_gives_the_same_decisions() {
    let pieces = [
        "word",
        "決定",
        " ",
        "\n",
        "\n\n",
        "\n---\n",
        "\n# ",
        "\n## Decision Outcome\n",
        "\n```\n",
        "<!--",
        "> ",
        "* ",
        "1. ",
        "\"",
        "\", \"",
        "\\",
        "`",
        "**",
        "~~",
        "[a](b)",
        "&amp;",
        "<b>",
        "|",
        "{",
        "}",
        "#",
        "../",
        "Title",
        "(2026-01-02)",
        "ADR-7: ",
        "\nStatus: rejected\n",
        "\nSuperseded by ADR-1\n",
        "Chosen option: \"x\"",
        ", because ",
        "option 2",
        "✅",
    ];
    let prose = || {
        let text =
            prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..6).prop_map(|pieces| pieces.concat());
        text.prop_filter("not blank", |text| !text.trim().is_empty())
    };
    let rulings = prop::collection::vec((prop::sample::subsequence(vec!["a", "b", "c"], 0..=2), prose()), 1..3);
    let forks = prop::collection::vec((prose(), prose(), [prose(), prose(), prose()], rulings), 60);
    let desk = TestDesk::with_config("[limits]\nrequests_per_second = 0");
    let agent = desk.agent("asker");
    for (title, context, texts, rulings) in forks.new_tree(&mut TestRunner::deterministic()).unwrap().current() {
        let options: Value =
            ["a", "b", "c"].iter().zip(texts).map(|(label, text)| json!({"label": label, "text": text})).collect();
        let mut fork = agent
            .raise(&title, json!({"context": context, "options": options, "multi": true, "campaign": "ours"}))
            .fork();
        for (choices, words) in rulings {
            fork = desk
                .ada
                .rule_with(&fork, json!({"choices": choices, "words": words, "supersedes": fork["ruling"]["id"]}))
                .fork();
        }
    }
    run(&desk, &agent, &["export", "--adr", "copy"]);
    let rulings = listed(&agent, "ours");
    assert_eq!(import(&desk, &agent, &["copy"]), [rulings.len() as u64, 0, 0]);

    let copies = listed(&agent, "copy");
    let copy_of = |id: &Value| {
        let name = format!("{}.md", id.as_str()?);
        copies.iter().find(|copy| copy["source"].as_str().unwrap().ends_with(&name))
    };
    let line = |text: &Value| text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    for ruling in &rulings {
        let copy = copy_of(&ruling["id"]).unwrap();
        let file = copy["text"].as_str().unwrap();
        assert_eq!(copy["title"], line(&ruling["title"]), "{file}");
        for side in ["chosen", "rejected"] {
            let named = |option: &Value| format!("{}: {}", line(&option["label"]), line(&option["text"]));
            assert_eq!(
                each(&copy[side], "text"),
                ruling[side].as_array().unwrap().iter().map(named).collect::<Value>(),
                "{file}"
            );
        }
        assert!(copy["outcome"].as_str().unwrap().ends_with(ruling["words"].as_str().unwrap().trim()), "{file}");
        assert_eq!([&copy["date"], &copy["in_force"]], [&ruling["date"], &ruling["in_force"]], "{file}");
        assert_eq!(copy["superseded_by"], json!(copy_of(&ruling["superseded_by"]).map(|new| &new["id"])), "{file}");
    }
}
