//! A client for a desk: typed calls that are retried as declared, saved connections, and the approval protocol.

pub mod answer;
pub mod approval;
pub mod files;
pub mod gate;
pub mod keyfile;
pub mod pin;
pub mod proof;
pub mod saved;

use anyhow::Context;
use forkdesk_api::address::{DEFAULT_URL, http_client, origin_of};
use forkdesk_api::attachment::ATTACHMENT_GET;
use forkdesk_api::fork::collect::{self, Collect, FORK_COLLECT, Told};
use forkdesk_api::{Operation, Retry};
use forkdesk_rules::id::KeyId;
use forkdesk_rules::limits;
use forkdesk_rules::{Code, Refusal, digest};
use forkdesk_store::secret::new_secret;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::OnceCell;

/// Long enough for a desk to restart.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often a call whose reply was lost is sent again at once.
const RESENDS: u32 = 2;
/// The longest that `fork.collect` may hold up a command, whose real work is done by then.
const COLLECTING: Duration = Duration::from_millis(1500);
/// A call with files is given time for a link as slow as this.
const SLOW_BYTES_A_SECOND: usize = 32_000;
const RETRY_AFTER: Duration = Duration::from_millis(400);

/// Which desk a command talks to, and as whom.
#[derive(Debug, Clone)]
pub struct Target {
    /// If this is `None`, the saved connection's URL is used, or else the default one.
    pub url: Option<String>,
    pub profile: String,
}

#[derive(Debug)]
pub enum Failure {
    Refused(Refusal),
    /// The request was never sent.
    Unreachable(String),
    /// The request may have taken effect.
    Unanswered(String),
    /// A write that may have taken effect, however often it was sent, and the retry key that makes sending it safe.
    InDoubt {
        url: String,
        key: Option<String>,
    },
    Garbled(String),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Unreachable(url) => {
                write!(f, "Cannot reach the desk at {url}; `forkdesk up` starts it")
            }
            Self::Unanswered(url) => {
                write!(f, "The desk at {url} did not answer; check that it is running")
            }
            Self::InDoubt { url, key } => {
                write!(f, "The desk at {url} did not answer, and this may have taken effect")?;
                let Some(key) = key else { return Ok(()) };
                write!(f, ". Send it again with the key {key:?}, and it happens only once")
            }
            Self::Garbled(url) => write!(f, "What answers at {url} is not a desk that this version can talk to"),
        }
    }
}

impl std::error::Error for Failure {}

impl Failure {
    /// Whether the same request may succeed a moment later.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Refused(refusal) => matches!(refusal.code, Code::RateLimited | Code::Unavailable),
            Self::Unreachable(_) | Self::Unanswered(_) | Self::InDoubt { .. } => true,
            Self::Garbled(_) => false,
        }
    }

    pub fn is(&self, code: Code) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == code)
    }
}

/// What `GET /v1` says.
#[derive(Debug, Deserialize)]
pub struct Discovered {
    pub desk: String,
    pub root: Option<KeyId>,
    pub operations: serde_json::Map<String, Value>,
}

#[derive(Debug, Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    token: Option<String>,
    /// Whether the first call pins the desk's root.
    pins: bool,
    pin: Arc<OnceCell<pin::Pin>>,
}

/// A deadline that gives a desk time to restart.
pub fn patience() -> Option<Instant> {
    Some(Instant::now() + PATIENCE)
}

/// Takes from a reply the list of the answers that it hands over, for [`Client::collect`].
pub fn take_told(output: &mut Value) -> Vec<Told> {
    let listed = output.as_object_mut().and_then(|output| output.shift_remove(collect::FIELD));
    listed.and_then(|listed| serde_json::from_value(listed).ok()).unwrap_or_default()
}

impl Client {
    pub fn new(url: &str, token: Option<String>) -> anyhow::Result<Self> {
        let url = origin_of(url)?;
        Ok(Self { http: http_client(&url.parse()?)?, url, token, pins: false, pin: Arc::default() })
    }

    /// Uses `FORKDESK_TOKEN` if that is set, and otherwise the saved token.
    pub fn connected(target: &Target) -> anyhow::Result<Self> {
        let saved = saved::load_or_any(&target.profile)?;
        let url = target.url.as_deref().or(saved.as_ref().map(|saved| saved.url.as_str())).unwrap_or(DEFAULT_URL);
        let url = origin_of(url)?;
        let from_environment =
            std::env::var("FORKDESK_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        // A saved token goes only to the desk that it was made for.
        let saved =
            saved.filter(|saved| from_environment.as_ref().map_or(saved.url == url, |token| *token == saved.token));
        let token = from_environment.or(saved.as_ref().map(|saved| saved.token.clone()));
        let token = token
            .with_context(|| format!("There is no token for {url}. Run `forkdesk connect`, or set FORKDESK_TOKEN"))?;
        let pin = saved.and_then(|saved| Some(pin::Pin { desk: saved.desk, root: saved.root?, name: saved.name }));
        Ok(Self { pin: Arc::new(OnceCell::new_with(pin)), pins: true, ..Self::new(&url, Some(token))? })
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub async fn about(&self) -> Result<Discovered, Failure> {
        self.send(self.http.get(format!("{}/v1", self.url)).timeout(PATIENCE)).await
    }

    /// Fails at once if the desk is away. A call whose reply is lost is sent again, as its operation declares.
    pub async fn call<I: Serialize, O: DeserializeOwned>(
        &self,
        operation: Operation<I, O>,
        input: &I,
    ) -> Result<O, Failure> {
        self.call_until(Some(Instant::now()), operation, input).await
    }

    /// Tries again for a few seconds while the desk is away.
    pub async fn call_patiently<I: Serialize, O: DeserializeOwned>(
        &self,
        operation: Operation<I, O>,
        input: &I,
    ) -> Result<O, Failure> {
        self.call_until(patience(), operation, input).await
    }

    /// Tries again while the desk is away, until `deadline` or for ever.
    pub async fn call_until<I: Serialize, O: DeserializeOwned>(
        &self,
        deadline: Option<Instant>,
        operation: Operation<I, O>,
        input: &I,
    ) -> Result<O, Failure> {
        self.call_by_name(deadline, operation.about.name, operation.about.retry, digest::to_json(input)).await
    }

    async fn post<T: DeserializeOwned>(&self, operation: &str, input: &Value) -> Result<T, Failure> {
        let waits =
            Duration::try_from_secs_f64(input["timeout"].as_f64().unwrap_or(30.0).min(3600.0)).unwrap_or_default();
        let body = input.to_string();
        let bytes = if operation == ATTACHMENT_GET.about.name { limits::FILE_BYTES } else { body.len() };
        let travels = Duration::from_secs((bytes / SLOW_BYTES_A_SECOND) as u64);
        let mut request = self.http.post(format!("{}/v1/{operation}", self.url)).timeout(waits + PATIENCE + travels);
        request = request.header(reqwest::header::CONTENT_TYPE, "application/json").body(body);
        request = request.header(collect::MANUAL.0, collect::MANUAL.1);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        self.send(request).await
    }

    /// Calls an operation that is known only when the program runs, or whose input is a signed statement.
    pub async fn call_by_name<T: DeserializeOwned>(
        &self,
        deadline: Option<Instant>,
        operation: &str,
        retry: Retry,
        mut input: Value,
    ) -> Result<T, Failure> {
        retry.ensure_retry_key(&mut input, |_| new_secret(""));
        let began = Instant::now();
        let mut resends = 0..RESENDS;
        let mut is_in_doubt = false;
        let output = loop {
            let failure = match self.post(operation, &input).await {
                Ok(output) => break output,
                Err(failure) if failure.is_passing() => failure,
                Err(failure) => return Err(failure),
            };
            let is_lost = matches!(failure, Failure::Unanswered(_));
            is_in_doubt |= is_lost && retry != Retry::Read;
            let may_repeat = retry != Retry::Never || !is_lost;
            if may_repeat && is_lost && began.elapsed() < PATIENCE && resends.next().is_some() {
                continue;
            }
            if !may_repeat || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                let key = input["key"].as_str().filter(|_| retry == Retry::Key).map(String::from);
                return Err(if is_in_doubt { Failure::InDoubt { url: self.url.clone(), key } } else { failure });
            }
            tokio::time::sleep(RETRY_AFTER).await;
        };
        if self.pins {
            // A failure is ignored here, because whatever needs the pin asks for it again and reports the failure.
            let _ = self.pin().await;
        }
        Ok(output)
    }

    /// Tells the desk that these answers have been passed on. If it does not hear, they are handed over again.
    pub async fn collect(&self, mut forks: Vec<Told>) -> bool {
        forks.retain(|told| told.seq > 0);
        if forks.is_empty() {
            return true;
        }
        matches!(tokio::time::timeout(COLLECTING, self.call(FORK_COLLECT, &Collect { forks })).await, Ok(Ok(_)))
    }

    async fn send<T: DeserializeOwned>(&self, request: reqwest::RequestBuilder) -> Result<T, Failure> {
        #[derive(Deserialize)]
        struct Refused {
            error: Refusal,
        }
        let failed = |error: reqwest::Error| match error.is_connect() {
            true => Failure::Unreachable(self.url.clone()),
            false => Failure::Unanswered(self.url.clone()),
        };
        let response = request.send().await.map_err(failed)?;
        let status = response.status();
        let body = response.bytes().await.map_err(failed)?;
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| Failure::Garbled(self.url.clone()));
        }
        Err(match serde_json::from_slice(&body) {
            Ok(Refused { error }) => Failure::Refused(error),
            // A proxy answers like this when the desk behind it is down.
            Err(_) if status.is_server_error() => Failure::Unanswered(self.url.clone()),
            Err(_) => Failure::Garbled(self.url.clone()),
        })
    }
}
