//! The one list of features, and what each kind of fork leads to. Nothing else in the server knows them all.

use crate::core::feature::{CardParts, Features};
use crate::core::prelude::*;
use crate::{
    attachment, attention, commons, fork, identity, key, ledger, mind, mission, news, notice, pairing, pause, persona,
    precedent, presenter, queue, resident, session, setup, sign_in, standing, watchtower,
};
use forkdesk_rules::fork::Kind;
use std::sync::LazyLock;

/// The features are listed in the order of the page's menu.
pub static FEATURES: LazyLock<Features> = LazyLock::new(|| Features {
    list: vec![
        queue::feature(),
        session::feature(),
        mission::feature(),
        persona::feature(),
        commons::feature(),
        fork::feature(),
        attachment::feature(),
        precedent::feature(),
        news::feature(),
        standing::feature(),
        attention::feature(),
        notice::feature(),
        identity::feature(),
        key::feature(),
        pairing::feature(),
        setup::feature(),
        sign_in::feature(),
        pause::feature(),
        ledger::feature(),
        resident::feature(),
        watchtower::feature(),
        mind::feature(),
        presenter::feature(),
    ],
    follow_fork,
    card_parts,
});

fn follow_fork(write: &mut Write, ended: &Fork) -> Result<()> {
    match ended.kind {
        Kind::Question => commons::escalation::follow_fork(write, ended),
        Kind::Approval => Ok(()),
        Kind::Pairing => pairing::admit(write, ended),
        Kind::Landing => mission::operations::follow(write, ended),
        Kind::Proposal => persona::govern::follow_fork(write, ended),
    }
}

fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    match fork.kind {
        Kind::Question => commons::view::escalated::card_parts(view, fork),
        Kind::Approval => standing::offer::card_parts(view, fork),
        Kind::Pairing if fork.content().newcomer.is_some() => sign_in::view::card_parts(view, fork),
        Kind::Pairing => standing::pack::card_parts(view, fork),
        Kind::Landing => mission::landing::card_parts(view, fork),
        Kind::Proposal => persona::proposal_view::card_parts(view, fork),
    }
}
