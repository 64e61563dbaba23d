//! The ledger, the tables derived from it, and the few things kept beside it.
//!
//! Every write goes through [`Store::write`], and every change to a derived table through [`Tx::append`]. Queries are
//! plain SQL that SQLite and PostgreSQL both accept; only the two drivers, `search` and `schema` know the engine.

pub mod attention;
pub mod backup;
mod before;
pub mod bell;
pub mod block;
mod carry;
pub mod cluster;
pub mod collection;
pub mod commons;
pub mod db;
pub mod draft;
mod error;
pub mod extent;
pub mod fork;
pub mod identity;
pub mod interval;
pub mod key;
pub mod ledger;
pub mod migrate;
pub mod mind;
pub mod mission;
pub mod notice;
pub mod page;
pub mod pause;
pub mod persona;
mod place;
mod postgres;
pub mod precedent;
pub mod proposal;
pub mod quota;
pub mod rebuild;
pub mod receipt;
pub mod redaction;
pub mod resident;
mod salvage;
mod schema;
pub mod search;
pub mod secret;
pub mod setback;
pub mod setting;
pub mod snooze;
mod sqlite;
pub mod staging;
pub mod standing;
mod store;
pub mod subject;
pub mod ticket;
pub mod vector;
pub mod verify;
mod wanted;
mod writer;

pub use db::Db;
pub use error::{Error, Result};
pub use ledger::Tx;
pub use place::{Alone, Place};
pub use postgres::DatabaseUrl;
pub use store::{Heard, Store};

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}
