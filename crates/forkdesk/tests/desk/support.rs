//! A throwaway desk, and named callers to use it. Every desk ends its test by passing `forkdesk verify`.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use forkdesk_rules::digest;
use forkdesk_store::Location;
use forkdesk_store::engine::{FromValue, Row};
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant, SystemTime};

const HALF_HOURLY_JOBS: usize = 3;

pub fn options() -> Value {
    json!([{"label": "keep", "text": "Keep it"}, {"label": "drop", "text": "Drop it"}])
}

pub fn shell(command: &str) -> Value {
    json!({"tool": "Bash", "input": {"command": command}})
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// One field of each item.
pub fn each(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub fn unix_now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs().try_into().unwrap()
}

#[track_caller]
pub fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "it did not happen in time");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn psql(url: &str, script: &str) {
    let output = Command::new("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-c", script, url]).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
}

/// Returns its URL.
pub fn new_database(cluster: &str) -> String {
    let name = format!("desk_{}", digest::legible(&forkdesk_store::random::<12>()));
    psql(&format!("{cluster}/postgres"), &format!("CREATE DATABASE {name}"));
    format!("{cluster}/{name}")
}

/// As an SQL literal.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Reply {
    pub fn of(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        Self { status: response.status().as_u16(), body: response.json().unwrap_or_default() }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn fork(self) -> Value {
        self.ok()["fork"].take()
    }

    /// "ok", or the refusal's code.
    pub fn code(&self) -> &str {
        if self.status == 200 { "ok" } else { self.body["error"]["code"].as_str().unwrap_or("no code") }
    }

    pub fn told(&self) -> String {
        format!("{} {}: {}", self.status, self.code(), self.body["error"]["message"].as_str().unwrap_or_default())
    }
}

/// The way to one desk.
#[derive(Clone)]
pub struct Line {
    pub http: Client,
    pub url: String,
    pub desk_id: String,
    /// How many seconds ahead of the real time the desk's clock is.
    pub ahead: Arc<AtomicI64>,
}

impl Line {
    pub fn now(&self) -> i64 {
        unix_now() + self.ahead.load(Ordering::Relaxed)
    }

    pub fn request(&self, op: &str) -> RequestBuilder {
        self.http.post(format!("{}/v1/{op}", self.url))
    }

    pub fn post(&self, op: &str, body: &Value) -> Reply {
        Reply::of(self.request(op).json(body))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}{path}", self.url))
    }

    pub fn bearer(&self, token: &str) -> Agent {
        Agent { line: self.clone(), token: token.into() }
    }

    /// Someone with a key that the desk has never seen.
    pub fn stranger(&self) -> Human {
        Human { line: self.clone(), key: Arc::new(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap()) }
    }
}

/// Ends the process that it holds, whatever becomes of the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct TestDesk {
    pub line: Line,
    /// Holds the root key once the desk is claimed.
    pub ada: Human,
    pub invite: String,
    pub home: tempfile::TempDir,
    pub server: Option<Running>,
    pub database_url: Option<String>,
    /// Where the desk would fetch the model. At first it is no address, so that no test reaches the network.
    pub model_mirror: String,
    /// Set by a test that damages the store on purpose.
    pub is_tampered: bool,
}

impl TestDesk {
    pub fn open() -> Self {
        Self::with_config("")
    }

    /// On the engine that this run of the tests is for.
    pub fn with_config(config: &str) -> Self {
        Self::unclaimed(config).claimed()
    }

    /// For a test of the store's own files.
    pub fn on_sqlite(config: &str) -> Self {
        Self::kept_in(None, config).claimed()
    }

    pub fn claimed(self) -> Self {
        let input = json!({"invite": self.invite, "name": "ada", "public_key": self.ada.public_key()});
        self.ada.call("human.join", input).ok();
        self
    }

    pub fn unclaimed(config: &str) -> Self {
        Self::kept_in(std::env::var("FORKDESK_TEST_POSTGRES").ok().map(|cluster| new_database(&cluster)), config)
    }

    pub fn kept_in(database_url: Option<String>, config: &str) -> Self {
        let (mut desk, mut printed) = Self::started(database_url, config);
        desk.invite = printed.find_map(|line| Some(line.split_once("/join#")?.1.to_owned())).unwrap();
        desk
    }

    /// One more server of this desk, with the same config.
    pub fn another_server(&self) -> Self {
        let config = std::fs::read_to_string(self.home.path().join("config.toml")).unwrap();
        let (mut other, _) = Self::started(self.database_url.clone(), &config);
        other.ada.key = Arc::clone(&self.ada.key);
        other
    }

    fn started(database_url: Option<String>, config: &str) -> (Self, impl Iterator<Item = String> + use<>) {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        if database_url.is_some() {
            std::fs::create_dir(home.path().join("data")).unwrap();
        }
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(60)).build().unwrap();
        let line = Line { http, url: "http://localhost:0".into(), desk_id: String::new(), ahead: Arc::default() };
        let mut desk = Self {
            ada: line.stranger(),
            line,
            invite: String::new(),
            home,
            server: None,
            database_url,
            model_mirror: "nowhere".into(),
            is_tampered: false,
        };
        let printed = desk.start();
        desk.line.desk_id = Reply::of(desk.line.get("/v1")).ok()["desk"].as_str().unwrap().into();
        desk.ada.line = desk.line.clone();
        (desk, printed)
    }

    /// Starts the server on the port that it had before. Returns the rest of what it prints.
    pub fn start(&mut self) -> impl Iterator<Item = String> + use<> {
        let listen = format!("127.0.0.1:{}", self.line.url.rsplit(':').next().unwrap());
        let mut command = self.command(&["serve", "--data", "data", "--config", "config.toml", "--listen", &listen]);
        let log = std::fs::File::options().create(true).append(true).open(self.home.path().join("server.log")).unwrap();
        let mut server = Running(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let mut printed = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let first = printed.next().expect("the server did not start");
        self.line.url = first.split([' ', ',']).find(|word| word.starts_with("http://localhost:")).unwrap().into();
        self.server = Some(server);
        printed
    }

    /// A desk whose clock the test can move, with these files beside its config. It begins at noon UTC, in mid-March.
    pub fn with_clock(files: &[(&str, &str)]) -> Self {
        let mut desk = Self::open();
        desk.kill();
        files.iter().for_each(|(name, text)| desk.put(name, text));
        let year = jiff::Timestamp::now().strftime("%Y").to_string().parse::<i16>().unwrap() + 2;
        desk.leap(format!("{year}-03-15T12:00:01Z").parse::<jiff::Timestamp>().unwrap().as_second() - unix_now());
        desk.restart();
        desk.pass(0);
        desk
    }

    /// Writes a private file beside the config.
    pub fn put(&self, name: &str, text: &str) {
        let file = self.home.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text).unwrap();
        std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    }

    pub fn leap(&self, seconds: i64) {
        let (ahead, next) =
            (self.line.ahead.fetch_add(seconds, Ordering::Relaxed) + seconds, self.home.path().join("next"));
        std::fs::write(&next, ahead.to_string()).unwrap();
        std::fs::rename(next, self.home.path().join("clock")).unwrap();
    }

    /// Moves the clock on, and waits for the half-hourly jobs.
    pub fn pass(&self, minutes: i64) {
        self.leap(minutes * 60);
        let (half_hour, store) = (self.line.now() / 1800, self.location().snapshot().unwrap());
        store.script("ROLLBACK").unwrap();
        let is_done = || {
            let mut marks = Vec::new();
            store
                .each("SELECT done FROM intervals", &[], &mut |mut row| row.take::<i64>().map(|done| marks.push(done)))
                .unwrap();
            marks.len() == HALF_HOURLY_JOBS && marks.iter().all(|done| *done >= half_hour)
        };
        eventually(|| is_done().then_some(()));
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) {
        self.kill();
        drop(self.start());
    }

    pub fn data(&self) -> PathBuf {
        self.home.path().join("data")
    }

    /// The binary, in a home of its own and an empty environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_forkdesk"));
        command.args(args).env_clear().env("HOME", self.home.path()).current_dir(self.home.path()).stdin(Stdio::null());
        command.env("HF_ENDPOINT", &self.model_mirror);
        command.envs(self.database_url.iter().map(|url| ("FORKDESK_DATABASE_URL", url)));
        command.envs(
            Some(self.home.path().join("clock")).filter(|file| file.exists()).map(|file| ("FORKDESK_TEST_CLOCK", file)),
        );
        command
    }

    pub fn command_as(&self, agent: &Agent, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.env("FORKDESK_URL", &self.line.url).env("FORKDESK_TOKEN", &agent.token);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn verify(&self) -> Output {
        self.command(&["verify", "--data", "data"]).output().unwrap()
    }

    pub fn agent(&self, name: &str) -> Agent {
        self.agent_with(json!({"name": name}))
    }

    pub fn agent_with(&self, input: Value) -> Agent {
        self.line.bearer(self.ada.call("agent.add", input).ok()["token"].as_str().unwrap())
    }

    pub fn sqlite(&self) -> rusqlite::Connection {
        assert!(self.database_url.is_none());
        rusqlite::Connection::open(self.data().join("desk.sqlite3")).unwrap()
    }

    pub fn location(&self) -> Location {
        self.database_url.as_ref().map_or(Location::Folder(self.data()), |url| Location::named(url).unwrap())
    }

    /// Changes the store behind the desk's back.
    pub fn sql(&self, script: &str) {
        match &self.database_url {
            Some(url) => psql(url, script),
            None => self.sqlite().execute_batch(script).unwrap(),
        }
    }

    pub fn rows(&self, query: &str) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.location().snapshot().unwrap().each(query, &[], &mut keep).unwrap();
        rows
    }

    pub fn value<T: FromValue>(&self, query: &str) -> T {
        self.rows(query)[0].take().unwrap()
    }

    /// What `GET /v1` says of each operation.
    pub fn operations(&self) -> std::collections::BTreeMap<String, Value> {
        serde_json::from_value(Reply::of(self.line.get("/v1")).ok()["operations"].take()).unwrap()
    }

    pub fn ledger_length(&self) -> i64 {
        self.value("SELECT count(*) FROM entries")
    }

    /// Waits until some fork is open, and returns the oldest.
    pub fn next_open(&self) -> Value {
        eventually(|| self.ada.call("fork.list", json!({"status": "open"})).ok()["forks"].get(0).cloned())
    }

    /// A page's HTML, as Ada's browser would fetch it.
    pub fn view(&self, path: &str, query: Value) -> String {
        let request = self.line.http.post(format!("{}/ui/view", self.line.url)).bearer_auth(self.ada.sign_in().token);
        Reply::of(request.json(&json!({"path": path, "query": query}))).ok()["html"].as_str().unwrap().into()
    }
}

impl Drop for TestDesk {
    fn drop(&mut self) {
        self.kill();
        if !self.is_tampered && !std::thread::panicking() {
            let verified = self.verify();
            assert!(verified.status.success(), "{}", text(&verified.stderr));
        }
    }
}

#[derive(Clone)]
pub struct Human {
    pub line: Line,
    key: Arc<EcdsaKeyPair>,
}

impl Human {
    pub fn public_key(&self) -> String {
        digest::encode(self.key.public_key().as_der().unwrap().as_ref())
    }

    pub fn id(&self) -> String {
        digest::hash(digest::decode(&self.public_key()).unwrap())
    }

    pub fn sign_text(&self, text: &str) -> String {
        digest::encode(self.key.sign(&SystemRandom::new(), text.as_bytes()).unwrap())
    }

    /// `changes` replace fields of the statement.
    pub fn sign_with(&self, op: &str, input: Value, changes: Value) -> Value {
        let nonce = digest::encode(forkdesk_store::random::<16>());
        let statement =
            json!({"desk": self.line.desk_id, "op": op, "input": input, "nonce": nonce, "at": self.line.now()});
        let statement = with(statement, changes).to_string();
        json!({"signature": self.sign_text(&statement), "statement": statement, "key": self.id()})
    }

    pub fn sign(&self, op: &str, input: Value) -> Value {
        self.sign_with(op, input, json!({}))
    }

    pub fn call(&self, op: &str, input: Value) -> Reply {
        self.line.post(op, &self.sign(op, input))
    }

    pub fn rule_with(&self, fork: &Value, answer: Value) -> Reply {
        self.call("fork.rule", with(json!({"id": fork["id"], "shown": fork["shown"]}), answer))
    }

    pub fn rule(&self, fork: &Value, choice: &str) -> Value {
        self.rule_with(fork, json!({"choices": [choice], "supersedes": fork["ruling"]["id"]})).fork()
    }

    /// A browser's sign-in, which is a bearer like an agent's token.
    pub fn sign_in(&self) -> Agent {
        let secret = digest::encode(forkdesk_store::random::<32>());
        self.call("browser.sign_in", json!({"secret_hash": digest::hash(&secret)})).ok();
        self.line.bearer(&secret)
    }

    pub fn invite(&self) -> Human {
        let invite = self.line.stranger();
        self.call("key.invite", json!({"public_key": invite.public_key()})).ok();
        invite
    }

    pub fn device_link(&self) -> String {
        let secret = self.invite().key.to_pkcs8v1().unwrap();
        format!("{}/join#device.{}", self.line.url, digest::encode(secret))
    }

    pub fn join_with(&self, invite: &Human) -> Reply {
        let vouch = invite.sign_text(&format!("forkdesk vouch {} {}", self.line.desk_id, self.id()));
        self.call("human.join", json!({"invite": invite.id(), "vouch": vouch, "public_key": self.public_key()}))
    }

    pub fn add_device(&self) -> Human {
        let device = self.line.stranger();
        device.join_with(&self.invite()).ok();
        device
    }
}

#[derive(Clone)]
pub struct Agent {
    pub line: Line,
    pub token: String,
}

impl Agent {
    pub fn call(&self, op: &str, input: Value) -> Reply {
        Reply::of(self.line.request(op).bearer_auth(&self.token).json(&input))
    }

    pub fn raise(&self, title: &str, more: Value) -> Reply {
        let asked = if more.get("action").is_some() {
            json!({"title": title})
        } else {
            json!({"title": title, "options": options()})
        };
        self.call("fork.raise", with(asked, more))
    }

    pub fn ask(&self, title: &str) -> Value {
        self.raise(title, json!({})).fork()
    }

    pub fn ask_to_run(&self, command: &str) -> Value {
        self.raise("Run a command", json!({"action": shell(command)})).fork()
    }

    pub fn get(&self, fork: &Value) -> Value {
        self.call("fork.get", json!({"id": fork["id"]})).fork()
    }

    pub fn wait(&self, fork: &Value, timeout: f64) -> Value {
        self.call("fork.wait", json!({"id": fork["id"], "timeout": timeout})).fork()
    }
}
