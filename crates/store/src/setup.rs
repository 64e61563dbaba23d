//! The set-ups that are under way. They are few and short-lived, so one setting holds them all.

use crate::engine::prelude::*;
use crate::setting;
use forkdesk_rules::setup::Setup;

const SETUPS: &str = "setups";

pub fn live(db: &dyn Db, now: Timestamp) -> Result<Vec<Setup>> {
    let all: Option<Vec<Setup>> = setting::get(db, SETUPS)?.and_then(|saved| serde_json::from_str(&saved).ok());
    Ok(all.into_iter().flatten().filter(|setup| setup.is_live(now)).collect())
}

pub fn get(db: &dyn Db, id: &str, now: Timestamp) -> Result<Option<Setup>> {
    Ok(live(db, now)?.into_iter().find(|setup| setup.offer.id == id))
}

pub fn save(db: &dyn Db, setups: &[Setup]) -> Result<()> {
    setting::set(db, SETUPS, Some(&digest::canonical(&setups)))
}
