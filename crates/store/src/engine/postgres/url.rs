//! A database URL, and the TLS that it asks for.

use super::tls::{self, Trust};
use crate::{Error, Result};
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::form_urlencoded;

#[derive(Clone)]
pub struct DatabaseUrl {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    /// Set once the URL is known not to lead to a transaction pooler.
    pub(super) keeps_sessions: Arc<OnceLock<()>>,
}

impl std::str::FromStr for DatabaseUrl {
    type Err = Error;

    /// No error quotes the URL, which may hold a password.
    fn from_str(url: &str) -> Result<Self> {
        let wrong = |why: &str| Error::Failed(format!("the database URL {why}"));
        let (base, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        if !["postgres://", "postgresql://"].iter().any(|scheme| base.starts_with(scheme)) {
            return Err(wrong("must be like postgres://USER:PASSWORD@HOST/DATABASE"));
        }
        // The driver knows neither `sslrootcert` nor the modes that verify.
        let (ours, theirs): (Vec<_>, Vec<_>) =
            query.split('&').partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
        let ours = ours.join("&");
        let setting = |name| form_urlencoded::parse(ours.as_bytes()).find(|pair| pair.0 == name).map(|pair| pair.1);
        let mut config: Config = format!("{base}?{}", theirs.join("&"))
            .parse()
            .map_err(|error| wrong(&format!("is wrong: {}", super::causes(&error))))?;
        let (authority, mode) = (setting("sslrootcert"), setting("sslmode"));
        let uses_tls = match mode.as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => authority.is_some() || !is_local(&config),
            Some(_) => return Err(wrong("has an unknown `sslmode`; use `verify-full` or `disable`")),
        };
        config.ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable });
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(5));
        }
        if config.get_application_name().is_none() {
            config.application_name("forkdesk");
        }
        let trust = match authority.as_deref() {
            _ if !uses_tls => Trust::Nobody,
            None | Some("system") => Trust::System,
            Some(path) => Trust::File { path, checks_name: mode.as_deref() != Some("verify-ca") },
        };
        Ok(Self { config, tls: tls::connector(&trust)?, keeps_sessions: Arc::default() })
    }
}

fn is_local(config: &Config) -> bool {
    let is_loopback = |name: &str| name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    config.get_hostaddrs().iter().all(IpAddr::is_loopback)
        && config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(name) if !is_loopback(name)))
}

/// The user and the password are left out, since this is printed and logged.
impl std::fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = if let Some(Host::Tcp(name)) = self.config.get_hosts().first() { name } else { "" };
        let port = self.config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
        write!(f, "postgres://{host}{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

impl std::fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
