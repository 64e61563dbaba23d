//! From HTTP to a request, and from a refusal back to HTTP.

use super::body;
use super::peer::Client;
use crate::core::access::Credential;
use crate::core::prelude::*;
use crate::core::{JsonText, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, extract};
use forkdesk_api::fork::collect::MANUAL;
use std::net::Ipv4Addr;

pub async fn read(request: extract::Request) -> Result<Request, Refusal> {
    let (parts, body) = request.into_parts();
    Ok(request_of(&parts, input::parse_json(&body::read(&parts, body, false).await?.bytes)?))
}

pub fn request_of(parts: &Parts, body: Value) -> Request {
    let authorization = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let bearer = authorization
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let client = parts.extensions.get::<Client>();
    Request {
        credential: bearer.map(|(_, secret)| Credential::SecretHash(digest::hash(secret.trim()))),
        address: client.map_or(Ipv4Addr::UNSPECIFIED.into(), |client| client.0),
        body,
        is_counted: false,
        collects_manually: parts.headers.get(MANUAL.0).is_some_and(|value| value == MANUAL.1),
    }
}

pub struct Refused(pub Refusal);

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl From<Stop> for Refused {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Refused(refusal) => Self(refusal),
            Stop::Repeated(_) => Self(Code::NonceReused.because("This statement was used before. Sign a new one.")),
        }
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::InvalidInput => StatusCode::BAD_REQUEST,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::Forbidden | Code::HumanGestureRequired | Code::PasskeyRequired => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::CONFLICT,
        };
        let mut response = (status, Json(json!({"error": self.0}))).into_response();
        let headers = response.headers_mut();
        if self.0.code == Code::Unauthenticated {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        let usual_wait = matches!(self.0.code, Code::RateLimited | Code::Unavailable).then_some(2);
        if let Some(seconds) = self.0.retry_after.or(usual_wait) {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

impl IntoResponse for JsonText {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], self.0).into_response()
    }
}
