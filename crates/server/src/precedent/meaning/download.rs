//! Fetches the model in the background once a human has asked for it, and keeps trying until it is there.

use super::State;
use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_embed::fetch::{HUGGING_FACE, MIRROR, fetch};
use forkdesk_embed::files;
use forkdesk_rules::ledger::DEMO_DESK;
use forkdesk_rules::time::{HOUR, MINUTE};
use forkdesk_store::setting;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Download {
    #[default]
    Idle,
    Running {
        percent: u64,
    },
    Failed {
        why: String,
        again_at: Timestamp,
    },
}

/// The wish is stored, so that it outlives a restart and reaches every server.
pub fn ask_for(write: &mut Write, _: &Identity, _: Nothing) -> Result<Nothing> {
    write.redraw_pages();
    let meaning = write.desk.meaning();
    let mut download = lock(&meaning.download);
    if !meaning.has_a_model() && !matches!(*download, Download::Running { .. }) {
        *download = Download::Running { percent: 0 };
    }
    setting::set(write.db, setting::MODEL_WANTED, Some("yes")).map(|()| Nothing {})
}

pub async fn fetch_if_wanted(desk: &Arc<Desk>) -> Result<()> {
    let meaning = desk.meaning();
    let before = lock(&meaning.download).clone();
    if meaning.has_a_model() || matches!(before, Download::Failed { again_at, .. } if now() < again_at) {
        return Ok(());
    }
    let found = files::find(&meaning.folders);
    // Whoever fetched an earlier model wants search by meaning.
    let is_wanted = found.as_ref().is_some_and(files::Found::is_an_earlier_model)
        || desk.store.read(|db| setting::get(db, setting::MODEL_WANTED)).await?.is_some();
    // A demo's own folder is deleted with it, so it uses the cache that all desks share.
    let usual =
        if desk.store.desk_id.starts_with(DEMO_DESK) { meaning.folders.last() } else { meaning.folders.first() };
    let Some(folder) = usual.filter(|_| is_wanted) else { return Ok(()) };
    let show = |download: Download| {
        if std::mem::replace(&mut *lock(&meaning.download), download.clone()) != download {
            desk.live.beat();
        }
    };
    let from = std::env::var(MIRROR).ok().filter(|from| !from.is_empty()).unwrap_or(HUGGING_FACE.into());
    let progress = |bytes: u64| show(Download::Running { percent: bytes * 100 / files::BYTES });
    progress(0);
    match fetch(&from, folder, progress).await {
        Ok(_) => {
            meaning.state.send_if_modified(State::expect_a_model);
            meaning.wanted.notify_one();
            show(Download::Idle);
        }
        Err(error) => {
            let why = format!("{error:#}");
            tracing::warn!(error = why, "cannot fetch the model, so search goes by full text for now");
            let wait = if matches!(before, Download::Failed { .. }) { HOUR } else { MINUTE };
            show(Download::Failed { why, again_at: now().plus(wait) });
        }
    }
    Ok(())
}
