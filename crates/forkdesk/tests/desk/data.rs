//! Backups, rebuilds, stores from other versions, and a full disk.

use crate::minds;
use crate::support::*;
use crate::verify::rewrite;
use forkdesk_rules::id::StandingId;
use forkdesk_rules::{Timestamp, digest};
use forkdesk_store::engine::Row;
use forkdesk_store::fork::draft;
use forkdesk_store::{Store, standing};
use huginn_daemon::{Daemon, Faults};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// What the command printed, as `Err` if it failed.
pub fn on_data(desk: &TestDesk, args: &[&str]) -> Result<String, String> {
    let output = desk.command(args).args(["--data", "data"]).output().unwrap();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

#[track_caller]
pub fn assert_refused(desk: &TestDesk, args: &[&str], why: &str) {
    let told = on_data(desk, args).unwrap_err();
    assert!(told.contains(why), "{args:?}: {told}");
}

/// The rows of every table. The search index is given as its terms, since its own tables depend on its history.
pub fn tables(desk: &TestDesk) -> BTreeMap<String, Vec<String>> {
    let read = |rows: Vec<String>| Vec::from_iter(BTreeSet::from_iter(rows));
    let (names, terms) = match desk.database_url {
        Some(_) => ("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'search'", {
            desk.rows("SELECT term, doc FROM search").iter().map(|row| format!("{row:?}")).collect()
        }),
        None => ("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'search%'", {
            let db = desk.sqlite();
            db.execute_batch("CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, search, instance)").unwrap();
            let mut all = db.prepare("SELECT concat_ws(' ', term, doc, col, offset) FROM terms").unwrap();
            all.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
        }),
    };
    let table = |mut name: Row| {
        let name: String = name.take().unwrap();
        let rows = desk.rows(&format!("SELECT * FROM {name}")).iter().map(|row| format!("{row:?}")).collect();
        (name, read(rows))
    };
    desk.rows(names).into_iter().map(table).chain([("terms".into(), read(terms))]).collect()
}

/// SQLite's index of its log is scratch, which even a reader rewrites.
fn files(desk: &TestDesk) -> BTreeMap<String, String> {
    let paths = fs::read_dir(desk.data()).unwrap().map(|file| file.unwrap().path());
    let hashed = paths.map(|path| (path.display().to_string(), digest::hash(fs::read(path).unwrap())));
    hashed.filter(|(name, _)| !name.ends_with("-shm")).collect()
}

/// Gives a desk a little of everything. Returns its agent, its forks (the last is open) and its rule's id.
pub fn furnish(desk: &TestDesk) -> (Agent, [Value; 5], Value) {
    let agent = desk.agent("builder");
    let scope = json!({"effect": "allow", "agent": "builder", "tool": "Bash", "command": "make"});
    let rule = desk.ada.call("standing.add", json!({"scope": scope})).ok()["rule"]["id"].take();
    let by_rule = agent.ask_to_run("make docs");
    agent.call("fork.redeem", json!({"id": by_rule["id"], "action": shell("make docs")})).ok();
    let ruled = agent.raise("Keep the légacy column?", json!({"key": "k", "campaign": "web"})).fork();
    desk.ada.rule_with(&ruled, json!({"choices": ["keep"], "words": "For now.\n✓"})).ok();
    agent.wait(&ruled, 0.0);
    let overruled = desk.ada.rule(&desk.ada.rule(&agent.ask("Keep the cache?"), "keep"), "drop");
    let withdrawn = agent.ask("Never mind?");
    agent.call("fork.withdraw", json!({"id": withdrawn["id"], "reason": "Settled"})).ok();
    let open = agent.ask("Later?");
    agent.call("fork.revise", json!({"id": open["id"], "context": "More"})).ok();
    desk.ada.call("fork.remark", json!({"id": open["id"], "words": "Why?"})).ok();
    desk.ada.call("draft.save", json!({"id": open["id"], "basis": "b", "words": "Half a thought"})).ok();
    desk.ada.call("fork.snooze", json!({"id": open["id"]})).ok();
    desk.ada.add_device();
    let forks = [by_rule, ruled, overruled, withdrawn, open].map(|fork| agent.get(&fork));
    (agent, forks, rule)
}

#[test]
fn a_backup_made_under_writes_restores_and_the_old_store_is_kept() {
    let mut desk = TestDesk::on_sqlite("[limits]\nopen_forks_per_agent = 0");
    let (agent, forks, _) = furnish(&desk);
    let is_done = AtomicBool::new(false);
    let made = std::thread::scope(|scope| {
        scope
            .spawn(|| (0..500).take_while(|_| !is_done.load(Ordering::Relaxed)).for_each(|_| drop(agent.ask("More?"))));
        let made = on_data(&desk, &["backup", "copy"]);
        is_done.store(true, Ordering::Relaxed);
        made
    });
    made.unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&desk.home.path().join("copy").metadata().unwrap()) & 0o77, 0);
    assert_refused(&desk, &["backup", "copy"], "exists already");
    assert!(on_data(&desk, &["backup", "."]).unwrap().contains("forkdesk-2"));
    assert_refused(&desk, &["restore", "copy"], "another forkdesk is serving");

    let later = agent.ask("After the backup?");
    desk.ada.call("agent.revoke", json!({"name": "builder"})).ok();
    let length = desk.ledger_length();
    desk.kill();
    let restored: Value =
        serde_json::from_str(&on_data(&desk, &["restore", "copy", "--json", "--exactly"]).unwrap()).unwrap();
    assert!(restored["warning"].as_str().unwrap().contains("WORK AGAIN"));
    let kept = desk.command(&["verify", "--json", "--data", restored["replaced"].as_str().unwrap()]).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&kept.stdout).unwrap()["head"]["seq"], length);

    desk.restart();
    assert_eq!(forks.each_ref().map(|fork| agent.get(fork)), forks);
    assert_eq!(agent.call("fork.get", json!({"id": later["id"]})).code(), "not_found");
}

#[test]
fn a_bad_copy_is_neither_restored_nor_made() {
    let mut desk = TestDesk::on_sqlite("");
    furnish(&desk);
    on_data(&desk, &["backup", "edited"]).unwrap();
    desk.kill();
    let (home, edit) = (desk.home.path(), "UPDATE parts SET text = 'Never.' WHERE name = 'words'");
    let whole = fs::read(home.join("edited")).unwrap();
    fs::write(home.join("short"), &whole[..whole.len() / 2]).unwrap();
    fs::write(home.join("empty"), "").unwrap();
    fs::write(home.join("prose"), "Not a database at all").unwrap();
    rusqlite::Connection::open(home.join("edited")).unwrap().execute_batch(edit).unwrap();
    let before = files(&desk);
    for (file, why) in [
        ("edited", "words altered"),
        ("short", "malformed"),
        ("empty", "not a forkdesk store"),
        ("prose", "not a database"),
        ("missing", "cannot use missing"),
    ] {
        assert_refused(&desk, &["restore", file], why);
    }
    assert_eq!(files(&desk), before);

    desk.is_tampered = true;
    desk.sql(edit);
    assert_refused(&desk, &["backup", "second"], "words altered");
    assert!(!desk.home.path().join("second").exists());
}

#[test]
fn a_rebuild_mends_the_tables_and_keeps_what_is_beside_the_ledger() {
    let mut desk = TestDesk::open();
    furnish(&desk);
    desk.ada.call("notice.add", json!({"service": "slack", "url": format!("{}/nowhere", desk.line.url)})).ok();
    desk.agent("other").ask("Is this in the outbox?");
    assert_refused(&desk, &["rebuild"], "another forkdesk is serving");
    desk.kill();
    let before = tables(&desk);
    for table in ["secrets", "drafts", "snoozes", "collections", "destinations", "outbox", "terms"] {
        assert!(!before[table].is_empty(), "{table}");
    }
    let damage = "UPDATE forks SET status = 'open'; DELETE FROM fork_entries; DROP TABLE keys; DROP TABLE search";
    desk.sql(damage);
    on_data(&desk, &["rebuild"]).unwrap();
    assert_eq!(tables(&desk), before);
}

#[test]
fn a_rebuild_launders_neither_a_forged_ledger_nor_a_shortened_one() {
    let mut desk = TestDesk::open();
    desk.ada.rule(&desk.agent("builder").ask("Which?"), "keep");
    desk.kill();
    let last = desk.ledger_length();
    rewrite(&desk, last, |body| body["event"]["picks"] = json!([1]));
    let before = tables(&desk);
    assert_refused(&desk, &["rebuild"], "other than what was signed");
    assert_eq!(tables(&desk), before);

    let cut = format!("DELETE FROM entries WHERE seq = {last}; DELETE FROM parts WHERE seq = {last}");
    desk.sql(&cut);
    for command in ["verify", "rebuild"] {
        assert_refused(&desk, &[command], "may have been removed");
    }
    on_data(&desk, &["rebuild", "--accept-lost-entries"]).unwrap();
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let newer: [fn(&TestDesk); 3] = [
        |desk| desk.sql("INSERT INTO migrations VALUES (999)"),
        |desk| rewrite(desk, 4, |body| body["event"] = json!({"type": "not_yet_invented"})),
        |desk| rewrite(desk, 4, |body| body["event"]["terms"]["not_yet_invented"] = json!(1)),
    ];
    for (change, has_crashed) in newer.into_iter().flat_map(|change| [(change, false), (change, true)]) {
        let mut desk = TestDesk::on_sqlite("");
        let agent = desk.agent("builder");
        drop([agent.ask("First?"), agent.ask("Second?")]);
        desk.is_tampered = true;
        // Killed after the change, the server leaves it in a log that has not been folded into the store.
        if !has_crashed {
            desk.kill();
        }
        change(&desk);
        desk.kill();
        let before = files(&desk);
        assert_eq!(before.keys().any(|name| name.ends_with("-wal")), has_crashed);
        assert_refused(&desk, &["serve", "--listen", "127.0.0.1:0"], "upgrade forkdesk");
        assert_refused(&desk, &["rebuild"], "upgrade forkdesk");
        assert_eq!(files(&desk), before);
    }
}

/// A rule and a draft, read without the human's key, which no checked-in store comes with.
fn rule_and_draft(desk: &TestDesk, rule: &Value, fork: &Value) -> Value {
    let (rule, fork) = (rule.as_str().unwrap().to_owned(), serde_json::from_value(fork["id"].clone()).unwrap());
    let store = Store::open(&desk.location(), Timestamp::default(), |_| ()).unwrap();
    let read = store.read(move |db| {
        Ok(json!([standing::get(db, &StandingId(rule))?.unwrap(), draft::get(db, &fork, "ada")?.unwrap()]))
    });
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(read).unwrap()
}

/// Later versions may add fields, and must keep the ones that there were.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, field)| holds(&found[name], field)),
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(found, item)| holds(found, item))
        }
        _ => found == expected,
    }
}

fn write_store(file: &Path) {
    let mind = Daemon::start("eureka", Faults::default());
    let mut desk = TestDesk::on_sqlite(&minds::config("eureka", &mind));
    let (agent, forks, rule) = furnish(&desk);
    let mut forks = json!(forks);
    forks.as_array_mut().unwrap().extend(minds::furnish(&desk, &mind, &agent));
    desk.kill();
    let beside = rule_and_draft(&desk, &rule, &forks[4]);
    let expected = json!({"token": agent.token, "forks": forks, "rule_and_draft": beside});
    fs::write(file.with_extension("json"), format!("{expected:#}\n")).unwrap();
    on_data(&desk, &["backup", "copy"]).unwrap();
    let copy = desk.home.path().join("copy");
    rusqlite::Connection::open(&copy).unwrap().execute_batch("PRAGMA page_size = 1024; VACUUM").unwrap();
    fs::copy(copy, file).unwrap();
}

/// `FORKDESK_WRITE_STORE=NAME` first writes a store of today's format. A released version's store is never rewritten.
#[test]
fn every_checked_in_store_opens_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/desk/stores");
    if let Ok(name) = std::env::var("FORKDESK_WRITE_STORE") {
        write_store(&folder.join(format!("{name}.sqlite3")));
    }
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let stores: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "sqlite3")).collect();
    assert!(!stores.is_empty());
    for store in stores {
        let expected: Value = serde_json::from_slice(&fs::read(store.with_extension("json")).unwrap()).unwrap();
        let mut desk = TestDesk::kept_in(None, "");
        desk.kill();
        fs::remove_dir_all(desk.data()).unwrap();
        fs::create_dir(desk.data()).unwrap();
        fs::copy(&store, desk.data().join("desk.sqlite3")).unwrap();
        // The released format comes with a receipt, and with an entry that its own version wrote and could not verify.
        if let Some(root) = expected["root"].as_str() {
            on_data(&desk, &["verify"]).unwrap();
            on_data(&desk, &["backup", "before-the-upgrade"]).unwrap();
            desk.put("receipt.json", &expected["receipt"].to_string());
            on_data(&desk, &["verify", "--receipt", "receipt.json", "--root", root]).unwrap();
        }
        desk.restart();
        on_data(&desk, &["verify"]).unwrap();

        let agent = desk.line.bearer(expected["token"].as_str().unwrap());
        let forks: Value = expected["forks"].as_array().unwrap().iter().map(|fork| agent.get(fork)).collect();
        assert!(holds(&forks, &expected["forks"]), "{store:?}: {forks:#}");
        let found = agent.call("precedent.search", json!({"query": "column"})).ok();
        assert_eq!(found["precedents"][0]["id"], forks[1]["ruling"]["id"]);
        agent.ask("Does it still take writes?");
        desk.kill();
        let beside = rule_and_draft(&desk, &expected["rule_and_draft"][0]["id"], &forks[4]);
        assert!(holds(&beside, &expected["rule_and_draft"]), "{store:?}: {beside:#}");
    }
}

/// A limit on the size of the server's files stands in for the disk. Only Linux can change one from outside.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_loses_nothing_acknowledged_and_the_desk_carries_on() {
    let mut desk = TestDesk::on_sqlite("[limits]\nopen_forks_per_agent = 0");
    let agent = desk.agent("builder");
    let ruled = desk.ada.rule(&agent.ask("Before?"), "keep");
    let server = desk.server.as_ref().unwrap().0.id().try_into().unwrap();
    let (_, hard) = rlimit::Resource::FSIZE.get().unwrap();
    let allow = |bytes: u64| rlimit::prlimit(server, rlimit::Resource::FSIZE, Some((bytes, hard)), None).unwrap();
    let raise = |n: usize| agent.raise("Room?", json!({"key": n.to_string(), "context": "x".repeat(8000)}));

    allow(desk.data().join("desk.sqlite3-wal").metadata().unwrap().len() + 500_000);
    let replies: Vec<_> = std::thread::scope(|scope| {
        let writers =
            [0, 1, 2, 3].map(|writer| scope.spawn(move || Vec::from_iter((writer * 20..).take(20).map(raise))));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let (stored, refused): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 200);
    assert!(!stored.is_empty() && !refused.is_empty());
    for reply in refused {
        assert!(reply.status == 503 && reply.told().contains("disk is full"), "{}", reply.told());
    }
    let open = || agent.call("fork.list", json!({"status": "open"})).ok()["total"].take();
    assert_eq!(open(), stored.len());
    assert_eq!(agent.wait(&ruled, 0.0)["status"], "ruled");

    allow(hard);
    (0..80).for_each(|n| drop(raise(n).ok()));
    desk.restart();
    assert_eq!(open(), 80);
    stored.into_iter().map(Reply::fork).for_each(|fork| assert_eq!(agent.get(&fork), fork));
}
