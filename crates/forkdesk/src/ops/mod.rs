//! Everything that the desk does, each declared once.
//!
//! The HTTP route, the OpenAPI document, the discovery map, the MCP tool and `forkdesk call` all come from the
//! declaration. To add an operation, write its handler, list it in its module's `operations`, and give it a row in the
//! access grid in `tests/desk/access.rs`.

pub mod access;
pub mod agent;
mod call;
mod draft;
pub mod fork;
mod human;
pub mod key;
pub mod ledger;
pub mod mission;
mod news;
pub mod notice;
mod operation;
pub mod pairing;
mod pause;
pub mod persona;
pub mod play;
pub mod precedent;
pub mod proposal;
pub mod reflection;
pub mod standing;
mod triage;
pub mod wait;

pub use call::{Call, Request, Stop, Write};
pub use operation::{Operation, Tool};

use forkdesk_rules::{Code, Refusal, text};
use std::sync::LazyLock;

pub static TABLE: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let subjects = [
        fork::operations(),
        wait::operations(),
        precedent::operations(),
        news::operations(),
        mission::operations(),
        persona::operations(),
        proposal::operations(),
        play::operations(),
        reflection::operations(),
        triage::operations(),
        standing::operations(),
        pause::operations(),
        notice::operations(),
        agent::operations(),
        pairing::operations(),
        key::operations(),
        human::operations(),
        ledger::operations(),
        draft::operations(),
    ];
    subjects.into_iter().flatten().collect()
});

pub fn find(name: &str) -> Result<&'static Operation, Refusal> {
    TABLE.iter().find(|operation| operation.name == name).ok_or_else(|| {
        Code::NotFound.because(format!("There is no operation {:?}. `GET /v1` lists them.", text::clip(name, 60)))
    })
}

/// The input or output of an operation that has none.
#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}
