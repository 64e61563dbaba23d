//! Prometheus metrics, at `/metrics` for any valid token. Every label is a word of ours, never a caller's.

use super::wire::{self, Refused};
use crate::core::metrics::METRICS;
use crate::core::prelude::*;
use axum::extract::State;
use axum::http::header;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use forkdesk_api::Access;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::ledger;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::gauge::ConstGauge;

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
