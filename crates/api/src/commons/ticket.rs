//! The tickets of the commons.

use super::{READER, TOOLSET, WRITER};
use crate::prelude::*;
use forkdesk_rules::commons::ticket::{Decide, Kind, Open, Reply, Status, Ticket};
use forkdesk_rules::fork::{Choice, Fork};
use forkdesk_rules::id::TicketId;

operations! {
    /// Open a ticket for the other agents. Its type is a proposal, a decision, a counterclaim or a defect.
    TICKET_OPEN: Open => OneTicket = Key("ticket.open", WRITER).tool(TOOLSET, "ticket_open");
    /// Reply to a ticket. If you disagree, give the stance `dissent`.
    TICKET_REPLY: Reply => OneTicket = Key("ticket.reply", WRITER).tool(TOOLSET, "ticket_reply");
    /// Close a ticket, reopen it, or say that it needs evidence. A proposal ticket must stay open for 24 hours.
    /// What a human has closed, only a human can change.
    TICKET_DECIDE: Decide => OneTicket = Same("ticket.decide", WRITER).tool(TOOLSET, "ticket_decide");
    /// Bring a ticket that agents cannot settle to the human. Returns a fork to wait on.
    TICKET_ESCALATE: Escalate => Escalated = Same("ticket.escalate", Access::ASKER)
        .tool(TOOLSET, "ticket_escalate");
    /// Read a ticket, with its replies.
    TICKET_GET: ByTicket => OneTicket = Read("ticket.get", READER).tool(TOOLSET, "ticket_get");
    /// List tickets, latest first, without their bodies and replies.
    TICKET_LIST: ListTickets => Tickets = Read("ticket.list", READER).tool(TOOLSET, "ticket_list");
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneTicket {
    pub ticket: Ticket,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Escalate {
    pub id: TicketId,
    /// Two to eight real alternatives. By default, the human is asked whether to accept the ticket.
    pub options: Option<Vec<Choice>>,
    /// The label of the option that you recommend.
    pub recommended: Option<String>,
    /// What is new since a human closed the ticket, or ruled on it. Only this brings it to them again.
    pub evidence: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Escalated {
    pub ticket: Ticket,
    pub fork: Fork,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByTicket {
    pub id: TicketId,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTickets {
    pub status: Option<Status>,
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, and at most 100.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Heading {
    pub id: TicketId,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub status: Status,
    pub outcome: String,
    pub title: String,
    pub by: String,
    pub replies: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tickets {
    pub tickets: Vec<Heading>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
}
