//! Heimdall, which is no OpenID provider. Its completion code is redeemed for a signed access token.

use super::provider::{Login, check_is_private, send};
use crate::config::SignIn;
use crate::core::prelude::*;
use anyhow::{Context, Result, ensure};
use axum::http::{Request, header};
use forkdesk_rules::fork::{Account, Linked};
use openidconnect::JsonWebKey;
use openidconnect::core::{CoreJsonWebKeySet, CoreJwsSigningAlgorithm};

const SKEW_SECONDS: i64 = 30;

async fn call(settings: &SignIn, path: &str, input: Option<Value>) -> Result<Value> {
    let url = format!("{}/{path}", settings.issuer.trim_end_matches('/'));
    let mut request = if input.is_some() {
        Request::post(url).header(header::CONTENT_TYPE, "application/json")
    } else {
        Request::get(url)
    };
    if let Some(secret) = settings.client_secret()?.filter(|_| input.is_some()) {
        request = request.header("x-heimdall-app-secret", secret);
    }
    let reply = send(request.body(input.map(|input| input.to_string().into()).unwrap_or_default())?).await?;
    let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    ensure!(
        reply.status().is_success(),
        "it answered {} {}",
        reply.status().as_u16(),
        body["message"].as_str().or(body["error"].as_str()).unwrap_or_default()
    );
    Ok(body)
}

/// Heimdall has no `state`, so that travels in the address to return to.
fn return_to(login: &Login<'_>) -> String {
    format!("{}?state={}", login.back_to, login.state)
}

pub async fn begin(login: &Login<'_>) -> Result<String> {
    let SignIn { heimdall, client_id, .. } = login.settings;
    let start = json!({"appSlug": client_id, "mode": "sign_in", "returnTo": return_to(login)});
    let path = format!("v1/oauth/{}/start", heimdall.as_deref().unwrap_or_default());
    let url = call(login.settings, &path, Some(start)).await?["authorizationUrl"]
        .as_str()
        .context("it gave no address")?
        .parse()?;
    check_is_private(&url).map(|()| url.into())
}

pub async fn finish(login: &Login<'_>, code: &str) -> Result<Account> {
    let settings = login.settings;
    let path = format!("v1/apps/{}/auth-completions/redeem", settings.client_id);
    let redeemed = call(settings, &path, Some(json!({"completionCode": code}))).await?;
    ensure!(redeemed["returnTo"] == return_to(login), "the code is for a sign-in that another browser began");
    let keys = serde_json::from_value(call(settings, ".well-known/jwks.json", None).await?)?;
    let claims = signed_claims(redeemed["accessToken"].as_str().context("it gave no token")?, &keys)?;
    check_claims(&claims, settings, now().seconds())?;
    let subject = claims["sub"].as_str().context("the token names no account")?;
    let account = Account::new(&settings.issuer, subject, None, claims["display_name"].as_str())?;
    let Some(linked) = linked(&claims, settings.heimdall.as_deref().unwrap_or_default()) else { return Ok(account) };
    Ok(account.linked_to(linked)?)
}

/// Heimdall's own ids mean nothing to people, who know each other by their accounts at `provider`.
fn linked(claims: &Value, provider: &str) -> Option<Linked> {
    let identity = claims["identities"].as_array()?.iter().find(|identity| identity["provider"] == provider)?;
    let id = format!("{provider}:{}", identity["providerUserId"].as_str()?);
    Some(Linked { id, username: identity["username"].as_str().map(String::from) })
}

fn signed_claims(token: &str, keys: &CoreJsonWebKeySet) -> Result<Value> {
    let garbled = "the token is garbled";
    let read = |part: &str| serde_json::from_slice::<Value>(&digest::decode(part)?).ok();
    let (signed, signature) = token.rsplit_once('.').context(garbled)?;
    let (header, claims) =
        signed.split_once('.').and_then(|(header, claims)| read(header).zip(read(claims))).context(garbled)?;
    let key = keys.keys().iter().find(|key| key.key_id().is_some_and(|id| header["kid"] == id.as_str()));
    let key = key.filter(|_| header["alg"] == "EdDSA").context("the token's signature is by an unknown key")?;
    key.verify_signature(
        &CoreJwsSigningAlgorithm::EdDsa,
        signed.as_bytes(),
        &digest::decode(signature).context(garbled)?,
    )
    .context("the token's signature is wrong")?;
    Ok(claims)
}

fn check_claims(claims: &Value, SignIn { issuer, client_id, .. }: &SignIn, now: i64) -> Result<()> {
    // A refresh token has the same key, issuer and audience.
    ensure!(claims["typ"] == "heimdall_access", "the token is not an access token");
    ensure!(claims["iss"] == issuer.trim_end_matches('/'), "the token has another issuer");
    ensure!(claims["aud"] == *client_id && claims["app"]["slug"] == *client_id, "the token has another audience");
    ensure!(claims["exp"].as_i64().is_some_and(|end| end > now - SKEW_SECONDS), "the token has expired");
    ensure!(claims["nbf"].as_i64().is_none_or(|start| start <= now + SKEW_SECONDS), "the token is not valid yet");
    Ok(())
}
