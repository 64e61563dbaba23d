//! Scripts, styles, fonts and art, built into the binary.

use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use forkdesk_rules::digest;
use std::sync::LazyLock;

#[derive(rust_embed::Embed)]
#[folder = "assets"]
struct Assets;

pub async fn serve(Path(path): Path<String>, request: HeaderMap) -> Response {
    embedded(&path, &request)
}

/// Changes with any of the files. Pages name it in their links, so an upgrade never runs an old script.
static EDITION: LazyLock<String> = LazyLock::new(|| {
    let hashes = Assets::iter().filter_map(|path| Some(Assets::get(&path)?.metadata.sha256_hash()));
    digest::legible(&digest::sha256(&[Vec::from_iter(hashes).as_flattened()])[..10])
});

pub fn link(path: &str) -> String {
    format!("/edition/{}/assets/{path}", *EDITION)
}

/// The browser keeps these without asking again, which on a slow link saves seconds.
pub async fn serve_for_good(Path((edition, path)): Path<(String, String)>, request: HeaderMap) -> Response {
    let mut response = embedded(&path, &request);
    if edition == *EDITION && response.status() != StatusCode::NOT_FOUND {
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("max-age=31536000, immutable"));
    }
    response
}

/// Reads a script that goes inside the page.
pub fn text(path: &str) -> String {
    Assets::get(path).map(|file| String::from_utf8_lossy(&file.data).replace("\r\n", "\n")).unwrap_or_default()
}

pub fn embedded(path: &str, request: &HeaderMap) -> Response {
    let Some(file) = Assets::get(path) else { return StatusCode::NOT_FOUND.into_response() };
    cacheable(file.metadata.mimetype(), &file.metadata.sha256_hash(), file.data.into_owned(), request)
}

/// The browser keeps the file, and asks each time whether it has changed.
pub fn cacheable(media_type: &str, hash: &[u8], bytes: Vec<u8>, request: &HeaderMap) -> Response {
    let tag = format!("\"{}\"", digest::encode(hash));
    let is_current = request.get(header::IF_NONE_MATCH).is_some_and(|held| *held == tag);
    let headers = [(header::CONTENT_TYPE, media_type), (header::ETAG, &tag), (header::CACHE_CONTROL, "no-cache")];
    if is_current { (StatusCode::NOT_MODIFIED, headers).into_response() } else { (headers, bytes).into_response() }
}
