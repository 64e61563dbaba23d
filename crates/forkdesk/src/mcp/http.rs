//! MCP over streamable HTTP, at `/mcp`. It keeps no sessions, so a client carries on across a restart.

use super::{Context, Server, Transport};
use crate::desk::Desk;
use crate::http::wire::{self, Refused};
use crate::ops::access::{Access, unauthenticated};
use crate::ops::{self, Call, Operation};
use axum::Router;
use axum::body::Body;
use axum::extract::{Query, Request};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::any;
use forkdesk_rules::{Refusal, input, limits};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

struct InProcess(Arc<Desk>);

#[derive(Deserialize)]
struct Options {
    toolsets: Option<String>,
}

fn toolsets(parts: &Parts) -> Option<String> {
    Query::<Options>::try_from_uri(&parts.uri).ok()?.0.toolsets
}

impl Transport for InProcess {
    fn toolsets(&self, context: &Context) -> Option<String> {
        toolsets(context.extensions.get()?)
    }

    async fn perform(&self, operation: &'static Operation, input: Value, context: &Context) -> Result<Value, Refusal> {
        let parts = context.extensions.get().ok_or_else(unauthenticated)?;
        operation.perform(&self.0, ops::Request { is_counted: true, ..wire::request_of(parts, input) }).await
    }
}

pub fn routes(desk: &Arc<Desk>) -> Router<Arc<Desk>> {
    // The desk's own guard has checked Host and Origin already.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::BODY_BYTES)
        .disable_allowed_hosts();
    let (desk, served) = (Arc::clone(desk), Arc::clone(desk));
    let make_server = move || Ok(Server(InProcess(Arc::clone(&served))));
    let service = StreamableHttpService::new(make_server, Arc::new(NeverSessionManager::default()), config);
    let handle = move |request: Request| async move {
        let (parts, body) = request.into_parts();
        let body = wire::read_body(body).await?;
        Call::begin(&desk, "mcp", Access::Present, wire::request_of(&parts, Value::Null)).await?;
        super::tools(toolsets(&parts).as_deref())?;
        // Our parser's refusal names the field, where the transport's would not.
        input::parse_json(&body)?;
        let response = service.handle(Request::from_parts(parts, Body::from(body))).await;
        Ok::<Response, Refused>(response.map(Body::new))
    };
    Router::new().route("/mcp", any(handle))
}
