//! A client for Huginn, which keeps agents' questions and rulings in one daemon per "mind".
//!
//! [`Mind`] is the way in. Beneath it, `call` carries requests in the envelopes of [`wire`], over the reliable UDP of
//! [`rudp`]. Huginn adds fields and variants without notice, so unknown fields are ignored and every enum that it sends
//! has a catch-all.

mod call;
pub mod deferred;
mod document;
pub mod door;
mod error;
pub mod format;
mod mind;
pub mod msgpack;
mod refusal;
mod reply;
pub mod rudp;
pub mod selection;
pub mod wire;

pub use document::{Choice, Document, ForeignRef, Outcome, Question, Ref, Resolution, Ruling};
pub use error::Error;
pub use mind::Mind;
pub use refusal::{DocumentFault, Refusal};
pub use reply::{Admission, Page, Persona, Provenance, Status, View, Whoami};
pub use selection::Selection;
