//! Copies what can still be read of a damaged SQLite file into a sound one. SQLite cannot even drop a damaged table.

use super::migrate;
use crate::engine::prelude::*;
use crate::{Location, schema};

/// Returns the tables beside the ledger of which rows were lost. The derived ones are left for a rebuild to make again.
pub(crate) fn salvage(damaged: &dyn Db, empty: &Location) -> Result<Vec<String>> {
    // The table that names the format may be the damaged one.
    if let Err(refusal @ Error::Failed(_)) = schema::check_writable(damaged) {
        return Err(refusal);
    }
    let target = empty.take_even_if_empty()?;
    schema::migrate(&*target.db)?;
    let mut lost = Vec::new();
    for table in migrate::tables()? {
        if !schema::has_table(damaged, &table)? {
            continue;
        }
        let can_be_made_again = table == "vectors" || schema::DERIVED.iter().any(|(derived, _)| *derived == table);
        match damaged.copy_rows(&table, &*target.db) {
            Ok(()) => {}
            Err(Error::Full) => return Err(Error::Full),
            Err(error) if ["entries", "parts"].contains(&table.as_str()) => {
                return Err(Error::Damaged(format!("the ledger itself is damaged ({error}); restore a backup")));
            }
            Err(_) if can_be_made_again => {}
            Err(_) => lost.push(table),
        }
    }
    target.commit(|_| Ok(())).map(|()| lost)
}
