//! Keeps other web sites away from the desk, and the desk's page away from other sites.

use super::wire::Refused;
use crate::core::prelude::*;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use forkdesk_api::address::is_loopback;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; font-src 'self'; \
                      connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The policy for a page that carries this one script inline.
pub fn policy_allowing(script: &str) -> String {
    let hash = STANDARD.encode(digest::sha256(&[script.as_bytes()]));
    POLICY.replace("script-src 'self'", &format!("script-src 'self' 'sha256-{hash}'"))
}

pub async fn guard(State(desk): State<Arc<Desk>>, request: Request, next: Next) -> Response {
    let mut response = match check(&request, &desk.local_origin, desk.public_origin().as_deref()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => Refused(refusal).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A foreign `Host` is DNS rebinding. A foreign `Origin` is another site's script, even on another port of localhost.
fn check(request: &Request, local_origin: &str, public_origin: Option<&str>) -> Result<(), Refusal> {
    let text = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    let host = text(header::HOST).or(request.uri().authority().map(Authority::as_str)).unwrap_or_default();
    let origin = text(header::ORIGIN);
    let public_host = public_origin.and_then(|origin| origin.split_once("://")).map(|(_, host)| host);
    let (scheme, local_host) = local_origin.split_once("://").unwrap_or_default();
    let is_local = host == local_host
        || (host.parse::<Authority>().is_ok_and(|authority| is_loopback(authority.host())) && !host.contains('@'));
    Code::Forbidden.unless(
        is_local || public_host.is_some_and(|public| public.eq_ignore_ascii_case(host)),
        "This desk does not answer to that `Host`. Use localhost, or set `public_url` in its config.",
    )?;
    Code::Forbidden.unless(
        origin.is_none_or(|origin| {
            Some(origin) == public_origin || (is_local && origin.split_once("://") == Some((scheme, host)))
        }),
        "Requests from another site's `Origin` are refused. Open the desk's own page.",
    )
}
