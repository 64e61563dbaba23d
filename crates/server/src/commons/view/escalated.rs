//! What the card of an escalated ticket adds: the way to the ticket, and what was said there since.

use super::ticket::turn;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::parts::link;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::commons::ticket::{Stance, Turn};
use forkdesk_rules::text::clip;
use forkdesk_store::commons::{is_on, ticket};

const SHOWN: usize = 5;
const SHOWN_CHARS: usize = 2000;

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let Some(id) = ticket::escalated_to(view.db, fork)? else { return Ok(CardParts::default()) };
    let mut later = ticket::known(view.db, &id)?.replies;
    later.retain(|reply| reply.seq > fork.raised_seq);
    let dissenters = BTreeSet::from_iter(
        later.iter().filter(|reply| reply.stance == Some(Stance::Dissent)).map(|reply| reply.by.clone()),
    );
    // Dissent comes first, so that later talk cannot push it off the card.
    later.sort_by_key(|reply| (reply.stance != Some(Stance::Dissent), reply.seq));
    let readers = if is_on(view.db, Switch::Public)? { ", where anyone can read them without a key" } else { "" };
    let above_the_answer = html! {
        @if !later.is_empty() {
            div.aside.caution[!dissenters.is_empty()] {
                p.label {
                    "Said on the ticket since it came to you"
                    @if !dissenters.is_empty() { ", with dissent from " span.as-written { (Vec::from_iter(dissenters).join(", ")) } }
                }
                @for reply in later.iter().take(SHOWN) { (turn(&Turn { text: clip(&reply.text, SHOWN_CHARS), ..reply.clone() })) }
                @if later.len() > SHOWN { p.muted { "And " (later.len() - SHOWN) " more, on the ticket." } }
            }
        }
        p.small { a href=(link("/ticket", &id)) { "Open its ticket" } span.muted { ". Your pick and your words will show there" (readers) "." } }
    };
    Ok(CardParts { above_the_answer, ..CardParts::default() })
}
