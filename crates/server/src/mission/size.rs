//! Holds a mission to its limit of size, without reading all its letters for each new one.

use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_rules::limits::MISSION_BYTES;
use forkdesk_rules::mission::Mission;
use forkdesk_store::mission;
use std::collections::HashMap;
use std::sync::Mutex;

const MOST_REMEMBERED: usize = 10_000;

/// The size of a mission up to one of its letters, by that letter's id. An id is a hash, so a write that is rolled back
/// leaves nothing here that could mislead.
#[derive(Default)]
pub struct Sizes(Mutex<HashMap<String, usize>>);

impl Sizes {
    pub fn check_room_in(&self, db: &dyn Db, mission: &Mission) -> Result<()> {
        let head = mission.head();
        let before = head.prev.as_ref().and_then(|prev| lock(&self.0).remove(prev));
        let bytes = match before.map(|before| before + head.bytes) {
            Some(bytes) if bytes < MISSION_BYTES => bytes,
            // Erasing may have made room since.
            _ => mission::bytes(db, &mission.name)?,
        };
        let mut remembered = lock(&self.0);
        if remembered.len() >= MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(head.id.clone(), bytes);
        Ok(Code::LimitReached
            .unless(bytes < MISSION_BYTES, format!("A mission can have {MISSION_BYTES} bytes in all. Open another."))?)
    }
}
