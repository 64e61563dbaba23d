//! The earlier decisions that an asker is handed with its question.

use super::following::rejected;
use super::meaning::{self, Purpose, Query};
use super::operations::hits;
use crate::core::prelude::*;
use forkdesk_rules::fork::Raise;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::offer::OFFERED;
use forkdesk_store::precedent::Scope;

#[derive(Default)]
pub struct Offer {
    pub precedents: Vec<Precedent>,
    /// Whether the search fell short of what the desk can do, so that a related decision may be missing.
    pub is_partial: bool,
}

pub async fn find(call: &Call, raise: &Raise) -> Result<Offer, Stop> {
    let Some(query) = Query::of_raise(raise) else { return Ok(Offer::default()) };
    let desk = Arc::clone(&call.desk);
    let query = meaning::prepare(&desk, query).await;
    let is_light = query.is_light();
    let offer = move |db: &dyn Db, who: &Identity| {
        let scope = Scope::of(who.read_scope());
        let ranked = desk.meaning().rank(db, &query, &scope, Purpose::Offer, OFFERED)?;
        let hits = hits(db, &ranked, &scope, OFFERED)?;
        let rejected = rejected(db, &hits, query.title())?;
        let precedents =
            hits.into_iter().filter(|hit| !rejected.contains_key(&hit.id)).map(Precedent::abridged).collect();
        Ok(Offer { precedents, is_partial: query.missed_the_model })
    };
    if is_light { call.read_inline(offer).await } else { call.read(offer).await }
}
