//! The sessions that repeat what a redaction erases. Their text is not in the ledger, so it is simply dropped.

use super::drafts::suspects;
use crate::engine::prelude::*;
use crate::session::{self, Texts};
use forkdesk_rules::redaction::{Erasure, holds, secret_like_words};
use forkdesk_rules::session::Session;

/// With no `secret` named, each erased word that looks like one counts.
pub fn doomed(db: &dyn Db, erasures: &[Erasure], secret: Option<&str>) -> Result<Vec<Session>> {
    let suspects = suspects(db, erasures)?;
    let mut doomed = Vec::new();
    for session in session::all(db, None)? {
        let Texts { prompt, message } = session::texts(db, &session.handle())?;
        let text =
            canonical(&(prompt, message, &session.title, &session.task, &session.question, &session.doing.failure));
        let repeats = match secret {
            Some(secret) => holds(&text, secret),
            None => !secret_like_words(&text).is_disjoint(&suspects),
        };
        if repeats {
            doomed.push(session);
        }
    }
    Ok(doomed)
}
