//! What only PostgreSQL brings: several servers, a database that goes away, TLS, and moving a desk.
//!
//! Each test starts a cluster of its own. `scripts/test` runs all the other tests on PostgreSQL too.

use crate::data::{furnish, tables};
use crate::minds;
use crate::notices::Receiver;
use crate::promises::{Writer, setting};
use crate::serving::Issued;
use crate::support::*;
use huginn_daemon::{Daemon, Faults};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

struct Cluster(PathBuf);

impl Cluster {
    fn start() -> Self {
        Self(Self::script(&["start"]).trim().into())
    }

    fn script(args: &[&str]) -> String {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/postgres");
        let output = Command::new(script).args(args).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        text(&output.stdout)
    }

    fn tell(&self, what: &str) {
        Self::script(&[what, self.0.to_str().unwrap()]);
    }

    fn database(&self) -> String {
        new_database(fs::read_to_string(self.0.join("url")).unwrap().trim())
    }

    fn two_servers(&self, config: &str) -> [TestDesk; 2] {
        let first = TestDesk::kept_in(Some(self.database()), config).claimed();
        let second = first.another_server();
        [first, second]
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.tell("remove");
    }
}

fn ui(desk: &TestDesk, browser: &Agent, path: &str, input: Value) -> Value {
    Reply::of(desk.line.http.post(format!("{}/ui/{path}", desk.line.url)).bearer_auth(&browser.token).json(&input)).ok()
}

/// What the command printed, as `Err` if it failed.
fn run(desk: &TestDesk, args: &[&str]) -> Result<Value, String> {
    let output = desk.command(args).arg("--json").env_remove("FORKDESK_DATABASE_URL").output().unwrap();
    let printed = text(&output.stdout);
    if output.status.success() {
        Ok(serde_json::from_str(&printed).unwrap())
    } else {
        Err(printed + &text(&output.stderr))
    }
}

#[test]
fn two_servers_lose_and_double_nothing_when_each_is_killed_and_the_database_crashes() {
    let cluster = Cluster::start();
    let mut servers = cluster.two_servers("[limits]\nrequests_per_second = 0");
    let (mut writers, lines) = (Writer::four(&servers[0]), &servers.each_ref().map(|server| server.line.clone()));
    let (before, rounds) = (servers[0].ledger_length(), setting("FORKDESK_KILL_ROUNDS", 5).clamp(6, 30));
    let (written, is_over) = (&[AtomicUsize::new(0), AtomicUsize::new(0)], &AtomicBool::new(false));
    thread::scope(|scope| {
        for writer in &mut writers {
            scope.spawn(move || {
                // As a load balancer would, with no stickiness: even a retry goes to the other server.
                for side in [0, 1].into_iter().cycle().take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    writer.agent.line = lines[side].clone();
                    match writer.write() {
                        true => drop(written[side].fetch_add(1, Ordering::Relaxed)),
                        false => thread::sleep(Duration::from_millis(5)),
                    }
                }
            });
        }
        let both_take_writes = || {
            written.iter().for_each(|count| count.store(0, Ordering::Relaxed));
            eventually(|| written.iter().all(|count| count.load(Ordering::Relaxed) >= 8).then_some(()));
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for round in 0..rounds as usize {
                both_take_writes();
                match servers.get_mut(round % 3) {
                    Some(server) => server.restart(),
                    None => ["crash", "resume"].into_iter().for_each(|what| cluster.tell(what)),
                }
            }
            both_take_writes();
        }));
        is_over.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
    let acknowledged: usize = writers.iter_mut().map(Writer::finish).sum();
    assert_eq!(servers[0].ledger_length() - before, acknowledged as i64, "each write is one entry");
    println!("{acknowledged} writes acknowledged across {rounds} failures");
}

#[test]
fn a_lost_database_is_a_503_and_a_waiter_outlasts_it() {
    let cluster = Cluster::start();
    let [first, second] = cluster.two_servers("");
    let agent = first.agent("builder");
    let fork = agent.ask("Which?");
    thread::scope(|scope| {
        let waiter = scope.spawn(|| agent.wait(&fork, 50.0));
        eventually(|| second.view("/", json!({})).contains("class=\"blocked\"").then_some(()));
        cluster.tell("crash");
        let raise = first.line.request("fork.raise").bearer_auth(&agent.token).json(&json!({}));
        for request in [raise, first.line.get("/healthz"), second.line.get("/v1")] {
            let response = request.send().unwrap();
            assert_eq!((response.status().as_u16(), response.headers()["retry-after"].to_str().unwrap()), (503, "2"));
        }
        cluster.tell("resume");
        second.ada.rule(&fork, "keep");
        assert_eq!(waiter.join().unwrap()["ruling"]["choices"], json!(["keep"]));
    });
}

#[test]
fn a_ruling_that_no_notification_told_of_still_wakes_its_waiter() {
    let cluster = Cluster::start();
    let [first, second] = cluster.two_servers("");
    let agent = first.agent("builder");
    let fork = agent.ask("Which?");
    // Takes the place of the real function on new connections, so the second server notifies nobody.
    let url = first.database_url.clone().unwrap();
    let name = url.rsplit('/').next().unwrap();
    first.sql(&format!(
        "CREATE FUNCTION public.pg_notify(text, text) RETURNS void AS '' LANGUAGE sql;
         ALTER DATABASE {name} SET search_path = public, pg_catalog"
    ));
    let mut second = second;
    second.restart();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| agent.wait(&fork, 3000.0));
        eventually(|| first.view("/", json!({})).contains("class=\"blocked\"").then_some(()));
        second.ada.rule(&fork, "drop");
        assert_eq!(waiter.join().unwrap()["ruling"]["choices"], json!(["drop"]));
    });
}

#[test]
fn a_page_can_be_drawn_by_one_server_and_kept_current_by_the_other() {
    let cluster = Cluster::start();
    let [first, second] = cluster.two_servers("");
    let (agent, browser) = (first.agent("builder"), first.ada.sign_in());
    let pulse = |desk| ui(desk, &browser, "view", json!({"path": "/"}))["pulse"].as_i64().unwrap();
    let seen = eventually(|| Some(pulse(&first)).filter(|seen| *seen == pulse(&second)));
    agent.ask("Which?");
    assert!(ui(&second, &browser, "pulse", json!({"pulse": seen}))["pulse"].as_i64().unwrap() > seen);

    first.ada.call("origin.set", json!({"url": "https://desk.example.com"})).ok();
    let at_the_new_address = || second.line.get("/v1").header("host", "desk.example.com").send().unwrap().status();
    eventually(|| at_the_new_address().is_success().then_some(()));
}

#[test]
fn timed_work_and_deliveries_happen_once_and_outlive_either_server() {
    let (cluster, mind) = (Cluster::start(), Daemon::start("eureka", Faults::default()));
    let [mut first, second] = cluster.two_servers(&minds::config("eureka", &mind));
    let (receiver, _) = Receiver::start(&[]).added_to(&first, "webhook");
    let agent = second.agent("builder");
    let lapsing = agent.raise("Soon gone?", json!({"expires_in": 1})).fork();
    agent.ask("Still here?");
    assert_eq!(agent.wait(&lapsing, 20.0)["status"], "expired");
    assert!(receiver.next().body.contains("Still here?") && receiver.is_silent_for(3));
    assert_eq!(second.value::<i64>("SELECT count(*) FROM entries WHERE body LIKE '%fork_expired%'"), 1);

    // The first server took the bridges. The second shows how they do, and takes them over.
    let fork = minds::mirrored(&second, &mind, "db");
    eventually(|| (!second.view("/", json!({})).contains("Reading the mind")).then_some(()));
    first.kill();
    minds::admitted(&second, &second.ada.rule(&fork, "keep"));
    assert_eq!(minds::stored(&mind, "ruling").len(), 1);
}

#[test]
fn a_long_read_puts_off_a_scrub_and_holds_up_nothing() {
    let cluster = Cluster::start();
    let mut desk = TestDesk::kept_in(Some(cluster.database()), "").claimed();
    let fork = desk.agent("builder").ask("Is hunter2 safe?");
    let reading = desk.location().snapshot().unwrap();
    reading.each("SELECT count(*) FROM parts", &[], &mut |_| Ok(())).unwrap();
    let erasures = desk.ada.call("ledger.find", json!({"fork": fork["id"]})).ok()["erasures"].take();
    assert_eq!(desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok()["scrubbed"], false);
    drop(reading);
    desk.restart();
    eventually(|| desk.rows("SELECT 1 FROM settings WHERE name = 'scrub_owed'").is_empty().then_some(()));
    assert!(!crate::redaction::files_hold(&desk, "hunter2"));
}

#[test]
fn a_desk_moves_there_and_back_whole() {
    let (cluster, mut desk) = (Cluster::start(), TestDesk::on_sqlite(""));
    let ((agent, forks, _), url) = (furnish(&desk), cluster.database());
    let there = ["migrate", "--data", "data", "--to", &url];
    assert!(run(&desk, &there).unwrap_err().contains("stop it first"));
    desk.kill();
    let what_moves = |desk: &TestDesk| {
        let mut tables = tables(desk);
        tables.retain(|name, _| !["understood", "terms", "pulse", "presence", "settings"].contains(&name.as_str()));
        tables
    };
    let (head, before) = (run(&desk, &["verify", "--data", "data"]).unwrap()["head"].take(), what_moves(&desk));
    assert_eq!(run(&desk, &there).unwrap()["verified"]["head"], head);
    let refused = run(&desk, &["serve", "--data", "data", "--listen", "127.0.0.1:0"]).unwrap_err();
    assert!(refused.contains("was moved to postgres://127.0.0.1") && !refused.contains('@'), "{refused}");

    for command in [&["backup", "stale"][..], &["recover"]] {
        assert!(run(&desk, &[command, &["--data", "data"]].concat()).unwrap_err().contains("was moved"));
    }

    desk.database_url = Some(url.clone());
    assert!(text(&desk.verify().stderr).contains("FORKDESK_DATABASE_URL is set too"));
    assert_eq!(what_moves(&desk), before);
    desk.restart();
    assert_eq!(forks.each_ref().map(|fork| agent.get(fork)), forks);
    let found = agent.call("precedent.search", json!({"query": "legacy column"})).ok();
    assert_eq!(found["precedents"][0]["id"], forks[1]["ruling"]["id"]);
    let later = desk.ada.rule(&agent.ask("On the other engine?"), "keep");
    let back = ["migrate", "--from", &url, "--to", "data"];
    assert!(run(&desk, &back).unwrap_err().contains("stop it first"));

    let backup = run(&desk, &["backup", "copy", "--database-url", &url]).unwrap();
    let restored = run(&desk, &["restore", "copy", "--database-url", &cluster.database()]).unwrap();
    assert_eq!(restored["verified"], backup["verified"]);
    desk.kill();
    assert!(run(&desk, &["restore", "copy", "--database-url", &url]).unwrap_err().contains("holds a desk already"));
    let mut other = TestDesk::on_sqlite("");
    other.kill();
    let onto_another = ["migrate", "--from", &url, "--to", other.data().to_str().unwrap()].map(String::from);
    assert!(run(&desk, &onto_another.each_ref().map(String::as_str)).unwrap_err().contains("holds a desk already"));

    assert_eq!(run(&desk, &back).unwrap()["verified"]["head"], backup["verified"]["head"]);
    desk.database_url = None;
    desk.restart();
    assert_eq!(agent.get(&later), later);
}

#[test]
fn tls_is_verified_and_no_error_shows_the_password() {
    let (cluster, issued) = (Cluster::start(), Issued::new("database"));
    let url = cluster.database().replace("127.0.0.1", "localhost");
    let password = url.split([':', '@']).nth(2).unwrap();
    let home = TestDesk::on_sqlite("");
    let refusal = |url: &str| {
        let told = run(&home, &["serve", "--listen", "127.0.0.1:0", "--database-url", url]).unwrap_err();
        assert!(!told.contains(password), "{told}");
        told
    };
    assert!(refusal(&format!("{url}?sslmode=require")).contains("does not support TLS"));
    assert!(refusal(&format!("{url}?sslmode=always")).contains("unknown `sslmode`"));
    assert!(refusal(&url.replace("postgres:", "mysql:")).contains("must be like postgres://"));
    assert!(refusal(&url.replace("forkdesk:", "nobody:")).contains("password authentication failed"));

    cluster.tell("crash");
    // A copy has the owner and the mode that PostgreSQL demands of a key.
    let (data, authority) = (cluster.0.join("data"), home.home.path().join("authority.pem"));
    Command::new("cp").arg("-p").args([data.join("PG_VERSION"), data.join("server.key")]).status().unwrap();
    let stranger = home.home.path().join("stranger.pem");
    for (file, content) in [
        (data.join("server.key"), issued.key.as_str()),
        (data.join("server.crt"), &issued.chain),
        (data.join("postgresql.auto.conf"), "ssl = on"),
        (data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 md5"),
        (authority.clone(), &issued.authority),
        (stranger.clone(), &Issued::new("stranger").authority),
    ] {
        fs::write(file, content).unwrap();
    }
    cluster.tell("resume");
    let trusting = |file: &Path| format!("{url}?sslmode=verify-full&sslrootcert={}", file.display());
    assert!(refusal(&trusting(&stranger)).contains("no authority that the URL trusts"));
    assert!(refusal(&trusting(&authority).replace("localhost", "127.0.0.1")).contains(r#"names "localhost" as"#));
    let desk = TestDesk::kept_in(Some(trusting(&authority)), "").claimed();
    assert_eq!(desk.ada.rule(&desk.agent("builder").ask("Over TLS?"), "keep")["status"], "ruled");
    drop(desk);

    let verifies = |url: &str| run(&home, &["verify", "--database-url", url]).map(drop);
    let by_address = |file: &Path| trusting(file).replace("localhost", "127.0.0.1").replace("verify-full", "verify-ca");
    assert_eq!(verifies(&by_address(&authority)), Ok(()));
    assert!(verifies(&by_address(&stranger)).unwrap_err().contains("no authority that the URL trusts"));

    let sign_itself = |key: &Path, certificate: &Path| {
        let mut openssl = Command::new("openssl");
        openssl.args(["req", "-new", "-x509", "-nodes", "-subj", "/CN=localhost", "-keyout"]).arg(key);
        assert!(openssl.arg("-out").arg(certificate).output().unwrap().status.success());
    };
    cluster.tell("crash");
    sign_itself(&data.join("server.key"), &data.join("server.crt"));
    sign_itself(&home.home.path().join("stranger.key"), &stranger);
    cluster.tell("resume");
    assert!(verifies(&trusting(&data.join("server.key"))).unwrap_err().contains("holds no PEM certificate"));
    for mode in ["require", "verify-ca", "verify-full"] {
        assert_eq!(verifies(&trusting(&data.join("server.crt")).replace("verify-full", mode)), Ok(()));
        for url in [trusting(&stranger).replace("verify-full", mode), format!("{url}?sslmode={mode}")] {
            assert!(verifies(&url).unwrap_err().contains("must name the server's own certificate"));
        }
    }
}

#[test]
fn a_transaction_pooler_is_refused_before_anything_is_set_and_a_session_pooler_works() {
    let (cluster, home) = (Cluster::start(), TestDesk::on_sqlite(""));
    let direct = cluster.database();
    let name = direct.rsplit('/').next().unwrap();
    let pooled = |settings: &[&str]| {
        let server = Cluster::script(&[&["pool", cluster.0.to_str().unwrap()], settings].concat());
        format!("{}/{name}", server.trim())
    };
    let ask = |url: &str, sql: &str| text(&Command::new("psql").args([url, "-XAtc", sql]).output().unwrap().stdout);
    for order in ["server_round_robin=0", "server_round_robin=1"] {
        let url = pooled(&["pool_mode=transaction", order]);
        for busy in 1..=3 {
            thread::scope(|scope| (0..busy).for_each(|_| drop(scope.spawn(|| ask(&url, "SELECT pg_sleep(0.2)")))));
            let told = run(&home, &["serve", "--listen", "127.0.0.1:0", "--database-url", &url]).unwrap_err();
            assert!(told.contains("is a pooler in transaction mode"), "{told}");
            assert_eq!(ask(&url, "SHOW enable_seqscan"), "on\n");
        }
    }
    assert_eq!(ask(&direct, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"), "0\n");
    let desk = TestDesk::kept_in(Some(pooled(&["pool_mode=session"])), "").claimed();
    assert_eq!(desk.ada.rule(&desk.agent("builder").ask("Through a pooler?"), "keep")["status"], "ruled");
}

#[test]
fn a_session_that_waits_at_one_server_is_told_through_another() {
    let cluster = Cluster::start();
    let [first, second] = cluster.two_servers("");
    let agent = first.agent("builder");
    let mark = crate::sessions::report(&agent, "s1", "idle", json!({}))["mark"].take();
    let wait = json!({"session": "s1", "after": mark, "timeout": 25, "wakes": true});
    let waiting = std::thread::spawn(move || agent.call("session.wait", wait).ok());
    eventually(|| {
        (second.ada.call("session.list", json!({})).ok()["sessions"][0]["can_be_woken"] == true).then_some(())
    });
    let told = crate::sessions::tell(&second.ada, "s1", "Count the stock.").ok();
    assert_eq!(waiting.join().unwrap()["instructions"][0]["id"], told["instruction"]["id"]);
}
