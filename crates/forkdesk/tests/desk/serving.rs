//! TLS, proxies, caps, timeouts, logs and metrics.

use crate::support::*;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use reqwest::blocking::Client;
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

const TLS: &str = "[tls]\ncertificate = 'chain.pem'\nkey = 'key.pem'\n";

/// Starts the desk again with its log in a file. Returns its origin.
fn serve_again(desk: &mut TestDesk, config: &str, host: &str) -> String {
    desk.kill();
    put(desk, "config.toml", config);
    let mut command = desk.command(&["serve", "--data", "data", "--config", "config.toml", "--listen"]);
    command.arg(format!("{host}:0")).stderr(fs::File::create(desk.home.path().join("log")).unwrap());
    let server = desk.server.insert(Running(command.stdout(Stdio::piped()).spawn().unwrap()));
    let first = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
    let first = first.unwrap_or_else(|| panic!("{}", log(desk))).unwrap();
    desk.line.url = first.split([' ', ',']).find(|word| word.contains("://")).unwrap().into();
    desk.ada.line = desk.line.clone();
    desk.line.url.clone()
}

fn put(desk: &TestDesk, name: &str, text: &str) {
    fs::write(desk.home.path().join(name), text).unwrap();
}

fn log(desk: &TestDesk) -> String {
    fs::read_to_string(desk.home.path().join("log")).unwrap()
}

/// A certificate for localhost from an authority of its own, all as PEM.
pub struct Issued {
    pub authority: String,
    pub chain: String,
    pub key: String,
}

impl Issued {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &authority).unwrap();
        Self { authority: authority.pem(), chain: leaf.pem(), key: key.serialize_pem() }
    }

    fn install(&self, desk: &TestDesk) {
        put(desk, "chain.pem", &self.chain);
        put(desk, "key.pem", &self.key);
    }

    fn client(&self) -> Client {
        let authority = reqwest::Certificate::from_pem(self.authority.as_bytes()).unwrap();
        Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap()
    }

    fn is_served_at(&self, origin: &str) -> bool {
        self.client().get(format!("{origin}/healthz")).send().is_ok_and(|response| response.status() == 200)
    }
}

fn connect(desk: &TestDesk, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(format!("127.0.0.1:{}", desk.line.url.rsplit(':').next().unwrap())).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

/// All that the desk says before it hangs up, which it must.
fn until_closed(mut stream: TcpStream) -> String {
    let mut heard = Vec::new();
    stream.read_to_end(&mut heard).expect("the desk kept the connection open");
    text(&heard)
}

#[test]
fn tls_serves_clients_and_follows_its_files() {
    let mut desk = TestDesk::open();
    let mut agent = desk.agent("builder");
    let (old, new) = (Issued::new("old"), Issued::new("new"));
    old.install(&desk);
    desk.line.http = old.client();
    let origin = serve_again(&mut desk, &format!("{TLS}[timeouts]\nheader_seconds = 3"), "0.0.0.0");
    assert!(origin.starts_with("https://localhost:"));
    let (silent, plain) = (connect(&desk, ""), origin.replace("https", "http"));
    agent.line = desk.line.clone();
    let fork = agent.ask("Over TLS?");
    assert_eq!(Reply::of(desk.line.get("/v1").header("origin", &origin)).status, 200);
    assert_eq!(Reply::of(desk.line.get("/v1").header("origin", &plain)).status, 403);
    assert!(!old.is_served_at(&plain));

    if cfg!(target_os = "linux") {
        put(&desk, "authority.pem", &old.authority);
        let listed = desk.command_as(&agent, &["list"]).env("SSL_CERT_FILE", "authority.pem").output().unwrap();
        assert!(text(&listed.stdout).contains("Over TLS?"), "{}", text(&listed.stderr));
    }

    let waiter = thread::spawn({
        let fork = fork.clone();
        move || agent.wait(&fork, 25.0)
    });
    eventually(|| desk.view("/", json!({})).contains("class=\"blocked\"").then_some(()));
    put(&desk, "key.pem", &new.key);
    eventually(|| log(&desk).contains("not a usable pair").then_some(()));
    assert!(old.is_served_at(&origin));
    new.install(&desk);
    eventually(|| new.is_served_at(&origin).then_some(()));
    assert!(!old.is_served_at(&origin));

    desk.ada.line.http = new.client();
    desk.ada.rule(&fork, "keep");
    assert_eq!(waiter.join().unwrap()["status"], "ruled", "a reload keeps open connections");
    assert_eq!(until_closed(silent), "");
}

#[test]
fn wrong_serving_settings_are_named() {
    let desk = TestDesk::unclaimed("");
    let refusal = |config: &str| {
        put(&desk, "other.toml", config);
        let args = ["serve", "--config", "other.toml", "--data", "other", "--listen", "127.0.0.1:0"];
        text(&desk.command(&args).output().unwrap().stderr)
    };
    assert!(refusal(TLS).contains("cannot read chain.pem"));
    Issued::new("any").install(&desk);
    put(&desk, "key.pem", "not a key");
    for (config, named) in [
        (TLS, "`tls.key` is not"),
        ("tls_proxies = ['proxy.example']", "is not an address"),
        ("tls_proxies = ['0.0.0.0/0']", "everyone"),
        ("tls_proxies = ['127.0.0.1']\npublic_url = 'http://desk.example'", "https://"),
        ("[timeouts]\nidle_seconds = 0", "idle_seconds"),
    ] {
        assert!(refusal(config).contains(named), "{config}");
    }
}

#[test]
fn forwarded_addresses_are_believed_only_from_the_proxy() {
    let mut desk = TestDesk::open();
    let is_throttled = |desk: &TestDesk, forwarded: &str| {
        let guess = desk.line.request("whoami").bearer_auth("fdk_guess").header("x-forwarded-for", forwarded);
        Reply::of(guess.json(&json!({}))).code() == "rate_limited"
    };
    serve_again(&mut desk, "tls_proxies = ['192.0.2.0/24']", "127.0.0.1");
    assert!((0..250).any(|n| is_throttled(&desk, &format!("198.51.100.{n}"))));

    serve_again(&mut desk, "tls_proxies = ['127.0.0.1', '::1', '192.0.2.0/24']", "0.0.0.0");
    assert!(!(0..100).any(|n| is_throttled(&desk, &format!("198.51.100.{n}"))));
    assert!((0..250).any(|n| is_throttled(&desk, &format!("198.51.100.{n}, 203.0.113.7, 192.0.2.{n}"))));
    assert!((0..250).any(|n| is_throttled(&desk, &format!("[2001:db8::{n}]:443"))));
    assert!(!is_throttled(&desk, "203.0.113.8"));
}

#[test]
fn slow_clients_are_cut_off_and_long_polls_are_not() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask("Which?");
    serve_again(&mut desk, "[timeouts]\nheader_seconds = 1\nbody_seconds = 1\nidle_seconds = 2", "127.0.0.1");
    let post = |op: &str, length: usize, body: &str| {
        let headers = format!("host: localhost\r\nauthorization: Bearer {}\r\ncontent-length: {length}", agent.token);
        format!("POST /v1/{op} HTTP/1.1\r\n{headers}\r\n\r\n{body}")
    };
    let wait = json!({"id": fork["id"], "timeout": 3}).to_string();
    let sent =
        ["", "GET /healthz HTTP/1.1\r\nhost: loc", &post("whoami", 9, "{"), &post("fork.wait", wait.len(), &wait)];
    let [silent, half_headers, half_body, long_poll] = sent.map(|sent| connect(&desk, sent)).map(until_closed);
    assert_eq!([silent, half_headers], ["", ""]);
    assert!(half_body.contains("came too slowly"), "{half_body}");
    assert!(long_poll.starts_with("HTTP/1.1 200") && long_poll.contains("Pending"), "{long_poll}");
}

#[test]
fn connections_past_the_cap_are_closed_until_one_leaves() {
    let mut desk = TestDesk::unclaimed("");
    serve_again(&mut desk, "[limits]\nconnections = 3\n[timeouts]\nheader_seconds = 600", "127.0.0.1");
    let mut held = Vec::from([(); 3].map(|()| connect(&desk, "")));
    assert_eq!(until_closed(connect(&desk, "")), "");
    held.pop();
    eventually(|| desk.line.get("/healthz").send().ok());
    assert!(log(&desk).contains("refusing connections"));
}

/// Only Linux answers at every address of 127/8.
#[cfg(target_os = "linux")]
#[test]
fn one_address_cannot_take_every_connection() {
    let mut desk = TestDesk::unclaimed("");
    let origin = serve_again(&mut desk, "[limits]\nconnections_per_address = 2", "127.0.0.1");
    let keep_open = |last: u8| {
        let from = std::net::IpAddr::from([127, 0, 0, last]);
        let client = Client::builder().no_proxy().tls_certs_only([]).local_address(from).build().unwrap();
        let answer = client.get(format!("{}/healthz", origin.replace("localhost", "127.0.0.1"))).send();
        answer.and_then(|answer| answer.text()).ok().map(|_| client)
    };
    let held = [2, 2, 2, 3, 1, 1, 1].map(keep_open);
    assert_eq!(held.each_ref().map(Option::is_some), [true, true, false, true, true, true, true]);
    drop(held);
    eventually(|| keep_open(2));
}

#[test]
fn logs_and_metrics_count_what_happens_and_quote_none_of_it() {
    let mut desk = TestDesk::open();
    serve_again(&mut desk, "log_operations = true", "127.0.0.1");
    let agent = desk.agent("hushed-agent");
    let fork = agent.raise("A hushed title", json!({"campaign": "hushed"})).fork();
    desk.ada.rule_with(&fork, json!({"words": "Some hushed words"})).ok();
    agent.ask("Still hushed?");
    assert_eq!(agent.raise("Which?", json!({"hushed": 1})).code(), "invalid_input");
    assert_eq!(agent.call("hushed?hushed=1", json!({})).code(), "not_found");
    assert_eq!(desk.line.bearer("fdk_hushed").call("whoami", json!({})).code(), "unauthenticated");
    desk.ada.call("notice.add", json!({"service": "slack", "url": format!("{}/hushed", desk.line.url)})).ok();

    assert_eq!(Reply::of(desk.line.get("/metrics")).status, 401);
    let scraper = desk.agent_with(json!({"name": "prometheus", "capabilities": []}));
    let metrics = desk.line.get("/metrics").bearer_auth(&scraper.token).send().unwrap().text().unwrap();
    for line in [
        "forkdesk_open_forks 1",
        "forkdesk_operations_total{operation=\"fork.raise\",outcome=\"ok\"} 2",
        "forkdesk_operations_total{operation=\"fork.raise\",outcome=\"invalid_input\"} 1",
        "forkdesk_operation_seconds_count{operation=\"fork.rule\"} 1",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in {metrics}");
    }
    let log = log(&desk);
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["operation"] == "whoami" && line["outcome"] == "unauthenticated"));
    for secret in ["hushed", "fdk_", "nonce", &desk.invite] {
        assert!(!log.contains(secret) && !metrics.contains(secret), "{secret}");
    }
}
