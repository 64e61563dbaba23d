//! What is known of the open questions, worked out in the background so that drawing the page embeds nothing.

use super::index::Indexed;
use super::library::Library;
use super::{Purpose, Query, failed, rank};
use crate::core::prelude::*;
use forkdesk_embed::vector;
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::fork;
use forkdesk_store::precedent::Scope;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

const MOST: usize = 300;
/// So that a long queue takes turns with the index.
const AT_ONCE: usize = 12;
/// More than a card shows, since its reader may not be allowed to see them all.
const RELATED: usize = 12;
/// The cosine from which two titles are shown as similar.
const SIMILAR: f32 = 0.7;
/// The cosine below which a new document is not worth ranking a card again for.
const UNRELATED: f32 = 0.2;

/// With the version of the decisions that they were last ranked against, on a shared store.
#[derive(Default)]
pub struct Cards(HashMap<ForkId, Card>, Option<String>);

struct Card {
    /// The last entry that changed its fork.
    version: i64,
    shown: String,
    query: Arc<Query>,
    /// The `shown` of each older card that means much the same.
    alike: BTreeSet<String>,
    /// None unless the model has ranked it.
    related: Option<Vec<i64>>,
    is_stale: bool,
}

impl Cards {
    fn of(&self, fork: &Fork) -> Option<&Card> {
        self.0.get(&fork.id).filter(|card| card.shown == fork.wording.shown)
    }

    pub fn related(&self, fork: &Fork) -> Option<Vec<i64>> {
        self.of(fork)?.related.clone()
    }

    pub fn similar(&self, fork: &Fork, others: &[Fork]) -> Vec<ForkId> {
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
        others.iter().filter(|other| other.id != fork.id).filter(is_similar).map(|other| other.id.clone()).collect()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Another server may have done the indexing, so any change may bear on any card.
    pub fn notice_version(&mut self, version: Option<String>) {
        if std::mem::replace(&mut self.1, version.clone()) != version {
            self.0.values_mut().for_each(|card| card.is_stale = card.query.embedding.is_some());
        }
    }

    /// Marks the cards whose related decisions may have changed.
    pub fn notice(&mut self, indexed: &[Indexed]) -> Result<(), forkdesk_embed::Error> {
        let pieces = indexed.iter().map(|indexed| indexed.vectors.pieces.concat()).collect::<Vec<_>>().concat();
        for card in self.0.values_mut().filter(|card| !card.is_stale) {
            let Some(embedding) = &card.query.embedding else { continue };
            card.is_stale = card.related.iter().flatten().any(|doc| indexed.iter().any(|new| new.doc == *doc))
                || vector::nearest(&embedding.whole, &pieces)?.iter().any(|cosine| *cosine >= UNRELATED);
        }
        Ok(())
    }

    fn add(&mut self, fork: Fork, version: i64, query: Query) -> Result<(), forkdesk_embed::Error> {
        let mut alike = BTreeSet::new();
        if let Some(ours) = &query.embedding {
            let ours = vector::to_bytes(&ours.whole)?;
            for card in self.0.values() {
                let Some(theirs) = &card.query.embedding else { continue };
                let is_alike = vector::cosines(&theirs.whole, &ours)?.iter().any(|cosine| *cosine >= SIMILAR);
                alike.extend(is_alike.then(|| card.shown.clone()));
            }
        }
        let (shown, is_stale) = (fork.wording.shown, query.embedding.is_some());
        self.0.insert(fork.id, Card { version, shown, query: query.into(), alike, related: None, is_stale });
        Ok(())
    }
}

/// Brings the cards nearer to the queue. Returns whether there may be more to do.
pub async fn refresh(desk: &Arc<Desk>) -> Result<bool> {
    let meaning = desk.meaning();
    let open = desk.store.read(|db| forkdesk_store::precedent::vector::open_questions(db, MOST)).await?;
    let versions: HashMap<_, _> = open.iter().cloned().collect();
    meaning.cards_mut().0.retain(|id, card| versions.get(id) == Some(&card.version));

    let missing: Vec<_> = open.into_iter().filter(|(id, _)| !meaning.cards().0.contains_key(id)).collect();
    let is_behind = missing.len() > AT_ONCE;
    for (id, version) in missing.into_iter().take(AT_ONCE) {
        let fork = desk.store.read(move |db| fork::known(db, &id)).await?;
        let mut query = Query::of(&fork);
        query.embedding = meaning.embed(&meaning.indexing, &fork.content().title).await;
        meaning.cards_mut().add(fork, version, query).map_err(failed)?;
    }

    let stale = |(id, card): (&ForkId, &Card)| card.is_stale.then(|| (id.clone(), Arc::clone(&card.query)));
    let stale: Vec<_> = meaning.cards().0.iter().filter_map(stale).collect();
    let (is_behind, mut has_changed) = (is_behind || stale.len() > AT_ONCE, false);
    for (id, query) in stale.into_iter().take(AT_ONCE) {
        let ranking = Arc::clone(desk);
        let related = desk.store.read(move |db| {
            let library = Library::open(db, &Scope::default(), Purpose::Offer, &ranking.meaning().memory)?;
            rank::documents(&library, &query, RELATED)
        });
        let related = Some(related.await?);
        if let Some(card) = meaning.cards_mut().0.get_mut(&id) {
            has_changed |= card.related != related;
            (card.related, card.is_stale) = (related, false);
        }
    }
    if has_changed {
        desk.live.beat();
    }
    Ok(is_behind)
}
