//! The ledger, the tables derived from it, and the few things kept beside it.
//!
//! A serving desk writes through [`Store::write`], and changes the ledger and its derived tables only through
//! [`Tx::append`]. Each feature has a module of queries, in SQL that SQLite and PostgreSQL both accept. [`engine`]
//! holds the two drivers, and [`upkeep`] verifies, copies and repairs a whole store.

mod append;
pub mod attachment;
pub mod attention;
pub mod cluster;
pub mod commons;
pub mod engine;
mod error;
pub mod fork;
pub mod identity;
pub mod interval;
pub mod key;
pub mod ledger;
pub mod mind;
pub mod mission;
pub mod notice;
mod open;
pub mod pause;
pub mod persona;
pub mod precedent;
pub mod quota;
pub mod receipt;
pub mod redaction;
pub mod resident;
mod schema;
pub mod search;
pub mod secret;
pub mod session;
pub mod setback;
pub mod setting;
pub mod setup;
pub mod standing;
pub mod upkeep;

pub use append::Tx;
pub use engine::Db;
pub use engine::postgres::DatabaseUrl;
pub use error::{Error, Result};
pub use open::location::{Alone, Location};
pub use open::{Heard, Store};

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}
