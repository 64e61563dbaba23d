//! The desk's few settings that are made on the page, or by the desk itself.

use crate::engine::prelude::*;

pub const PUBLIC_ORIGIN: &str = "public_origin";
/// The key with which the desk signs its pushes. Each subscription is tied to it.
pub const PUSH_KEY: &str = "push_key";
/// Set from a redaction until its text is gone from the store's files too.
pub const SCRUB_OWED: &str = "scrub_owed";
/// The last entry that was a redaction.
pub(crate) const LAST_REDACTION: &str = "last_redaction";
/// Set on a store whose desk has moved to another, so that the two never both take writes.
pub(crate) const MOVED: &str = "moved";
pub(crate) const LATEST_TIME: &str = "latest_time";
/// The last entry that changed a decision, other than one on a tool call.
pub(crate) const PRECEDENT_VERSION: &str = "precedent_version";
/// The last of those that did more than rule on a fork for the first time.
pub(crate) const PRECEDENT_REVISED: &str = "precedent_revised";
/// The model and the method that the stored vectors come from.
pub(crate) const EMBEDDED_BY: &str = "embedded_by";
/// The last batch of vectors that was stored.
pub(crate) const EMBEDDED_BATCH: &str = "embedded_batch";
/// Set once a human has asked for the model, so that every server fetches it, and tries until it has it.
pub const MODEL_WANTED: &str = "model_wanted";

pub fn get(db: &dyn Db, name: &str) -> Result<Option<String>> {
    db.value("SELECT value FROM settings WHERE name = $1", params![name])
}

pub fn set(db: &dyn Db, name: &str, value: Option<&str>) -> Result<()> {
    let Some(value) = value else { return db.run("DELETE FROM settings WHERE name = $1", params![name]) };
    let sql = "INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";
    db.run(sql, params![name, value])
}

pub(crate) fn clear_if(db: &dyn Db, name: &str, value: Option<&str>) -> Result<()> {
    db.execute("DELETE FROM settings WHERE name = $1 AND value = $2", params![name, value]).map(drop)
}
