//! What the desk counts. Every label is a word of ours, never a caller's.

use crate::core::prelude::*;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

const SECONDS: [f64; 11] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 60.0];

type Label = [(&'static str, &'static str); 1];

pub struct Metrics {
    pub connections: Gauge,
    pub connection_limit: Gauge,
    pub refused_connections: Family<Label, Counter>,
    /// How many requests were refused for missing permission or rate limits. The watchtower resets it.
    pub refusals: AtomicU64,
    operations: Family<[(&'static str, String); 2], Counter>,
    durations: Family<Label, Histogram>,
}

impl Metrics {
    pub fn performed(&self, operation: &'static str, refused: Option<Code>, took: Duration) {
        if matches!(
            refused,
            Some(Code::Unauthenticated | Code::Forbidden | Code::HumanGestureRequired | Code::RateLimited)
        ) {
            self.refusals.fetch_add(1, Ordering::Relaxed);
        }
        self.operations.get_or_create(&[("operation", operation.into()), ("outcome", outcome(refused))]).inc();
        self.durations.get_or_create(&[("operation", operation)]).observe(took.as_secs_f64());
    }

    pub fn registry(&self) -> Registry {
        let mut all = Registry::with_prefix("forkdesk");
        all.register("connections", "Open connections", self.connections.clone());
        all.register("connection_limit", "The most connections allowed", self.connection_limit.clone());
        all.register("refused_connections", "Connections closed unanswered", self.refused_connections.clone());
        all.register("operations", "Operations performed, through any transport", self.operations.clone());
        all.register("operation_seconds", "How long operations took, waiting included", self.durations.clone());
        all
    }
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    connections: Gauge::default(),
    connection_limit: Gauge::default(),
    refused_connections: Family::default(),
    refusals: AtomicU64::default(),
    operations: Family::default(),
    durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
});

pub fn outcome(refused: Option<Code>) -> String {
    refused.map_or("ok".into(), |code| digest::name(&code))
}
