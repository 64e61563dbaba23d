//! What a human can do with a fork other than rule on it.

use super::{ById, OneFork};
use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::Decline;
use forkdesk_rules::id::ForkId;

operations! {
    /// Close a question with no ruling: with a reason, or as a duplicate of another.
    FORK_DECLINE: Decline => OneFork = Statement("fork.decline", Access::RULER);
    /// Put a question that its asker withdrew as settled back on the desk. The asker is told.
    FORK_REOPEN: ById => OneFork = Statement("fork.reopen", Access::RULER);
    /// Set or clear the date on which a ruling comes back to the desk.
    FORK_REVIEW: Review => OneFork = Statement("fork.review", Access::RULER);
    /// Put a fork aside, for you alone, until a time or until something happens on it.
    FORK_SNOOZE: Snooze => Nothing = Statement("fork.snooze", Access::RULER);
    /// End a snooze.
    FORK_WAKE: ById => Nothing = Statement("fork.wake", Access::RULER);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub id: ForkId,
    /// Leave it out to say that the ruling stands, with no further review.
    pub at: Option<Timestamp>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Snooze {
    pub id: ForkId,
    /// Leave it out to wait only for new activity.
    pub until: Option<Timestamp>,
}
