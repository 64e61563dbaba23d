//! Documents as vectors, for search by meaning.

use crate::Result;
use crate::db::{Db, params};

/// For a document whose text has changed or was erased.
pub(crate) fn forget(db: &dyn Db, doc: i64) -> Result<()> {
    db.run("DELETE FROM vectors WHERE doc = $1", params![doc])
}
