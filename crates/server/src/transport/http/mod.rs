//! The HTTP transport: `POST /v1/<operation>`, what describes it, and health and metrics. It mounts the page and MCP.

mod admission;
pub(super) mod body;
mod connection;
pub(super) mod guard;
mod openapi;
mod peer;
pub mod server;
mod tls;
pub(super) mod wire;

use super::{mcp, page};
use crate::core::JsonText;
use crate::core::health::DAMAGED;
use crate::core::metrics::METRICS;
use crate::core::prelude::*;
use crate::features::FEATURES;
use axum::extract::{Path, Request, State};
use axum::http::header;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use forkdesk_api::Access;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{key, ledger};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::gauge::ConstGauge;
use tower_http::catch_panic::CatchPanicLayer;
use wire::Refused;

fn router(desk: &Arc<Desk>) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/v1", get(discover))
        .route("/v1/{operation}", post(perform))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .merge(mcp::http::routes(desk))
        .merge(page::routes())
        .fallback(async || Refused(Code::NotFound.because("There is nothing here. `GET /v1` lists the operations.")))
        .layer(middleware::from_fn(page::not_found))
        .layer(middleware::from_fn_with_state(Arc::clone(desk), guard::guard))
        .layer(CatchPanicLayer::new())
        .with_state(Arc::clone(desk))
}

async fn health(State(desk): State<Arc<Desk>>) -> Result<&'static str, Refused> {
    desk.store.read(ledger::head).await.map_err(Stop::from)?;
    Code::Internal.unless(!desk.store.has_seen_damage(), DAMAGED)?;
    let Some((_, why)) = desk.health.failing_job() else { return Ok("ok\n") };
    Err(Code::Unavailable.because(why).into())
}

/// Gives Prometheus metrics to any valid token.
async fn metrics(State(desk): State<Arc<Desk>>, parts: Parts) -> Result<impl IntoResponse, Refused> {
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

async fn discover(State(desk): State<Arc<Desk>>) -> Result<Json<Value>, Refused> {
    let root = desk.store.read(key::root).await.map_err(Stop::from)?;
    Ok(Json(json!({
        "desk": desk.store.desk_id,
        "root": root,
        "version": env!("CARGO_PKG_VERSION"),
        "openapi": "/openapi.json",
        "operations": FEATURES.describe(|_| true),
    })))
}

async fn perform(
    State(desk): State<Arc<Desk>>,
    Path(name): Path<String>,
    request: Request,
) -> Result<JsonText, Refused> {
    let operation = FEATURES.find(&name);
    let (parts, body) = request.into_parts();
    let takes_files = operation.as_ref().is_ok_and(|operation| operation.about.takes_files);
    let body::Received { bytes, turn: _turn } = body::read(&parts, body, takes_files).await?;
    let request = wire::request_of(&parts, input::parse_json(&bytes)?);
    // The headers hold on to the connection's first buffer, and thousands of callers may be about to wait.
    drop((parts, bytes));
    Ok(operation?.perform(&desk, request).await?)
}
