//! MCP over streamable HTTP, at `/mcp`. It keeps no sessions, so a client carries on across a restart.

use super::{Context, Server, Transport};
use crate::core::access::unauthenticated;
use crate::core::prelude::*;
use crate::features::FEATURES;
use crate::transport::http::wire::{self, Refused};
use axum::Router;
use axum::body::Body;
use axum::extract::{Query, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::routing::any;
use forkdesk_api::fork::wait::FORK_WAIT;
use forkdesk_api::{About, Access};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::broadcast;

#[derive(Clone)]
struct InProcess {
    desk: Arc<Desk>,
    /// With no sessions, a cancellation arrives as a request of its own, which the library cannot match to its call.
    cancelled: broadcast::Sender<Cancelled>,
}

/// The caller's credentials, and the id that it gave the call.
type Cancelled = (Option<HeaderValue>, Value);

const CANCELLATIONS_KEPT: usize = 256;

fn call_of(parts: &Parts, id: Value) -> Cancelled {
    (parts.headers.get(header::AUTHORIZATION).cloned(), id)
}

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

    async fn perform(&self, operation: &'static About, input: Value, context: &Context) -> Result<Value, Refusal> {
        let parts = context.extensions.get().ok_or_else(unauthenticated)?;
        let mut request = wire::request_of(parts, input);
        request.is_counted = true;
        request.collects_manually |= super::only_looks(operation);
        let performed = async { Ok(FEATURES.find(operation.name)?.perform(&self.desk, request).await?.parse()) };
        if operation.name != FORK_WAIT.about.name {
            return performed.await;
        }
        let this_call = call_of(parts, digest::to_json(&context.id));
        let mut heard = self.cancelled.subscribe();
        let cancelled = async { while heard.recv().await.as_ref() != Ok(&this_call) {} };
        // Two clients with one token may use one id, so this refusal can reach a caller that still listens.
        let refusal = Code::Unavailable.because("A client with your token cancelled this wait. Wait again.");
        tokio::select! {
            biased;
            () = cancelled => Err(refusal),
            outcome = performed => outcome,
        }
    }
}

pub fn routes(desk: &Arc<Desk>) -> Router<Arc<Desk>> {
    // The desk's own guard has checked Host and Origin already.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::BODY_BYTES)
        .disable_allowed_hosts();
    let served = InProcess { desk: Arc::clone(desk), cancelled: broadcast::Sender::new(CANCELLATIONS_KEPT) };
    let InProcess { desk, cancelled } = served.clone();
    let make_server = move || Ok(Server(served.clone()));
    let service = StreamableHttpService::new(make_server, Arc::new(NeverSessionManager::default()), config);
    let handle = move |request: Request| async move {
        let (parts, body) = request.into_parts();
        let body = crate::transport::http::body::read(&parts, body, false).await?.bytes;
        Call::begin(&desk, "mcp", Access::Present, wire::request_of(&parts, Value::Null)).await?;
        super::tools(toolsets(&parts).as_deref())?;
        // Our parser's refusal names the field, where the transport's would not.
        let message = input::parse_json(&body)?;
        if message["method"] == "notifications/cancelled" {
            let _ = cancelled.send(call_of(&parts, message["params"]["requestId"].clone()));
        }
        drop(message);
        let response = service.handle(Request::from_parts(parts, Body::from(body))).await;
        Ok::<Response, Refused>(response.map(Body::new))
    };
    Router::new().route("/mcp", any(handle))
}
