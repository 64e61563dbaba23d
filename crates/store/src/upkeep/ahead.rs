//! Checks signatures on the thread that reads a ledger, while another thread replays the entries before them.

use crate::engine::prelude::*;
use forkdesk_rules::key::NewKey;
use forkdesk_rules::ledger::part;
use forkdesk_rules::ledger::statement::Envelope;
use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

/// The keys that the replay has asked about so far. Being here says nothing of whether a key may sign.
#[derive(Default)]
pub struct Keys(RwLock<HashMap<KeyId, NewKey>>);

/// A key, and a statement that it was found to have signed.
pub struct Checked(NewKey, Envelope);

impl Keys {
    pub fn check(&self, entry: &Entry) -> Option<Checked> {
        let id = &entry.body.signer.as_ref()?.key;
        let key = self.0.read().unwrap_or_else(PoisonError::into_inner).get(id)?.clone();
        let envelope = entry.json_of(part::STATEMENT).ok()??;
        key.signed(&envelope).then_some(Checked(key, envelope))
    }

    /// The same as [`NewKey::signed`], which is left out if `checked` has the answer.
    pub fn has_signed(&self, key: &NewKey, envelope: &Envelope, checked: Option<&Checked>) -> bool {
        if checked.is_some_and(|checked| (&checked.0, &checked.1) == (key, envelope)) {
            return true;
        }
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(envelope.key.clone(), key.clone());
        key.signed(envelope)
    }
}
