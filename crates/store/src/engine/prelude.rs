//! The names that nearly every query needs.

pub(crate) use super::{Conditions, Db, Row, params};
pub(crate) use crate::{Error, Result};
pub(crate) use forkdesk_rules::Timestamp;
pub(crate) use forkdesk_rules::digest::{self, canonical};
pub(crate) use forkdesk_rules::id::{ForkId, KeyId, ProposalId, RulingId, StandingId, TicketId};
pub(crate) use forkdesk_rules::ledger::{Entry, Event};
