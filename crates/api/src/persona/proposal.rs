//! Opening proposals, following them, and carrying out those that need an executor.

use super::{GOVERNOR, READER};
use crate::prelude::*;
use forkdesk_rules::Refusal;
use forkdesk_rules::id::ProposalId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::persona::proposal::{Claim, Decision, Open, Proposal, Report, State};
use serde_json::Value;

operations! {
    /// Propose to do something as a persona. The governor allows it, suppresses it, or asks the human: then wait on its
    /// `fork`. Each costs autonomy, and each type has a cooldown.
    PROPOSAL_OPEN: Open => Opened = Key("proposal.open", Access::ASKER).tool("persona", "propose");
    /// Read a proposal: its state, and how it was decided.
    PROPOSAL_GET: ByProposal => OneProposal = Read("proposal.get", Access::Known).tool("persona", "proposal_status");
    /// Ask the human to let you keep a memory. It is kept only if the human approves.
    MEMORY_PROPOSE: Candidate => Opened = Key("memory.propose", Access::ASKER).tool("persona", "memory_candidate");
    /// Open an expressive proposal: a dream, a pull, a photo or a celebration.
    GOVERNANCE_EXPRESS: Open => Opened = Key("governance.express", GOVERNOR).tool("governance", "express");
    /// Propose a review card or a draft for the human's desk. A draft is never sent.
    GOVERNANCE_SHOW: Open => Opened = Key("governance.show", GOVERNOR).tool("governance", "show_human");
    /// List your proposals, latest first. With `govern`, every persona's.
    PROPOSAL_LIST: ListProposals => Proposals = Read("proposal.list", READER).tool("governance", "proposals");
    /// List the approved proposals that wait for an executor.
    PROPOSAL_READY: Nothing => Proposals = Read("proposal.ready", Access::Agent(Capability::Execute))
        .tool("executor", "ready_proposals");
    /// Take the one lease on an approved proposal. Carry it out only if this succeeds, and report before the lease
    /// lapses.
    PROPOSAL_CLAIM: Claim => OneProposal = Key("proposal.claim", Access::Agent(Capability::Execute))
        .tool("executor", "claim_proposal");
    /// Say how a proposal that you claimed has ended.
    PROPOSAL_REPORT: Report => OneProposal = Same("proposal.report", Access::Agent(Capability::Execute))
        .winds_down().tool("executor", "report_proposal");
    /// Take a review card, a draft or a failure off the desk.
    PROPOSAL_DISMISS: ByProposal => OneProposal = Statement("proposal.dismiss", Access::RULER);

    /// Take a memory from its persona. The fork that approved it keeps its text, until you erase that.
    MEMORY_FORGET: ByProposal => OneProposal = Statement("memory.forget", Access::RULER);
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OneProposal {
    pub proposal: Proposal,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Opened {
    Real {
        proposal: Box<Proposal>,
    },
    Dry {
        decision: Box<Decision>,
        /// Why it could not be opened just now.
        refusal: Option<Refusal>,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    /// What you would remember, written so that it makes sense by itself.
    pub summary: String,
    /// Any further detail.
    pub payload: Option<Value>,
    /// A retry key of your choice. A second call with the same one does not propose twice.
    pub key: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByProposal {
    pub id: ProposalId,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListProposals {
    pub persona: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub state: Option<State>,
    /// List the notes and collaborations that were delivered to you, instead.
    #[serde(default)]
    pub inbox: bool,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, and at most 100.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Proposals {
    pub proposals: Vec<Proposal>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
}
