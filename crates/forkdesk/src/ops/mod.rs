//! Everything that the desk does, each declared once.
//!
//! The HTTP route, the OpenAPI document, the discovery map, the MCP tool and `forkdesk call` all come from the
//! declaration. To add an operation, write its handler, list it in its module's `operations`, and give it a row in the
//! access grid in `tests/desk/access.rs`.

pub mod access;
pub mod agent;
mod call;
pub mod collect;
pub mod commons;
mod door;
pub mod draft;
pub mod fork;
mod human;
pub mod key;
pub mod ledger;
pub mod mission;
mod news;
pub mod notice;
mod operation;
mod page;
pub mod pairing;
pub mod pause;
pub mod persona;
pub mod play;
pub mod precedent;
pub mod proposal;
mod quota;
pub mod reflection;
pub mod resident;
pub mod standing;
pub mod ticket;
mod triage;
pub mod wait;
mod write;

pub use call::{Call, Request, Stop};
pub use operation::{Operation, Retry, Tool};
pub use write::Write;

use forkdesk_rules::{Code, Refusal, text};
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

pub static TABLE: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let subjects = [
        fork::operations(),
        wait::operations(),
        collect::operations(),
        precedent::operations(),
        news::operations(),
        mission::operations(),
        persona::operations(),
        proposal::operations(),
        play::operations(),
        reflection::operations(),
        door::operations(),
        page::operations(),
        ticket::operations(),
        commons::operations(),
        resident::operations(),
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

/// Describes the operations that `is_listed`, by name.
pub fn map(is_listed: impl Fn(&Operation) -> bool) -> Map<String, Value> {
    let describe = |operation: &Operation| {
        let tool = operation.tool.map(|tool| json!({"name": tool.name, "toolset": tool.toolset}));
        let about = json!({
            "path": format!("/v1/{}", operation.name),
            "description": operation.description,
            "access": operation.access.describe(),
            "signed": operation.access.is_signed_only(),
            "retry": operation.retry,
            "tool": tool,
        });
        (operation.name.to_owned(), about)
    };
    TABLE.iter().filter(|operation| is_listed(operation)).map(describe).collect()
}

pub fn find(name: &str) -> Result<&'static Operation, Refusal> {
    TABLE.iter().find(|operation| operation.name == name).ok_or_else(|| {
        Code::NotFound.because(format!("There is no operation {:?}. `GET /v1` lists them.", text::clip(name, 60)))
    })
}

/// The input or output of an operation that has none.
#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}
