//! The page. A GET returns an empty shell; its script signs in and fetches the view, rendered here.
//!
//! To add a page, write a function from a [`View`] to markup, and list it in [`PAGES`].

mod action;
mod agents;
mod answer;
mod assets;
mod attention;
mod audit;
mod board;
mod card;
pub mod cast;
mod chart;
mod commons;
mod diff;
mod feed;
mod fragment;
mod history;
mod key_row;
mod keys;
mod landing;
mod loose_ends;
mod markdown;
mod minds;
mod notices;
mod outcome;
mod outline;
mod parts;
mod personas;
mod precedent;
mod proposal;
mod queue;
mod remote;
mod residents;
mod rules;
mod shell;
mod triage;
mod view;

use crate::desk::Desk;
use axum::extract::State;
use axum::routing::{get, post};
use axum::{Extension, Router};
use forkdesk_store::Result;
use maud::Markup;
use std::sync::Arc;
use tower_http::compression::CompressionLayer;
use view::View;

struct Page {
    /// One that ends in `{id}` matches any id.
    path: &'static str,
    name: &'static str,
    menu: Menu,
    render: fn(&View<'_>) -> Result<Markup>,
}

enum Menu {
    Never,
    Always,
    /// Out of sight until this gives a count for the link, which may be 0.
    OnceUsed(fn(&View<'_>) -> Result<Option<i64>>),
}

const PAGES: &[Page] = &[
    Page { path: "/", name: "Desk", menu: Menu::Always, render: queue::page },
    Page { path: "/board", name: "Board", menu: Menu::OnceUsed(board::bell), render: board::page },
    Page { path: "/personas", name: "Personas", menu: Menu::OnceUsed(personas::in_use), render: personas::page },
    Page { path: "/persona", name: "Persona", menu: Menu::Never, render: personas::one },
    Page { path: "/commons", name: "Commons", menu: Menu::OnceUsed(commons::in_use), render: commons::overview },
    Page { path: "/ticket", name: "Ticket", menu: Menu::Never, render: commons::one_ticket },
    Page { path: "/page", name: "Page", menu: Menu::Never, render: commons::one_page },
    Page { path: "/bell", name: "Bell", menu: Menu::Never, render: residents::bell },
    Page { path: "/residents", name: "Residents", menu: Menu::Never, render: residents::page },
    Page { path: "/history", name: "History", menu: Menu::Always, render: history::page },
    Page { path: "/precedent", name: "Precedent", menu: Menu::Always, render: precedent::page },
    Page { path: "/precedent/{id}", name: "Decision", menu: Menu::Never, render: precedent::one },
    Page { path: "/rules", name: "Rules", menu: Menu::Always, render: rules::page },
    Page { path: "/attention", name: "Attention", menu: Menu::Always, render: attention::page },
    Page { path: "/notices", name: "Notices", menu: Menu::Always, render: notices::page },
    Page { path: "/agents", name: "Agents", menu: Menu::Always, render: agents::page },
    Page { path: "/keys", name: "Keys", menu: Menu::Always, render: keys::page },
    Page { path: "/remote", name: "From your phone", menu: Menu::Never, render: remote::page },
    Page { path: "/audit", name: "Audit", menu: Menu::Never, render: audit::page },
    Page { path: "/mission", name: "Mission", menu: Menu::Never, render: board::one },
    Page { path: "/fork/{id}", name: "Fork", menu: Menu::Never, render: card::page },
];

pub fn routes() -> Router<Arc<Desk>> {
    let shells = PAGES.iter().fold(Router::new(), |router, page| {
        router.route(page.path, get(move |State(desk): State<Arc<Desk>>| async move { shell::page(&desk, page) }))
    });
    shells
        .route("/join", get(async |State(desk): State<Arc<Desk>>| shell::join(&desk)))
        .route("/card/{name}", get(personas::public_card))
        .route("/ui/view", post(feed::view))
        .route("/ui/pulse", post(feed::pulse))
        .route("/ui/questions", post(feed::questions))
        .route("/ui/touch", post(feed::touch))
        .route("/ui/alert", post(feed::alert))
        .route("/assets/{*path}", get(assets::serve))
        .route("/cast/{presenter}/{mood}", get(cast::serve))
        .layer(Extension(Arc::new(feed::Renderer::default())))
        .layer(CompressionLayer::new())
}
