//! The rules of the desk. Nothing here does I/O, reads a clock or draws a random number.
//!
//! A function that decides takes the state, a command, who is acting and the time. It returns a [`ledger::Change`] for
//! the store to append, or a [`Refusal`] that tells the caller what to do next.

pub mod attachment;
pub mod attention;
pub mod audit;
pub mod call;
pub mod commons;
pub mod digest;
pub mod fork;
pub mod id;
pub mod identity;
pub mod input;
pub mod key;
pub mod ledger;
pub mod limits;
pub mod mission;
pub mod notice;
pub mod pairing;
pub mod pause;
pub mod persona;
pub mod precedent;
pub mod redaction;
pub mod refusal;
pub mod resident;
pub mod session;
pub mod setup;
pub mod sign_in;
pub mod standing;
#[cfg(test)]
mod tests;
pub mod text;
pub mod time;
pub mod watchtower;

pub use refusal::{Code, Refusal};
pub use time::Timestamp;
