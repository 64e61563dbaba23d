//! The background work: loading the model, and giving documents their vectors.

use super::{State, cards, failed, pieces};
use crate::core::prelude::*;
use forkdesk_embed::{Model, Vectors, files};
use forkdesk_rules::precedent::terms::terms;
use forkdesk_store::precedent::{text_of, vector};
use forkdesk_store::{ledger, setting};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const AT_ONCE: usize = 32;
/// A turn is longer than the job's period, so that a backlog is worked off without pauses.
const TURN: Duration = Duration::from_secs(1);

pub struct Indexed {
    pub doc: i64,
    version: i64,
    pub vectors: Vectors,
}

pub async fn index_some(desk: &Arc<Desk>) -> Result<()> {
    load(desk).await;
    let meaning = desk.meaning();
    let head = desk.store.read(ledger::head).await?.seq;
    if meaning.caught_up_to.load(Relaxed) == head {
        return Ok(());
    }
    let has_indexed = match meaning.model() {
        Some(model) => index(desk, model).await?,
        None => false,
    };
    if desk.store.is_shared() && !has_indexed {
        let version = desk.store.read(|db| setting::get(db, setting::PRECEDENT_VERSION)).await?;
        meaning.cards_mut().notice_version(version);
    }
    if !cards::refresh(desk).await? && !has_indexed {
        meaning.caught_up_to.store(head, Relaxed);
    }
    Ok(())
}

/// Loads a model that has appeared. A broken folder is tried again only once it has changed.
async fn load(desk: &Desk) {
    let meaning = desk.meaning();
    if meaning.model().is_some() {
        return;
    }
    let Some(found) = files::find(&meaning.folders) else {
        meaning.state.send_replace(State::Absent);
        return;
    };
    if matches!(&*meaning.state.borrow(), State::Broken(tried) if *tried == found) {
        return;
    }
    meaning.state.send_replace(State::Loading);
    let folder = found.folder.clone();
    let state = match meaning.indexing.run(move || Model::load(&folder, |word| terms(word).pop())).await {
        Ok(model) => {
            tracing::info!(folder = %found.folder.display(), "searching by meaning");
            meaning.cards_mut().by_fork.clear();
            meaning.caught_up_to.store(-1, Relaxed);
            State::Ready(model.into())
        }
        Err(error) => {
            tracing::error!(
                folder = %found.folder.display(),
                error = format!("{error:#}"),
                "cannot load the model, so search goes by full text; run `forkdesk model fetch` to repair it"
            );
            State::Broken(found)
        }
    };
    meaning.state.send_replace(state);
    desk.live.beat();
}

/// The model runs outside any transaction, since it is slow. Returns whether there was anything to do.
async fn index(desk: &Desk, model: Arc<Model>) -> Result<bool> {
    let started = Instant::now();
    let mut indexed = Vec::new();
    for (doc, version) in desk.store.read(|db| vector::pending(db, AT_ONCE)).await? {
        let text = desk.store.read(move |db| text_of(db, doc)).await?;
        let model = Arc::clone(&model);
        let embedded = desk.meaning().indexing.run(move || model.document(&pieces::of(&text))).await;
        let vectors = embedded.unwrap_or_else(|error| {
            tracing::error!(doc, %error, "cannot index a decision by meaning, so only full text will find it");
            Vectors::default()
        });
        indexed.push(Indexed { doc, version, vectors });
        if started.elapsed() > TURN {
            break;
        }
    }
    if indexed.is_empty() {
        return Ok(false);
    }
    desk.meaning().cards_mut().notice(&indexed).map_err(failed)?;
    let kept = desk.store.write(move |tx| {
        for Indexed { doc, version, vectors } in &indexed {
            vector::keep(tx.db, *doc, *version, &vectors.pieces, &vectors.words)?;
        }
        Ok(())
    });
    kept.await?;
    desk.live.beat();
    Ok(true)
}
