//! What the desk and its clients agree on: each operation, declared once with its input and output.

#[macro_use]
mod operation;

mod access;
pub mod address;
pub mod attachment;
pub mod clock;
pub mod commons;
pub mod fork;
pub mod identity;
pub mod key;
pub mod ledger;
pub mod mission;
pub mod news;
pub mod notice;
pub mod pairing;
pub mod pause;
pub mod persona;
pub mod precedent;
mod prelude;
pub mod resident;
pub mod session;
pub mod setup;
pub mod standing;

pub use access::Access;
pub use operation::{About, Operation, Retry, Tool};

/// The input or output of an operation that has none.
#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}
