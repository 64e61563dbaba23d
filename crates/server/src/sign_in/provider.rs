//! What both kinds of provider share: one attempt to sign in, and the way to the provider.

use crate::config::SignIn;
use crate::core::prelude::*;
use anyhow::anyhow;
use forkdesk_api::address::{http_client, is_loopback};
use openidconnect::{HttpRequest, HttpResponse};
use std::io::Error;

const PATIENCE: Duration = Duration::from_secs(15);
const REPLY_BYTES: usize = 1 << 20;

pub struct Login<'a> {
    pub settings: &'a SignIn,
    /// Where the provider sends the browser afterwards.
    pub back_to: String,
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

/// Makes one request. No redirect is followed, and plain HTTP stays on this machine.
pub async fn send(request: HttpRequest) -> Result<HttpResponse, Error> {
    let mut request = reqwest::Request::try_from(request).map_err(Error::other)?;
    check_is_private(request.url()).map_err(Error::other)?;
    *request.timeout_mut() = Some(PATIENCE);
    let client = http_client(request.url()).map_err(Error::other)?;
    let mut reply = client.execute(request).await.map_err(|_| Error::other("it cannot be reached"))?;
    let mut response = HttpResponse::default();
    (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
    while let Some(chunk) = reply.chunk().await.map_err(Error::other)? {
        response.body_mut().extend(chunk);
        if response.body().len() > REPLY_BYTES {
            return Err(Error::other("its reply is too large"));
        }
    }
    Ok(response)
}

pub fn check_is_private(url: &reqwest::Url) -> anyhow::Result<()> {
    let is_private = url.scheme() == "https" || (url.scheme() == "http" && url.host_str().is_some_and(is_loopback));
    if is_private { Ok(()) } else { Err(anyhow!("it names an address that is not https")) }
}

pub fn refusal(what: &str, error: &anyhow::Error) -> Refusal {
    let why = forkdesk_rules::text::one_line(&format!("{error:#}"), 400);
    tracing::warn!(?why, "a sign-in failed");
    Code::Forbidden.because(format!("The provider {what}: {why}"))
}
