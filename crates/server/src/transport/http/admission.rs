//! Which connections are let in, and how many.

use super::peer::subscriber;
use crate::config::Config;
use crate::core::lock;
use crate::core::metrics::METRICS;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Open files kept back for the store, certificates and notices.
const RESERVED_FILES: u64 = 128;
const WARN_EVERY: Duration = Duration::from_secs(60);

pub struct Admission {
    pub most: u64,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    all: u64,
    by_address: HashMap<IpAddr, u64>,
    warned: Option<Instant>,
}

/// One connection's share of the limits, which is given back when this is dropped.
pub struct Slot {
    admission: Arc<Admission>,
    address: IpAddr,
}

impl Admission {
    /// Raises the open-file limit, which often starts at 1,024, and keeps the cap under it.
    pub fn new(config: &Config) -> Arc<Self> {
        let wanted = lifted(config.limits.connections);
        let files = rlimit::increase_nofile_limit(wanted.saturating_add(RESERVED_FILES)).unwrap_or(u64::MAX);
        let most = wanted.min(files.saturating_sub(RESERVED_FILES).max(files / 2));
        METRICS.connection_limit.set(most.try_into().unwrap_or(i64::MAX));
        Arc::new(Self { most, open: Mutex::default() })
    }

    pub fn admit(self: &Arc<Self>, peer: IpAddr, config: &Config) -> Option<Slot> {
        let is_proxy = config.is_proxy(peer);
        let address = subscriber(peer);
        // A proxy or localhost stands for many callers, so the limit for one address does not apply.
        let is_shared = is_proxy || peer == Ipv4Addr::LOCALHOST || peer == Ipv6Addr::LOCALHOST;
        let mut open = lock(&self.open);
        let from_address = open.by_address.get(&address).copied().unwrap_or(0);
        let reason = if config.tls.is_none() && !peer.is_loopback() && !is_proxy {
            "not_a_proxy"
        } else if open.all >= self.most {
            "connections"
        } else if !is_shared && from_address >= lifted(config.limits.connections_per_address) {
            "connections_per_address"
        } else {
            open.all += 1;
            open.by_address.insert(address, from_address + 1);
            METRICS.connections.inc();
            return Some(Slot { admission: Arc::clone(self), address });
        };
        METRICS.refused_connections.get_or_create(&[("reason", reason)]).inc();
        if open.warned.is_none_or(|warned| warned.elapsed() > WARN_EVERY) {
            open.warned = Some(Instant::now());
            tracing::warn!(reason, %peer, "refusing connections");
        }
        None
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut open = lock(&self.admission.open);
        open.all -= 1;
        if let Some(others @ 1..) = open.by_address.remove(&self.address).map(|count| count - 1) {
            open.by_address.insert(self.address, others);
        }
        METRICS.connections.dec();
    }
}

fn lifted(limit: u32) -> u64 {
    if limit == 0 { u64::MAX } else { limit.into() }
}
