//! What is known of the open questions, worked out in the background so that drawing the page embeds nothing.

use super::index::Indexed;
use super::library::Library;
use super::{Purpose, Query, rank};
use crate::core::prelude::*;
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::fork;
use forkdesk_store::precedent::{self, Scope};
use std::borrow::Cow;
use std::collections::HashMap;

const MOST: usize = 300;
/// Only so many cards are worked on in one turn, so that a long queue does not hold up the index.
const AT_ONCE: usize = 12;
/// A card keeps more related documents than it shows, since its reader may not be allowed to see them all.
const RELATED: usize = 12;
/// The cosine from which two titles are shown as similar.
const SIMILAR: f32 = 0.88;
/// The cosine below which a new document is not worth ranking a card again for.
const UNRELATED: f32 = 0.74;

#[derive(Default)]
pub struct Cards {
    pub by_fork: HashMap<ForkId, Card>,
    /// On a shared store, the version of the decisions that the cards were last ranked against.
    version: i64,
}

pub struct Card {
    /// The last entry that changed its fork.
    version: i64,
    shown: String,
    query: Arc<Query>,
    /// The `shown` of each older card that means much the same.
    alike: BTreeSet<String>,
    /// This is `None` until the model has ranked the card.
    pub related: Option<Vec<i64>>,
    is_stale: bool,
}

impl Cards {
    pub fn of(&self, fork: &Fork) -> Option<&Card> {
        self.by_fork.get(&fork.id).filter(|card| card.shown == fork.wording.shown)
    }

    pub fn similar<'a>(&self, fork: &Fork, others: &'a [Fork]) -> Vec<&'a Fork> {
        let terms = |fork: &Fork| match self.of(fork) {
            Some(card) => Cow::Borrowed(&card.query.terms),
            None => Cow::Owned(query_terms(&fork.content().title)),
        };
        let knows =
            |one: &Fork, other: &Fork| self.of(one).is_some_and(|card| card.alike.contains(&other.wording.shown));
        let ours = terms(fork);
        let is_similar = |other: &&Fork| {
            let theirs = terms(other);
            let shared = ours.intersection(&theirs).count();
            shared * 3 > ours.len() + theirs.len() || knows(fork, other) || knows(other, fork)
        };
        others.iter().filter(|other| other.id != fork.id).filter(is_similar).collect()
    }

    /// Another server may have done the indexing, so any change may bear on any card.
    pub fn notice_version(&mut self, version: i64) {
        if std::mem::replace(&mut self.version, version) != version {
            self.by_fork.values_mut().for_each(|card| card.is_stale = card.query.embedding.is_some());
        }
    }

    /// Marks the cards whose related decisions may have changed.
    pub fn notice(&mut self, indexed: &[Indexed]) {
        for card in self.by_fork.values_mut().filter(|card| !card.is_stale) {
            let Some(embedding) = &card.query.embedding else { continue };
            card.is_stale = indexed.iter().any(|new| {
                card.related.iter().flatten().any(|doc| new.doc == *doc)
                    || embedding.whole.nearest_of(&new.vectors.pieces) >= UNRELATED
            });
        }
    }

    fn add(&mut self, fork: Fork, version: i64, query: Query) {
        let ours = query.embedding.as_ref().map(|ours| ours.whole.to_bytes());
        let is_alike = |card: &&Card| {
            card.query
                .embedding
                .as_ref()
                .zip(ours)
                .is_some_and(|(theirs, ours)| theirs.whole.first_of(&ours) >= SIMILAR)
        };
        let alike = self.by_fork.values().filter(is_alike).map(|card| card.shown.clone()).collect();
        let is_stale = query.embedding.is_some();
        let shown = fork.wording.shown;
        self.by_fork.insert(fork.id, Card { version, shown, query: query.into(), alike, related: None, is_stale });
    }
}

/// Brings some of the cards up to date with the queue. Returns whether there may be more to do.
pub async fn refresh(desk: &Arc<Desk>) -> Result<bool> {
    let meaning = desk.meaning();
    let open = desk.store.read(|db| precedent::vector::open_questions(db, MOST)).await?;
    let versions: HashMap<_, _> = open.iter().cloned().collect();
    meaning.cards_mut().by_fork.retain(|id, card| versions.get(id) == Some(&card.version));

    let missing: Vec<_> = open.into_iter().filter(|(id, _)| !meaning.cards().by_fork.contains_key(id)).collect();
    let is_behind = missing.len() > AT_ONCE;
    for (id, version) in missing.into_iter().take(AT_ONCE) {
        let fork = desk.store.read(move |db| fork::known(db, &id)).await?;
        let mut query = Query::of(&fork);
        query.embedding = meaning.embed(&meaning.indexing, &fork.content().title).await;
        meaning.cards_mut().add(fork, version, query);
    }

    let stale = |(id, card): (&ForkId, &Card)| card.is_stale.then(|| (id.clone(), Arc::clone(&card.query)));
    let stale: Vec<_> = meaning.cards().by_fork.iter().filter_map(stale).collect();
    let is_behind = is_behind || stale.len() > AT_ONCE;
    let mut has_changed = false;
    for (id, query) in stale.into_iter().take(AT_ONCE) {
        let ranking = Arc::clone(desk);
        let related = desk.store.read(move |db| {
            let library = Library::open(db, &Scope::default(), Purpose::Card, ranking.meaning())?;
            rank::documents(&library, &query, RELATED)
        });
        let related = Some(related.await?);
        if let Some(card) = meaning.cards_mut().by_fork.get_mut(&id) {
            has_changed |= card.related != related;
            card.related = related;
            card.is_stale = false;
        }
    }
    if has_changed {
        desk.live.beat();
    }
    Ok(is_behind)
}
