//! Where a desk is, and how it or any other server is reached.

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";
pub const DEFAULT_URL: &str = "http://localhost:7420";

pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
}

/// The scheme, host and port of a desk's URL, in the spelling that browsers use.
pub fn origin_of(url: &str) -> Result<String> {
    let parsed = web_url(url.trim()).with_context(|| format!("{url:?} is not a URL like https://desk.example.com"))?;
    ensure!(parsed.path() == "/", "{url:?} has a path, and a desk is served at the root of its host");
    Ok(parsed.origin().ascii_serialization())
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// A client for one URL. It follows no redirect, so a secret goes only where it was meant to.
pub fn http_client(url: &Url) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("forkdesk/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(5))
        .redirect(reqwest::redirect::Policy::none());
    if url.host_str().is_some_and(is_loopback) {
        // Asking the system what `localhost` means would take a thread, and longer than the call.
        let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()].map(|ip| SocketAddr::new(ip, 0));
        builder = builder.no_proxy().resolve_to_addrs("localhost", &loopback);
    }
    if url.scheme() == "http" {
        // Loading the system's certificates takes longer than a whole call on loopback.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
