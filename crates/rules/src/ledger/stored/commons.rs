//! What the ledger stores of the commons.

use crate::ledger::prelude::*;

/// What a human turns on. Each is off at first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Switch {
    Door,
    Bell,
    /// Anyone may read the commons.
    Public,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Watched {
    Page(String),
    Ticket(TicketId),
    /// Every new proposal ticket.
    Proposals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Create,
    Append,
    Replace,
}

impl Switch {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
