//! The server's TOML config. Every setting has a default, and an unknown one is an error.

use anyhow::{Context, Result, ensure};
use forkdesk_api::address::{is_loopback, origin_of, web_url};
use forkdesk_api::resident::Provider;
use forkdesk_rules::fork::Stakes;
use forkdesk_rules::identity::{check_agent_name, fold};
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where a tunnel or proxy makes this desk reachable.
    public_url: Option<String>,
    pub tls: Option<Tls>,
    /// The proxies that end TLS in front of the desk. Only their forwarded headers are believed.
    pub tls_proxies: Vec<Network>,
    pub log_operations: bool,
    /// The file that sets the bounds on personas. It defaults to `policy.toml` beside the config, if that exists.
    pub policy: Option<PathBuf>,
    pub limits: Limits,
    pub timeouts: Timeouts,
    pub high_stakes: HighStakes,
    pub missions: Missions,
    pub presenters: Vec<Presenter>,
    pub minds: Vec<Mind>,
    pub residents: Vec<Resident>,
    /// The folder of env files: `providers`, beside the config.
    #[serde(skip)]
    pub providers: PathBuf,
    pub watchtower: Option<Watchtower>,
    pub sign_in: Option<SignIn>,
}

/// PEM files, relative to the config file.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// An address, or a range of them.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(IpNet);

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            Ok(network) if network.prefix_len() > 0 => Ok(Self(network)),
            Ok(_) => Err(format!("{text:?} would make everyone a proxy; name the proxy's own address")),
            Err(_) => Err(format!("{text:?} is not an address like 10.0.0.5 or a range like 10.0.0.0/24")),
        }
    }
}

/// A limit of 0 means no limit.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub requests_per_second: u32,
    pub open_forks_per_agent: u32,
    pub missions_per_agent: u32,
    pub pinned_per_agent: u32,
    pub daily_megabytes_per_agent: u32,
    pub connections: u32,
    pub connections_per_address: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            requests_per_second: 1000,
            open_forks_per_agent: 50,
            missions_per_agent: 500,
            pinned_per_agent: 200,
            daily_megabytes_per_agent: 200,
            connections: 50_000,
            connections_per_address: 15_000,
        }
    }
}

/// How long a client may take. The time that the desk takes to answer never counts.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    header_seconds: Option<NonZeroU32>,
    body_seconds: Option<NonZeroU32>,
    idle_seconds: Option<NonZeroU32>,
}

impl Timeouts {
    pub fn header(&self) -> Duration {
        seconds(self.header_seconds, 10)
    }

    pub fn body(&self) -> Duration {
        seconds(self.body_seconds, 30)
    }

    /// Longer than clients and proxies commonly keep an idle connection, so that they are the ones to close it.
    pub fn idle(&self) -> Duration {
        seconds(self.idle_seconds, 130)
    }
}

fn seconds(set: Option<NonZeroU32>, usual: u32) -> Duration {
    Duration::from_secs(set.map_or(usual, NonZeroU32::get).into())
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Missions {
    stalled_seconds: Option<NonZeroU32>,
}

impl Missions {
    /// The seconds of silence after which a mission shows as stalled.
    pub fn stalled(&self) -> i64 {
        self.stalled_seconds.map_or(4 * 3600, NonZeroU32::get).into()
    }
}

/// Forks that are high stakes whatever their asker says. Patterns have `*` and `?`, and are matched without case.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HighStakes {
    agents: Vec<String>,
    tools: Vec<String>,
}

impl HighStakes {
    /// The stakes of a fork that the desk raises for an agent.
    pub fn of(&self, agent: &str) -> Stakes {
        if self.covers(agent, None) { Stakes::High } else { Stakes::Normal }
    }

    pub fn covers(&self, agent: &str, tool: Option<&str>) -> bool {
        let any = |patterns: &[String], name| {
            patterns.iter().any(|pattern| wildmatch::WildMatch::new_case_insensitive(pattern).matches(name))
        };
        any(&self.agents, agent) || tool.is_some_and(|tool| any(&self.tools, tool))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Presenter {
    pub name: String,
    /// Patterns with `*` and `?`, matched without case.
    #[serde(default)]
    pub campaigns: Vec<String>,
    pub tint: Option<String>,
    /// A folder of `<mood>.webp|png|svg`, relative to the config file.
    pub art: Option<PathBuf>,
}

/// A Huginn daemon that this desk fronts.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mind {
    pub instance: String,
    pub endpoint: String,
    /// The daemon's `huginn.desk` socket, if it has one. This is relative to the config file.
    pub socket: Option<PathBuf>,
    /// Questions raised in these campaigns go to this mind. Patterns have `*` and `?`, and are matched without case.
    #[serde(default)]
    pub campaigns: Vec<String>,
    /// Who presents its questions when their campaign has no presenter. It defaults to the mind's own persona.
    pub presenter: Option<String>,
}

/// The provider that a newcomer can prove who they are with.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub issuer: String,
    /// For Heimdall, the app's slug.
    pub client_id: String,
    /// This is relative to the config file.
    pub client_secret_file: Option<PathBuf>,
    /// Set for Heimdall: whose accounts it signs people in with, such as `discord`.
    pub heimdall: Option<String>,
    /// What the page calls it.
    pub name: Option<String>,
    /// If this is set, no other account can ask to join.
    pub accounts: Option<Vec<String>>,
    /// The accounts that can read while their requests wait.
    #[serde(default)]
    pub readers: Vec<String>,
}

impl SignIn {
    pub fn name(&self) -> &str {
        let host = self.issuer.split('/').nth(2).unwrap_or_default();
        self.name.as_deref().unwrap_or(if self.heimdall.is_some() { "Heimdall" } else { host })
    }

    pub fn client_secret(&self) -> Result<Option<String>> {
        let Some(file) = &self.client_secret_file else { return Ok(None) };
        let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.trim().into()))
    }

    fn check(&self) -> Result<()> {
        let issuer =
            web_url(&self.issuer).context("`sign_in.issuer` must be an address, such as https://id.example.com")?;
        let is_private = issuer.scheme() == "https" || issuer.host_str().is_some_and(is_loopback);
        ensure!(is_private, "`sign_in.issuer` must begin with https://, unless it is on this machine");
        let is_a_slug = |text: &str| text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        ensure!(
            self.heimdall.as_deref().is_none_or(|login| is_a_slug(login) && is_a_slug(&self.client_id)),
            "for Heimdall, `sign_in.heimdall` and `sign_in.client_id` take only small letters, digits, - and _"
        );
        for entry in self.accounts.iter().flatten().chain(&self.readers).map(|entry| entry.trim()) {
            ensure!(
                !entry.starts_with('@') && !entry.strip_prefix("*@").unwrap_or(entry).contains('*'),
                "{entry:?} in `sign_in` would match nobody; write a whole domain as \"*@example.com\""
            );
        }
        self.client_secret().map(drop)
    }
}

/// An agent that the desk hosts.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resident {
    pub name: String,
    pub provider: Provider,
    /// This overrides its provider's `MODEL`.
    pub model: Option<String>,
    /// This is added to its system prompt.
    pub instructions: Option<String>,
    #[serde(default)]
    pub interface: Interface,
    /// A local model runs only on demand. By default, Ollama and anything on this machine are local.
    pub local: Option<bool>,
    #[serde(default = "tokens_per_run")]
    pub tokens_per_run: u32,
}

fn tokens_per_run() -> u32 {
    40_000
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Interface {
    #[default]
    Actions,
    Menu,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watchtower {
    pub enabled: bool,
    /// The systemd units that must be running.
    pub services: Vec<String>,
    /// The ports that must be open, such as `127.0.0.1:5432`.
    pub ports: Vec<String>,
    pub disk_free_mb: u64,
    pub memory_free_percent: u64,
    pub load_per_core: u32,
    /// How many refused requests in half an hour count as trouble.
    pub refusals: u64,
}

impl Default for Watchtower {
    fn default() -> Self {
        Self {
            enabled: true,
            services: Vec::new(),
            ports: Vec::new(),
            disk_free_mb: 1000,
            memory_free_percent: 5,
            load_per_core: 4,
            refusals: 200,
        }
    }
}

impl Config {
    /// Reads `named`, or else `config.toml` in the data folder if there is one.
    pub fn load(named: Option<&Path>, data: &Path) -> Result<Self> {
        let usual = data.join("config.toml");
        let path = named.unwrap_or(&usual);
        let mut config = match named.is_some() || usual.exists() {
            true => Self::read(path).with_context(|| format!("cannot use the config {}", path.display()))?,
            false => Self::default(),
        };
        config.providers = path.with_file_name("providers");
        config.policy = config.policy.or(Some(path.with_file_name("policy.toml")).filter(|usual| usual.exists()));
        Ok(config)
    }

    fn read(path: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(&std::fs::read_to_string(path)?)?;
        if let Some(url) = &mut config.public_url {
            *url = origin_of(url).context("`public_url` is wrong")?;
        }
        ensure!(
            (config.tls.is_none() && config.tls_proxies.is_empty())
                || config.public_origin().is_none_or(|origin| origin.starts_with("https://")),
            "`public_url` must begin with https:// when `tls` or `tls_proxies` is set"
        );
        let mut names = HashSet::new();
        for Resident { name, .. } in &config.residents {
            check_agent_name(name, None).with_context(|| format!("the resident {name:?} is wrong"))?;
            ensure!(names.insert(fold(name)), "two residents are named {name}");
        }
        for port in config.watchtower.iter().flat_map(|watchtower| &watchtower.ports) {
            let has_both =
                port.rsplit_once(':').is_some_and(|(host, number)| !host.is_empty() && number.parse::<u16>().is_ok());
            ensure!(has_both, "`watchtower.ports` has {port:?}, and takes the likes of \"127.0.0.1:5432\"");
        }
        let art = config.presenters.iter_mut().filter_map(|presenter| presenter.art.as_mut());
        let tls = config.tls.iter_mut().flat_map(|tls| [&mut tls.certificate, &mut tls.key]);
        let sockets = config.minds.iter_mut().filter_map(|mind| mind.socket.as_mut());
        let secret = config.sign_in.iter_mut().filter_map(|sign_in| sign_in.client_secret_file.as_mut());
        for file in art.chain(&mut config.policy).chain(tls).chain(sockets).chain(secret) {
            *file = path.with_file_name("").join(&*file);
        }
        config.sign_in.iter().try_for_each(SignIn::check)?;
        Ok(config)
    }

    pub fn resident(&self, name: &str) -> Option<&Resident> {
        self.residents.iter().find(|resident| fold(&resident.name) == fold(name))
    }

    pub fn is_proxy(&self, address: IpAddr) -> bool {
        self.tls_proxies.iter().any(|network| network.0.contains(&address))
    }

    pub fn public_origin(&self) -> Option<&str> {
        self.public_url.as_deref()
    }
}

/// Merges two trees of settings. Where both have a value, the one `above` wins.
pub fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (name, value) in above {
                lay_over(below.entry(name).or_insert(Value::Null), value);
            }
        }
        (below, above) => *below = above,
    }
}
