//! Signing in with a provider, which puts a request to join on the desk.
//!
//! The browser keeps a secret and a one-time key. Everything that ties the provider's reply to that browser is derived
//! from the two, so the desk stores nothing until an account is proved.

pub mod admission;
mod heimdall;
mod openid;
mod provider;
pub mod view;

use crate::config::SignIn;
use crate::core::Endpoint;
use crate::core::live::{deadline, in_time};
use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_rules::fork::{Newcomer, Status};
use forkdesk_rules::key::NewKey;
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::sign_in as rules;
use forkdesk_store::secret::{self, Purpose, new_secret};
use forkdesk_store::{fork, key, notice};
use provider::Login;

/// A reader's page asks again after this long, so that a change to `readers` takes effect.
const READING_SECONDS: i64 = 5 * 60;

pub fn feature() -> Feature {
    let endpoints = [
        Endpoint::new("sign-in-begin", begin),
        Endpoint::new("sign-in-finish", finish),
        Endpoint::new("sign-in-wait", wait),
        Endpoint::new("sign-in-read", read),
    ];
    Feature { endpoints: endpoints.map(Endpoint::for_anyone).into(), ..Feature::default() }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Browser {
    secret: String,
    public_key: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Departure {
    browser: Browser,
    /// After a failure, the provider is asked to let them choose another account.
    #[serde(default)]
    again: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Return {
    browser: Browser,
    state: String,
    code: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asking {
    secret: String,
    timeout: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Standing {
    Waiting { account: String, code: Option<String>, may_read: bool },
    Admitted { name: String },
    Refused,
    Lapsed,
}

fn settings(desk: &Desk) -> Result<&SignIn, Refusal> {
    desk.config.sign_in.as_ref().ok_or_else(|| Code::NotFound.because("This desk has no `[sign_in]` in its config."))
}

fn login<'a>(call: &'a Call, Browser { secret, public_key }: &Browser) -> Result<Login<'a>, Refusal> {
    let settings = settings(&call.desk)?;
    call.desk.throttle.address(Attempt::SignIn, call.address)?;
    input::within("secret", secret.len() as i64, 20..=limits::KEY_CHARS as i64)?;
    NewKey::device(public_key).check()?;
    let derive = |purpose| digest::hash(digest::canonical(&(purpose, &call.desk.store.desk_id, secret, public_key)));
    let back_to = format!("{}/sign-in", call.desk.origin());
    Ok(Login { settings, back_to, state: derive("state"), nonce: derive("nonce"), verifier: derive("verifier") })
}

async fn begin(call: Call, Departure { browser, again }: Departure) -> Result<Value, Stop> {
    let login = login(&call, &browser)?;
    let url = if login.settings.heimdall.is_some() {
        heimdall::begin(&login).await
    } else {
        openid::begin(&login, again).await
    };
    Ok(json!({"url": url.map_err(|error| provider::refusal("cannot be used", &error))?}))
}

async fn finish(call: Call, Return { browser, state, code }: Return) -> Result<Nothing, Stop> {
    let login = login(&call, &browser)?;
    Code::Forbidden.unless(state == login.state, "This sign-in was not begun in this browser. Sign in again.")?;
    let hash = digest::hash(&browser.secret);
    let known = hash.clone();
    // A code works once, so a retry must not reach the provider.
    if call.desk.store.read(move |db| secret::find(db, &known, now())).await?.is_some() {
        return Ok(Nothing {});
    }
    let account = match login.settings.heimdall {
        Some(_) => heimdall::finish(&login, &code).await,
        None => openid::finish(&login, &code).await,
    };
    let account = account.map_err(|error| provider::refusal("did not prove who you are", &error))?;
    let SignIn { accounts, readers, .. } = login.settings;
    Code::Forbidden.unless(
        accounts.as_ref().is_none_or(|accounts| account.is_among(accounts) || account.is_among(readers)),
        format!("The account {} cannot ask to join this desk. Ask one of its managers.", account.label()),
    )?;
    call.write_as_stranger(move |write| {
        let (db, id) = (write.db, ForkId::new(random()));
        Code::NotAllowed
            .unless(key::root(db)?.is_some(), "Nobody has claimed this desk yet, so nobody could admit you.")?;
        let open = admission::open_requests(db)?;
        let waiting = Vec::from_iter(open.iter().filter_map(|request| request.content().newcomer.as_ref()));
        let request = rules::request(Newcomer { account, public_key: browser.public_key }, id.clone(), &waiting)?;
        // It outlasts the request, and then the invite that may answer that at the last moment.
        if secret::keep(db, &hash, Purpose::Joining, &id, Some(write.now.plus(2 * limits::GUEST_SECONDS)))? {
            write.append(Actor::Stranger, request)?;
            notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
        }
        Ok(Nothing {})
    })
    .await
}

fn request_of(db: &dyn Db, secret: &str) -> Result<Option<Fork>> {
    let Some((Purpose::Joining, id)) = secret::find(db, &digest::hash(secret), now())? else { return Ok(None) };
    fork::get(db, &ForkId(id))
}

fn standing(db: &dyn Db, desk: &Desk, request: Option<Fork>) -> Result<Standing> {
    let Some((request, newcomer)) =
        request.as_ref().and_then(|request| Some((request, request.content().newcomer.as_ref()?)))
    else {
        return Ok(Standing::Lapsed);
    };
    let invite = key::pending_invites(db, now())?.into_iter().find(|invite| invite.public_key == newcomer.public_key);
    Ok(match (request.status, invite.and_then(|invite| invite.guest)) {
        (_, Some(guest)) => Standing::Admitted { name: guest.name },
        (Status::Open, None) => Standing::Waiting {
            account: newcomer.account.label(),
            code: request.content().code.clone(),
            may_read: settings(desk)
                .is_ok_and(|now| now.issuer == newcomer.account.issuer && newcomer.account.is_among(&now.readers)),
        },
        (Status::Ruled, None) => Standing::Refused,
        (Status::Withdrawn | Status::Expired, None) => Standing::Lapsed,
    })
}

async fn wait(call: Call, Asking { secret, timeout }: Asking) -> Result<Standing, Stop> {
    call.desk.throttle.address(Attempt::SignIn, call.address)?;
    let deadline = deadline(timeout)?;
    let Some(Fork { id, .. }) = call.desk.store.read(move |db| request_of(db, &secret)).await? else {
        return Ok(Standing::Lapsed);
    };
    let mut watch = call.desk.live.watch(&id);
    loop {
        let (id, desk) = (id.clone(), Arc::clone(&call.desk));
        let standing = call.desk.store.read(move |db| standing(db, &desk, fork::get(db, &id)?)).await?;
        if !matches!(standing, Standing::Waiting { .. }) || !in_time(&call.desk, deadline, watch.changed()).await {
            return Ok(standing);
        }
    }
}

async fn read(call: Call, Asking { secret, .. }: Asking) -> Result<Value, Stop> {
    call.desk.throttle.address(Attempt::SignIn, call.address)?;
    call.write_as_stranger(move |write| {
        let request = request_of(write.db, &secret)?;
        let id = request.as_ref().map(|request| request.id.clone()).unwrap_or_default();
        let may_read = matches!(standing(write.db, write.desk, request)?, Standing::Waiting { may_read: true, .. });
        Code::Unauthenticated.unless(may_read, "This browser holds no key to the desk.")?;
        let reading = new_secret("");
        secret::keep(write.db, &digest::hash(&reading), Purpose::Reading, &id, Some(write.now.plus(READING_SECONDS)))?;
        Ok(json!({"secret": reading}))
    })
    .await
}
