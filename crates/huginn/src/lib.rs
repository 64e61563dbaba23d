//! A client for Huginn, which keeps agents' questions and rulings in one daemon per "mind".
//!
//! [`Mind`] is the way in. Beneath it, `call` carries requests in the envelopes of [`wire`], over the reliable UDP of
//! [`rudp`]. Huginn adds fields and variants without notice, so unknown keys are ignored and every enum that it sends
//! has a catch-all.

mod call;
pub mod deferred;
mod document;
mod error;
pub mod format;
mod mind;
pub mod msgpack;
mod refusal;
mod reply;
pub mod rudp;
pub mod selection;
mod view;
pub mod wire;

pub use document::{
    Campaign, Choice, Document, FollowUp, ForeignRef, Location, Outcome, Question, Ref, Resolution, Ruling, TargetDoc,
};
pub use error::Error;
pub use mind::Mind;
pub use refusal::{DocumentFault, Refusal};
pub use reply::{Page, Persona, Whoami};
pub use selection::{Selection, Semantic};
pub use view::{Admission, Provenance, Status, View};
