//! The HTTP door: `POST /v1/<operation>`, and what describes it. The page and MCP are mounted here too.

mod admission;
mod connection;
pub mod guard;
pub mod metrics;
mod openapi;
mod peer;
pub mod server;
mod tls;
pub mod wire;

use super::{mcp, page as web};
use crate::core::prelude::*;
use crate::features::FEATURES;
use axum::extract::{Path, Request, State};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use forkdesk_store::{key, ledger};
use tower_http::catch_panic::CatchPanicLayer;
use wire::Refused;

pub fn router(desk: &Arc<Desk>) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::scrape))
        .route("/v1", get(discover))
        .route("/v1/{operation}", post(perform))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .merge(mcp::http::routes(desk))
        .merge(web::routes())
        .fallback(async || Refused(Code::NotFound.because("There is nothing here. `GET /v1` lists the operations.")))
        .layer(middleware::from_fn_with_state(Arc::clone(desk), guard::guard))
        .layer(CatchPanicLayer::new())
        .with_state(Arc::clone(desk))
}

async fn health(State(desk): State<Arc<Desk>>) -> Result<&'static str, Refused> {
    desk.store.read(ledger::head).await.map_err(Stop::from)?;
    Code::Internal.unless(!desk.store.has_seen_damage(), crate::core::health::DAMAGED)?;
    match desk.health.failing_job() {
        Some((_, why)) => Err(Code::Unavailable.because(why).into()),
        None => Ok("ok\n"),
    }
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
) -> Result<Json<Value>, Refused> {
    let request = wire::read(request).await?;
    Ok(Json(FEATURES.find(&name)?.perform(&desk, request).await?))
}
