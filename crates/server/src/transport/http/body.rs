//! Reads a request's body, within its limits of size and time.

use crate::core::prelude::*;
use axum::body::Body;
use axum::http::request::Parts;
use forkdesk_rules::limits::{BODY_BYTES, BODY_WITH_FILES_BYTES};
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};

/// Many clients read no reply until they have sent everything, so some excess is read and dropped.
const DRAINED_BYTES: usize = 16 * BODY_BYTES;
/// A body with files gets a second more for each so many bytes that arrive, so a phone on a poor link can finish.
const SLOWEST_BYTES_A_SECOND: f64 = 16_000.0;
/// Bounds the memory that bodies with large files take.
static LARGE_AT_ONCE: Semaphore = Semaphore::const_new(4);

/// How long a body may take to arrive.
#[derive(Clone, Copy)]
pub struct Patience(pub Duration);

pub struct Received {
    pub bytes: Vec<u8>,
    /// Keep this until the request is answered.
    pub turn: Option<SemaphorePermit<'static>>,
}

pub async fn read(parts: &Parts, mut body: Body, takes_files: bool) -> Result<Received, Refusal> {
    let patience = parts.extensions.get::<Patience>().map_or(Duration::ZERO, |patience| patience.0);
    let limit = if takes_files { BODY_WITH_FILES_BYTES } else { BODY_BYTES };
    let cut_short = || Code::InvalidInput.because("The body was cut short, or came too slowly. Send it again.");
    let mut received = Received { bytes: Vec::new(), turn: None };
    let mut deadline = Instant::now() + patience;
    let mut length = 0;
    while length <= DRAINED_BYTES
        && let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| cut_short())?
    {
        let data = frame.map_err(|_| cut_short())?.into_data().unwrap_or_default();
        length += data.len();
        if length > limit {
            continue;
        }
        if length > BODY_BYTES && received.turn.is_none() {
            let busy = || Code::Unavailable.because("The desk is taking in other large files. Send this again.");
            received.turn =
                Some(timeout(patience, LARGE_AT_ONCE.acquire()).await.ok().and_then(Result::ok).ok_or_else(busy)?);
            deadline = Instant::now() + patience;
        }
        if takes_files {
            let earned = Duration::from_secs_f64(data.len() as f64 / SLOWEST_BYTES_A_SECOND);
            deadline = (deadline + earned).min(Instant::now() + patience);
        }
        received.bytes.extend_from_slice(&data);
    }
    let too_large = |limit| format!("The body is over the limit of {limit} bytes");
    Code::TooLarge.unless(length <= limit, format!("{}. Shorten it.", too_large(limit)))?;
    Code::TooLarge.unless(
        length <= BODY_BYTES || length - base64_bytes(&received.bytes) <= BODY_BYTES,
        format!("{}, not counting its attachments. Shorten it.", too_large(BODY_BYTES)),
    )?;
    Ok(received)
}

/// JSON can take thirty times its size to parse, so only what could be a file's data may make a body large.
fn base64_bytes(body: &[u8]) -> usize {
    const SHORTEST_RUN: usize = 256;
    let runs = body.split(|byte| !(byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'+' | b'/')));
    runs.map(<[u8]>::len).filter(|length| *length >= SHORTEST_RUN).sum()
}
