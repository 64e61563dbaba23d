//! Who is at the other end of a request.

use crate::config::Config;
use axum::http::HeaderMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

/// The address that a request is counted against.
#[derive(Debug, Clone, Copy)]
pub struct Client(pub IpAddr);

impl Client {
    /// Each proxy appends the address that it saw. Anything left of what our own proxies wrote may be forged.
    pub fn of(peer: IpAddr, headers: &HeaderMap, config: &Config) -> Self {
        let lines = headers.get_all("x-forwarded-for").iter();
        let mut hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).rev().map_while(address);
        let mut client = peer;
        while config.is_proxy(client)
            && let Some(hop) = hops.next()
        {
            client = hop;
        }
        Self(subscriber(client))
    }
}

fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address = hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip()));
    address.ok().as_ref().map(IpAddr::to_canonical)
}

/// One IPv6 subscriber has a whole /64, and counts once.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if !v6.is_loopback() => Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64).into(),
        _ => address,
    }
}
