//! The page. A GET returns an empty shell, whose script signs in and then fetches the view.

mod assets;
mod feed;
mod public;
mod shell;

use super::http::wire::{self, Refused};
use crate::core::prelude::*;
use crate::features::FEATURES;
use axum::extract::{Request, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use tower_http::compression::CompressionLayer;

pub fn routes() -> Router<Arc<Desk>> {
    let mut router = Router::new();
    for page in FEATURES.pages() {
        router =
            router.route(page.path, get(move |State(desk): State<Arc<Desk>>| async move { shell::page(&desk, page) }));
    }
    for endpoint in feed::ENDPOINTS.iter().chain(FEATURES.list.iter().flat_map(|feature| &feature.endpoints)) {
        let perform = move |State(desk): State<Arc<Desk>>, request: Request| async move {
            Ok::<_, Refused>(Json(endpoint.perform(&desk, wire::read(request).await?).await?))
        };
        router = router.route(&format!("/ui/{}", endpoint.name), post(perform));
    }
    router
        .route("/join", get(async |State(desk): State<Arc<Desk>>| shell::join(&desk)))
        .route("/card/{name}", get(public::public_card))
        .route("/assets/{*path}", get(assets::serve))
        .route("/cast/{presenter}/{mood}", get(public::serve))
        .layer(CompressionLayer::new())
}
