//! OpenID Connect: the authorization code flow, with PKCE.

use super::provider::{Login, check_is_private, send};
use anyhow::{Context, Result};
use forkdesk_rules::fork::Account;
use openidconnect::core::{
    CoreAuthPrompt, CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims,
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, IssuerUrl,
    Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

/// The provider's keys are read for each sign-in, so a rotation needs no restart.
async fn client(Login { settings, back_to, .. }: &Login<'_>) -> Result<Client> {
    let metadata = CoreProviderMetadata::discover_async(IssuerUrl::new(settings.issuer.clone())?, &send).await?;
    let secret = settings.client_secret()?.map(ClientSecret::new);
    let client = CoreClient::from_provider_metadata(metadata, ClientId::new(settings.client_id.clone()), secret);
    Ok(client.set_redirect_uri(RedirectUrl::new(back_to.clone())?))
}

pub async fn begin(login: &Login<'_>, again: bool) -> Result<String> {
    let (state, nonce) = (CsrfToken::new(login.state.clone()), Nonce::new(login.nonce.clone()));
    let client = client(login).await?;
    let request = client
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
        .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.into())))
        .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(
            login.verifier.clone(),
        )));
    let (url, ..) = if again { request.add_prompt(CoreAuthPrompt::Login) } else { request }.url();
    check_is_private(&url).map(|()| url.into())
}

pub async fn finish(login: &Login<'_>, code: &str) -> Result<Account> {
    let client = client(login).await?;
    let exchange = client.exchange_code(AuthorizationCode::new(code.into()))?;
    let tokens = exchange.set_pkce_verifier(PkceCodeVerifier::new(login.verifier.clone())).request_async(&send).await?;
    let id_token = tokens.id_token().context("it gave no ID token")?;
    let claims = id_token.claims(&client.id_token_verifier(), &Nonce::new(login.nonce.clone()))?;
    let mut email = claims.email().filter(|_| claims.email_verified() == Some(true)).cloned();
    let mut name = claims.name().and_then(|name| name.get(None)).cloned();
    // Many providers put only the account's id in the token, and say the rest when they are asked.
    if claims.email().is_none()
        && let Ok(asking) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
    {
        let more: CoreUserInfoClaims = asking.request_async(&send).await?;
        email = more.email().filter(|_| more.email_verified() == Some(true)).cloned();
        name = name.or(more.name().and_then(|name| name.get(None)).cloned());
    }
    let (email, name) = (email.as_ref().map(|email| email.as_str()), name.as_ref().map(|name| name.as_str()));
    Ok(Account::new(&login.settings.issuer, claims.subject(), email, name)?)
}
