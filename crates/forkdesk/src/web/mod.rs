//! The page. A GET returns an empty shell; its script signs in and fetches the view, rendered here.
//!
//! To add a page, write a function from a [`View`] to markup, and list it in [`PAGES`].

mod action;
mod agents;
mod answer;
mod assets;
mod card;
pub mod cast;
mod diff;
mod history;
mod keys;
mod markdown;
mod parts;
mod queue;
mod shell;
mod view;

use crate::desk::{Desk, now};
use crate::http::wire::{self, Refused};
use crate::ops::Call;
use crate::ops::access::Access;
use crate::ops::wait::in_time;
use axum::extract::{Request, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use forkdesk_rules::fork::Status;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::{Code, Timestamp, input};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Result, ledger};
use maud::Markup;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tower_http::compression::CompressionLayer;
use view::{View, Wanted};

struct Page {
    /// One that ends in `{id}` matches any id.
    path: &'static str,
    name: &'static str,
    in_menu: bool,
    render: fn(&View<'_>) -> Result<Markup>,
}

const PAGES: &[Page] = &[
    Page { path: "/", name: "Desk", in_menu: true, render: queue::page },
    Page { path: "/history", name: "History", in_menu: true, render: history::page },
    Page { path: "/agents", name: "Agents", in_menu: true, render: agents::page },
    Page { path: "/keys", name: "Keys", in_menu: true, render: keys::page },
    Page { path: "/fork/{id}", name: "Fork", in_menu: false, render: card::page },
];

pub fn routes() -> Router<Arc<Desk>> {
    let shells = PAGES.iter().fold(Router::new(), |router, page| {
        router.route(page.path, get(move |State(desk): State<Arc<Desk>>| async move { shell::page(&desk, page) }))
    });
    shells
        .route("/join", get(async |State(desk): State<Arc<Desk>>| shell::join(&desk)))
        .route("/ui/view", post(view))
        .route("/ui/pulse", post(pulse))
        .route("/assets/{*path}", get(assets::serve))
        .route("/cast/{presenter}/{mood}", get(cast::serve))
        .layer(CompressionLayer::new())
}

#[derive(Serialize)]
struct Rendered {
    html: String,
    /// Every open fork, whatever the filter.
    waiting: i64,
    head: Head,
    pulse: i64,
    now: Timestamp,
}

async fn view(State(desk): State<Arc<Desk>>, request: Request) -> Result<Json<Rendered>, Refused> {
    let (call, input) = Call::begin(&desk, "ui.view", Access::Human, wire::read(request).await?).await?;
    let wanted: Wanted = input::read(input)?;
    let matches = |page: &&Page| {
        page.path.strip_suffix("{id}").map_or(page.path == wanted.path, |start| wanted.path.starts_with(start))
    };
    let page = PAGES.iter().find(matches).ok_or_else(|| Code::NotFound.because("There is no such page."))?;
    // Taken before the snapshot, so that a change in between causes another look.
    let pulse = *desk.live.pulse().borrow();
    let rendered = call.read(move |db, caller| {
        let view = View { db, desk: &desk, caller, blocked: desk.live.blocked(), wanted };
        Ok(Rendered {
            html: (page.render)(&view)?.into_string(),
            waiting: fork::count(db, &Filter { status: Some(Status::Open), ..Filter::default() })?,
            head: ledger::head(db)?,
            pulse,
            now: now(),
        })
    });
    Ok(Json(rendered.await?))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pulse {
    pulse: i64,
}

/// A long poll that returns when the pulse is no longer the one given.
async fn pulse(State(desk): State<Arc<Desk>>, request: Request) -> Result<Json<Pulse>, Refused> {
    const LONGEST: Duration = Duration::from_secs(20);
    let (_, input) = Call::begin(&desk, "ui.pulse", Access::Human, wire::read(request).await?).await?;
    let seen: Pulse = input::read(input)?;
    let mut pulse = desk.live.pulse();
    in_time(&desk, tokio::time::Instant::now() + LONGEST, async {
        drop(pulse.wait_for(|pulse| *pulse != seen.pulse).await)
    })
    .await;
    Ok(Json(Pulse { pulse: *pulse.borrow() }))
}
