//! The names that nearly every operation and view needs.

pub(crate) use super::desk::Desk;
pub(crate) use super::jobs::{Job, SECOND};
pub(crate) use super::view::View;
pub(crate) use super::view::page::{Menu, Page};
pub(crate) use super::view::parts::{act, said, when};
pub(crate) use super::{Call, Feature, Handled, Read, Stop, Write, handle, handle_read, handle_write};
pub(crate) use forkdesk_api::Nothing;
pub(crate) use forkdesk_api::clock::now;
pub(crate) use forkdesk_rules::fork::Fork;
pub(crate) use forkdesk_rules::id::{ForkId, KeyId, ProposalId, StandingId, TicketId};
pub(crate) use forkdesk_rules::identity::{Capability, Identity};
pub(crate) use forkdesk_rules::ledger::{Actor, Change, Event};
pub(crate) use forkdesk_rules::refusal::invalid;
pub(crate) use forkdesk_rules::text::counted;
pub(crate) use forkdesk_rules::{Code, Refusal, Timestamp, digest, input, limits};
pub(crate) use forkdesk_store::{Db, Result, random};
pub(crate) use maud::{Markup, html};
pub(crate) use serde::{Deserialize, Serialize};
pub(crate) use serde_json::{Value, json};
pub(crate) use std::collections::{BTreeMap, BTreeSet};
pub(crate) use std::sync::Arc;
pub(crate) use std::time::Duration;
