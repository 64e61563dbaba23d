//! The page. A GET returns an empty shell, whose script signs in and then fetches the view.

mod assets;
mod feed;
mod public;
mod shell;

use super::http::wire::{self, Refused};
use crate::core::Endpoint;
use crate::core::prelude::*;
use crate::features::FEATURES;
use crate::setup;
use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tower_http::compression::CompressionLayer;

pub fn endpoints() -> impl Iterator<Item = &'static Endpoint> {
    feed::ENDPOINTS.iter().chain(FEATURES.list.iter().flat_map(|feature| &feature.endpoints))
}

pub fn routes() -> Router<Arc<Desk>> {
    let mut router = Router::new();
    for page in FEATURES.pages() {
        router = router.route(page.path, get(async |State(desk): State<Arc<Desk>>| shell::page(&desk, page)));
    }
    for endpoint in endpoints() {
        let perform = move |State(desk): State<Arc<Desk>>, request: Request| async move {
            Ok::<_, Refused>(endpoint.perform(&desk, wire::read(request).await?).await?)
        };
        router = router.route(&format!("/ui/{}", endpoint.name), post(perform));
    }
    router
        .route("/join", get(join))
        .route("/sign-in", get(async |State(desk): State<Arc<Desk>>| shell::sign_in(&desk)))
        .route("/card/{name}", get(public::published_card))
        .route("/public", get(public::commons))
        .route("/public/{part}", get(public::commons))
        .route(
            "/manifest.webmanifest",
            get(async |request: HeaderMap| assets::embedded("manifest.webmanifest", &request)),
        )
        // A worker's scope is the folder that it is served from.
        .route("/worker.js", get(async |request: HeaderMap| assets::embedded("worker/worker.js", &request)))
        .route("/assets/{*path}", get(assets::serve))
        .route("/edition/{edition}/assets/{*path}", get(assets::serve_for_good))
        .route("/cast/{presenter}/{mood}", get(public::art))
        .layer(CompressionLayer::new())
}

async fn join(State(desk): State<Arc<Desk>>, Query(query): Query<BTreeMap<String, String>>) -> Response {
    let id = query.get("setup").cloned();
    let offered = desk.store.read(move |db| {
        let Some(offer) = setup::view::open_offer(db, &id.unwrap_or_default(), now())? else { return Ok(None) };
        Ok(Some((setup::view::choices(db, &offer, true, None, now())?, offer.user)))
    });
    // The desk can be claimed without them.
    shell::join(&desk, offered.await.ok().flatten())
}

/// Turns a 404 into a page for a browser. Programs, and the addresses that are meant for them, keep the plain 404.
pub async fn not_found(request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let is_for_programs =
        matches!(request.uri().path().split('/').nth(1), Some("v1" | "ui" | "mcp" | "assets" | "edition"));
    let wants_a_page = request.method() == Method::GET && accepted.contains("text/html") && !is_for_programs;
    let response = next.run(request).await;
    if !wants_a_page || response.status() != StatusCode::NOT_FOUND {
        return response;
    }
    let main = html! {
        h1 { "There is no such page" }
        p.lead { "Check the address, or " a href="/" { "go to the desk" } "." }
    };
    (StatusCode::NOT_FOUND, shell::plain("No such page", &main)).into_response()
}
