//! The names that nearly every module needs.

pub(crate) use super::{Actor, BadEntry, Change, Entry, Event, part};
pub(crate) use crate::id::{ForkId, KeyId, ProposalId, RulingId, StandingId, TicketId};
pub(crate) use crate::refusal::invalid;
pub(crate) use crate::{Code, Refusal, Timestamp, digest, input, limits};
pub(crate) use schemars::JsonSchema;
pub(crate) use serde::{Deserialize, Serialize};
pub(crate) use std::collections::{BTreeMap, BTreeSet};
pub(crate) use strum::{IntoStaticStr, VariantArray};
