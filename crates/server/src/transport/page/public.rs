//! What anyone may fetch without signing in: the presenters' art, the cards that personas publish, and a public commons.

use super::{assets, shell};
use crate::commons::view::public::{Asked, draw};
use crate::core::prelude::*;
use crate::persona::state::card_of;
use crate::persona::view::card;
use crate::presenter::{MOODS, Presenter, art_file};
use crate::transport::http::wire::Refused;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use forkdesk_store::identity;
use tokio::sync::Semaphore;

pub async fn art(
    State(desk): State<Arc<Desk>>,
    Path((number, mood)): Path<(usize, String)>,
    request: HeaderMap,
) -> Response {
    let Some(presenter) = desk.cast().presenters.get(number).filter(|_| MOODS.contains(&mood.as_str())) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let own =
        presenter.folder.as_ref().and_then(|folder| art_file(folder, &mood).or_else(|| art_file(folder, "neutral")));
    if let Some((path, media_type)) = own
        && let Ok(bytes) = tokio::fs::read(path).await
    {
        let mut response = assets::cacheable(media_type, &digest::sha256(&[&bytes]), bytes, &request);
        // An SVG opened by itself could otherwise run script in the origin that holds a human's key.
        let policy = HeaderValue::from_static("sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:");
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
        return response;
    }
    assets::embedded(&built_in_art(presenter, &mood), &request)
}

pub fn built_in_art(presenter: &Presenter, mood: &str) -> String {
    format!("cast/{}/{mood}.svg", presenter.looks_like.to_lowercase())
}

/// A card is shown only while its persona has published it and still holds `govern`.
pub async fn published_card(State(desk): State<Arc<Desk>>, Path(name): Path<String>) -> Result<Html<String>, Refused> {
    let found = desk.store.read(move |db| {
        let agent = if name.contains('\0') { None } else { identity::get(db, &name)? };
        let Some(agent) = agent.filter(|agent| agent.can(Capability::Govern)) else { return Ok(None) };
        Ok(Some(card_of(db, &agent.name)?.card))
    });
    let found = found.await.map_err(Stop::from)?.filter(|card| card.public);
    let shown = found.ok_or_else(|| Code::NotFound.because("There is no such card."))?;
    let portrait = format!("{}/happy", desk.cast().named(&shown.name).art_path());
    let main = html! { img src=(portrait) alt="" width="176" height="176"; h1 { (shown.name) } (card(&shown)) };
    Ok(shell::plain(&shown.name, &main))
}

pub async fn commons(
    State(desk): State<Arc<Desk>>,
    part: Option<Path<String>>,
    Query(asked): Query<Asked>,
) -> Result<Html<String>, Refused> {
    // Strangers take turns, so that however many there are, they hold one of the store's readers.
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    let drawing = Arc::clone(&desk);
    let drawn = desk.store.read(move |db| {
        let _turn = turn;
        draw(db, &drawing, part.as_deref().map_or("", String::as_str), asked)
    });
    let (title, main) = drawn.await.map_err(Stop::from)?;
    Ok(shell::plain(&title, &main))
}
