//! A text to find decisions for, and which of them are strong matches.

use super::library::{Library, Loaded};
use super::rank;
use crate::core::prelude::*;
use forkdesk_embed::Embedding;
use forkdesk_rules::fork::{Choice, Raise};
use forkdesk_rules::precedent::enclosures;
use forkdesk_rules::precedent::rank::{Asked, Gist, is_strong};
use forkdesk_rules::precedent::terms::query_terms;
use std::cmp::Reverse;

pub struct Query {
    pub(super) asked: Asked,
    pub(super) terms: BTreeSet<String>,
    pub(super) embedding: Option<Embedding>,
    /// Whether there is a model, and it could not read the text or the latest decisions in time.
    pub missed_the_model: bool,
}

impl Query {
    fn new(asked: Asked) -> Self {
        Self { terms: query_terms(&asked.title), asked, embedding: None, missed_the_model: false }
    }

    pub(super) fn of(fork: &Fork) -> Self {
        let content = fork.content();
        let enclosures = enclosures(content.form.as_ref().and_then(Value::as_object), content.all_attachments());
        Self::asking(&content.title, &content.context, &content.options, &fork.wording.campaign, enclosures)
    }

    /// Returns `None` for a tool call, and for a title that will be refused.
    pub fn of_raise(raise: &Raise) -> Option<Self> {
        let is_question = raise.action.is_none() && input::short("title", &raise.title, limits::TITLE_CHARS).is_ok();
        let campaign = raise.campaign.clone().filter(|campaign| !campaign.is_empty());
        let attachments = raise.attachments.iter().chain(raise.options.iter().flat_map(|option| &option.attachments));
        let enclosures = || enclosures(raise.form.as_ref(), attachments);
        is_question.then(|| Self::asking(&raise.title, &raise.context, &raise.options, &campaign, enclosures()))
    }

    fn asking(
        title: &str,
        context: &Option<String>,
        options: &[Choice],
        campaign: &Option<String>,
        enclosures: String,
    ) -> Self {
        Self::new(Asked {
            title: title.into(),
            context: context.clone().unwrap_or_default(),
            options: options.iter().map(|option| format!("{}\n", option.text)).collect(),
            campaign: campaign.clone(),
            enclosures,
        })
    }

    /// The text of a search that someone asked for.
    pub fn searching(text: &str) -> Self {
        Self::new(Asked { title: text.into(), ..Asked::default() })
    }

    pub fn title(&self) -> &str {
        &self.asked.title
    }

    /// Whether ranking it needs no arithmetic on vectors.
    pub fn is_light(&self) -> bool {
        self.embedding.is_none()
    }

    /// Puts the strong matches first, whether or not they are among `docs`.
    pub(super) fn judge(&self, library: &Library, docs: &[i64], limit: usize) -> Result<Vec<Ranked>> {
        let Gist { term: gist, mut plain_terms } = Gist::of(&self.asked.title);
        plain_terms.retain(|term| self.terms.contains(term));
        // The words' holders are at hand, whereas each new gist would have to be looked up.
        let namesakes =
            if rank::may_hold_all(library, &plain_terms)? { library.holders(&gist)? } else { Arc::default() };
        let others = namesakes.iter().take(rank::CANDIDATES).filter(|doc| !docs.contains(doc));
        let mut ranked = Vec::new();
        for &doc in docs.iter().chain(others) {
            let earlier = library.document(doc)?;
            let is_strong_in = |campaign: Option<&str>| is_strong(&self.asked, &earlier.text, campaign);
            let strong = earlier.gist == gist
                && earlier.decisions.iter().all(|decision| is_strong_in(decision.campaign.as_deref()));
            if strong || docs.contains(&doc) {
                ranked.push(Ranked { strong, earlier });
            }
        }
        // Where the same question was answered twice, the later answer leads.
        let decided_at = |ranked: &Ranked| ranked.earlier.decisions.first().map(|decision| decision.at);
        ranked.sort_by_key(|ranked| Reverse(decided_at(ranked).filter(|_| ranked.strong)));
        ranked.truncate(limit);
        Ok(ranked)
    }
}

pub struct Ranked {
    pub strong: bool,
    pub earlier: Arc<Loaded>,
}
