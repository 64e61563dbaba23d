//! Prometheus metrics, at `/metrics` for any valid token. Every label is a word of ours, never a caller's.

use super::wire::{self, Refused};
use crate::clock::now;
use crate::desk::Desk;
use crate::ops::access::Access;
use crate::ops::{Call, Stop};
use axum::extract::State;
use axum::http::header;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use forkdesk_rules::Code;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::ledger;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

const SECONDS: [f64; 11] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 60.0];

type Label = [(&'static str, &'static str); 1];

pub struct Metrics {
    pub connections: Gauge,
    pub connection_limit: Gauge,
    pub refused_connections: Family<Label, Counter>,
    /// Those that a caller with the right credential, at a fair pace, never meets. The watchtower resets it.
    pub refusals: AtomicU64,
    operations: Family<[(&'static str, String); 2], Counter>,
    durations: Family<Label, Histogram>,
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    connections: Gauge::default(),
    connection_limit: Gauge::default(),
    refused_connections: Family::default(),
    refusals: AtomicU64::default(),
    operations: Family::default(),
    durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
});

impl Metrics {
    pub fn performed(&self, operation: &'static str, outcome: &str, took: Duration) {
        if ["unauthenticated", "forbidden", "human_gesture_required", "rate_limited"].contains(&outcome) {
            self.refusals.fetch_add(1, Ordering::Relaxed);
        }
        self.operations.get_or_create(&[("operation", operation.into()), ("outcome", outcome.into())]).inc();
        self.durations.get_or_create(&[("operation", operation)]).observe(took.as_secs_f64());
    }

    fn registry(&self) -> Registry {
        let mut all = Registry::with_prefix("forkdesk");
        all.register("connections", "Open connections", self.connections.clone());
        all.register("connection_limit", "The most connections allowed", self.connection_limit.clone());
        all.register("refused_connections", "Connections closed unanswered", self.refused_connections.clone());
        all.register("operations", "Operations performed, through any door", self.operations.clone());
        all.register("operation_seconds", "How long operations took, waiting included", self.durations.clone());
        all
    }
}

pub async fn scrape(State(desk): State<Arc<Desk>>, parts: Parts) -> Result<impl IntoResponse, Refused> {
    Call::begin(&desk, "metrics", Access::Known, wire::request_of(&parts, Value::Null)).await?;
    let stored = desk.store.read(|db| Ok((ledger::head(db)?, fork::queue(db, &Filter::default())?)));
    let (head, open) = stored.await.map_err(Stop::from)?;
    let oldest = open.iter().map(|fork| (now().millis - fork.raised_at.millis) / 1000).max().unwrap_or(0);

    let mut all = METRICS.registry();
    for (name, help, value) in [
        ("ledger_entries", "The ledger's length", head.seq),
        ("open_forks", "Forks that wait for an answer", open.len() as i64),
        ("blocked_forks", "Forks whose askers are waiting on them", desk.live.blocked().len() as i64),
        ("oldest_open_fork_seconds", "The age of the oldest open fork", oldest),
    ] {
        all.register(name, help, ConstGauge::new(value));
    }
    let mut text = String::new();
    encode(&mut text, &all).map_err(|_| Code::Internal.because("The metrics cannot be written."))?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
