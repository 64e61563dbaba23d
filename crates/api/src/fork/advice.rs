//! What a model is told to do next, given where its fork stands.

use crate::clock::now;
use forkdesk_rules::fork::{Fork, How, Kind, Stakes, Status};
use forkdesk_rules::precedent::offer::Hold;

/// Points out what a model would miss if it read only the ruling or the last remark.
pub fn to_heed(fork: &Fork, collected: i64) -> String {
    let mut said = String::new();
    let unheard = fork.remarks_after(collected).count();
    if unheard > usize::from(fork.unanswered_remark().is_some()) {
        said += &format!("First read `remarks`, where the last {unheard} by a human are new to you. ");
    }
    let ruling = fork.ruling.iter().flat_map(|ruling| &ruling.comments);
    if fork.remarks_after(collected).flat_map(|remark| &remark.comments).chain(ruling).next().is_some() {
        said += "Heed `comments`: the `words` of each are the human's, about the text in its `quote`. ";
    }
    if !fork.attached_after(collected).is_empty() {
        said += "Look at the `attachments` that the human added. ";
    }
    if fork.ruling.is_some() && !fork.superseded.is_empty() {
        said += "This ruling replaces the one in `superseded`, so revisit what you did on that. ";
    }
    said
}

/// Tells a model what to do with a question that is held.
pub fn to_weigh(hold: Hold) -> &'static str {
    match hold {
        Hold::SeemsSettled => {
            "A `strong` precedent in force seems to settle this, and the human has not been notified yet. If it does, \
             withdraw the fork with `settled_by` and follow it. A yes to a one-off act, such as a deploy or a \
             deletion, covers no later one. If it does not, revise the fork with `differs`, then wait."
        }
        Hold::Related => {
            "The human has not been asked yet, since they ruled on something related. Read `precedents`. If one in \
             force answers this very question, withdraw the fork with `settled_by` and follow it. A yes to a one-off \
             act, such as a deploy or a deletion, covers no later one. If none answers it, or you are in doubt, \
             revise the fork with `differs` now, then wait."
        }
    }
}

/// Tells a model what the state of its fork means.
pub fn advice(fork: &Fork, has_precedents: bool) -> String {
    let how = fork.closed.as_ref().map(|closed| closed.how);
    match (fork.status, fork.kind) {
        (Status::Open, _) if fork.unanswered_remark().is_some() && fork.owner().is_some() => {
            "The human made a remark, which is not a ruling. Answer it with `fork.remark` (over MCP, `remark` in the \
             toolset `forks`), or withdraw the fork and ask anew. A mind holds this question, so it cannot be revised."
        }
        (Status::Open, kind) if fork.unanswered_remark().is_some() && !kind.is_raised_freely() => {
            "The human made a remark, which is not a ruling. Answer it with `fork.remark` (over MCP, `remark` in the \
             toolset `forks`), then wait again."
        }
        (Status::Open, _) if fork.unanswered_remark().is_some() => {
            "The human made a remark, which is not a ruling. Answer it by revising the fork's context, then wait again."
        }
        (Status::Open, _) if fork.stale.is_some() => {
            "Your evidence is stale, so this cannot land. Bring your branch up to date, run the gate again, and wait \
             again."
        }
        (Status::Open, _) if !fork.refused.is_empty() => {
            "The mind that owns this question refused the ruling, so nothing is decided. `refused` says why. \
             Wait again."
        }
        (Status::Open, _) if fork.reopened.is_some() => {
            "The human wants to rule on this after all. Do no more work that rests on the earlier decision, and wait \
             for the ruling."
        }
        (Status::Open, _) if has_precedents && fork.wording.stakes == Stakes::High => {
            "Pending. The stakes are high, so `precedents` cannot settle this. Wait for the ruling."
        }
        (Status::Open, _) if has_precedents => {
            "Pending. Read `precedents` first: if one in force settles this, withdraw the fork with `settled_by`, and \
             follow it. If not, wait."
        }
        (Status::Open, _) => "Pending: nothing is decided yet. Wait again, or do work that does not depend on this.",
        (Status::Ruled, Kind::Approval) if fork.has_usable_grant(now()) => {
            "Allowed once. Call `fork.redeem` (over MCP, `redeem` in the toolset `forks`), then make exactly that \
             call. If the ruling has an `action`, it replaces yours."
        }
        (Status::Ruled, Kind::Approval) if fork.is_allowed() => {
            "This grant was used, or has lapsed. To make the call, ask again."
        }
        (Status::Ruled, Kind::Approval) => {
            "Denied. Do not make this call, or reach its effect another way. Heed any `words`. If you have a new \
             reason, raise it with an `appeal`."
        }
        (Status::Ruled, Kind::Proposal) => "Ruled. Read the proposal to see its new state, and heed any `words`.",
        (Status::Ruled, Kind::Landing) => {
            "Ruled. After `land`, merge the commit that the evidence names, and no later one. After `rework`, heed any \
             `words` and `comments`: the mission is `executing` again, so read it for its new head. After `archive`, \
             do not merge."
        }
        (Status::Ruled, _) if fork.ruling.as_ref().is_some_and(|ruling| ruling.cites.is_some()) => {
            "Ruled as before. Follow the decision that `ruling.cites` names and `ruling.citation` quotes, with any \
             `choices` and `words`."
        }
        (Status::Ruled, _) if fork.ruling.as_ref().is_some_and(|ruling| ruling.values.is_some()) => {
            "Ruled. Act on `ruling.values`, and on any `ruling.choices` and `ruling.words`."
        }
        (Status::Ruled, _) => "Ruled. Act on `ruling.choices` and `ruling.words`, as `ruling.note` explains.",
        (Status::Withdrawn, _) if fork.outdated().is_some() => {
            "The decision that you followed has changed. Follow its successor if there is one \
             and it answers your question. Otherwise ask again."
        }
        (Status::Withdrawn, _) if how == Some(How::Settled) => {
            "Follow the decision that `closed.settled_by` names. The human sees that you did, and may yet ask to rule."
        }
        (Status::Withdrawn, _) if how == Some(How::Duplicate) => {
            "The human marked this a duplicate. Wait on the fork that `closed.see` names: its ruling answers you too."
        }
        (Status::Withdrawn, _) if how == Some(How::InItsMind) => {
            "This was resolved in its Huginn mind, and no human signed that here. `closed.reason` says how. If it was \
             answered, `closed.settled_by` is the ruling to read as precedent. If it is reopened, it is a new fork."
        }
        (Status::Withdrawn, _) if how == Some(How::Declined) => {
            "The human declined to rule, so nothing was chosen. `closed.reason` is their own text. Do not ask \
             this again."
        }
        (Status::Withdrawn | Status::Expired, _) => {
            "This ended with no ruling, so nothing was chosen. `closed` says why."
        }
    }
    .into()
}
