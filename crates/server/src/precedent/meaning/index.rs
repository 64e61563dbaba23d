//! The background work: loading the model, and giving documents their vectors.

use super::{State, cards, pieces};
use crate::core::prelude::*;
use forkdesk_embed::{Model, Vectors, files};
use forkdesk_rules::precedent::terms::terms;
use forkdesk_store::ledger;
use forkdesk_store::precedent::{self, text_of, vector};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const AT_ONCE: usize = 32;
/// How long a turn goes on taking documents. A new ruling waits for the turn before it, however long the backlog is.
const TURN: Duration = Duration::from_millis(300);
const REST: Duration = Duration::from_millis(500);

pub struct Indexed {
    pub doc: i64,
    version: i64,
    pub vectors: Vectors,
}

/// Takes one turn, and then rests until it is wanted, unless there is more to do.
pub async fn index_some(desk: &Arc<Desk>) -> Result<()> {
    let has_more = take_a_turn(desk).await;
    if !matches!(has_more, Ok(true)) {
        let _ = tokio::time::timeout(REST, desk.meaning().wanted.notified()).await;
    }
    has_more.map(drop)
}

async fn take_a_turn(desk: &Arc<Desk>) -> Result<bool> {
    load(desk).await?;
    let meaning = desk.meaning();
    let (head, version) = desk.store.read(|db| Ok((ledger::head(db)?.seq, precedent::versions(db)?.latest))).await?;
    if meaning.caught_up_to.load(Relaxed) == head {
        return Ok(false);
    }
    let has_indexed = match meaning.model().filter(|_| meaning.all_indexed_at.load(Relaxed) != version) {
        Some(model) => index(desk, model, version).await?,
        None => false,
    };
    meaning.latest_indexed_at.send_replace(version);
    if desk.store.is_shared() && !has_indexed {
        meaning.cards_mut().notice_version(version);
    }
    let is_behind = cards::refresh(desk).await?;
    if !is_behind && !has_indexed {
        meaning.caught_up_to.store(head, Relaxed);
    }
    Ok(has_indexed || (is_behind && meaning.model().is_some()))
}

/// Loads a model that has appeared. A broken folder is tried again only once it has changed.
async fn load(desk: &Arc<Desk>) -> Result<()> {
    let meaning = desk.meaning();
    if meaning.model().is_some() {
        return Ok(());
    }
    let Some(found) = files::find(&meaning.folders).filter(|found| !found.is_an_earlier_model()) else {
        meaning.state.send_replace(State::Absent);
        return Ok(());
    };
    if matches!(&*meaning.state.borrow(), State::Broken(tried) if *tried == found) {
        return Ok(());
    }
    meaning.state.send_replace(State::Loading);
    let folder = found.folder.clone();
    let state = match meaning.indexing.run(move || Model::load(&folder, |word| terms(word).pop())).await {
        Ok(model) => {
            crate::core::heap::give_back_gaps();
            // Callers wait while the model is loading, so a store that fails must not leave it so.
            take_over_the_vectors(desk).await.inspect_err(|_| drop(meaning.state.send_replace(State::Absent)))?;
            tracing::info!(folder = %found.folder.display(), "searching by meaning");
            meaning.cards_mut().by_fork.clear();
            meaning.caught_up_to.store(-1, Relaxed);
            meaning.latest_indexed_at.send_replace(-1);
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
    Ok(())
}

/// Vectors from another model mean nothing to this one, so they go, and their documents are indexed again.
async fn take_over_the_vectors(desk: &Arc<Desk>) -> Result<()> {
    let method = format!("{} {} {}", files::MODEL, files::REVISION, pieces::METHOD);
    desk.store.write(move |tx| vector::keep_only_those_of(tx.db, &method)).await?;
    let reader = Arc::clone(desk);
    desk.store.read(move |db| reader.meaning().shelf.catch_up(db)).await
}

/// The model runs outside any transaction, since it is slow. Returns whether there was anything to do.
async fn index(desk: &Desk, model: Arc<Model>, decisions_version: i64) -> Result<bool> {
    let started = Instant::now();
    let mut indexed = Vec::new();
    let since = desk.meaning().all_indexed_at.load(Relaxed);
    for (doc, version) in desk.store.read(move |db| vector::pending(db, since, AT_ONCE)).await? {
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
        desk.meaning().all_indexed_at.store(decisions_version, Relaxed);
        return Ok(false);
    }
    desk.meaning().cards_mut().notice(&indexed);
    let keep =
        |db: &dyn Db, Indexed { doc, version, vectors }| vector::keep(db, doc, version, vectors.pieces, vectors.words);
    desk.store.write(move |tx| indexed.into_iter().try_for_each(|indexed| keep(tx.db, indexed))).await?;
    desk.live.beat();
    Ok(true)
}
