//! The page. A GET returns an empty shell; its script signs in and fetches the view, rendered here.
//!
//! To add a page, write a function from a [`View`] to markup, and list it in [`PAGES`].

mod action;
mod agents;
mod answer;
mod assets;
mod attention;
mod audit;
mod card;
pub mod cast;
mod chart;
mod diff;
mod feed;
mod history;
mod keys;
mod loose_ends;
mod markdown;
mod minds;
mod notices;
mod outcome;
mod parts;
mod precedent;
mod queue;
mod remote;
mod rules;
mod shell;
mod triage;
mod view;

use crate::desk::Desk;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use forkdesk_store::Result;
use maud::Markup;
use std::sync::Arc;
use tower_http::compression::CompressionLayer;
use view::View;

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
    Page { path: "/precedent", name: "Precedent", in_menu: true, render: precedent::page },
    Page { path: "/precedent/{id}", name: "Decision", in_menu: false, render: precedent::one },
    Page { path: "/rules", name: "Rules", in_menu: true, render: rules::page },
    Page { path: "/attention", name: "Attention", in_menu: true, render: attention::page },
    Page { path: "/notices", name: "Notices", in_menu: true, render: notices::page },
    Page { path: "/agents", name: "Agents", in_menu: true, render: agents::page },
    Page { path: "/keys", name: "Keys", in_menu: true, render: keys::page },
    Page { path: "/remote", name: "From your phone", in_menu: false, render: remote::page },
    Page { path: "/audit", name: "Audit", in_menu: false, render: audit::page },
    Page { path: "/fork/{id}", name: "Fork", in_menu: false, render: card::page },
];

pub fn routes() -> Router<Arc<Desk>> {
    let shells = PAGES.iter().fold(Router::new(), |router, page| {
        router.route(page.path, get(move |State(desk): State<Arc<Desk>>| async move { shell::page(&desk, page) }))
    });
    shells
        .route("/join", get(async |State(desk): State<Arc<Desk>>| shell::join(&desk)))
        .route("/ui/view", post(feed::view))
        .route("/ui/pulse", post(feed::pulse))
        .route("/ui/questions", post(feed::questions))
        .route("/ui/touch", post(feed::touch))
        .route("/ui/alert", post(feed::alert))
        .route("/assets/{*path}", get(assets::serve))
        .route("/cast/{presenter}/{mood}", get(cast::serve))
        .layer(CompressionLayer::new())
}
