//! Sessions, and the instructions that humans send them.

use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::id::{ForkId, InstructionId};
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::session::instruction::{Instruction, Tell};
use forkdesk_rules::session::{Harness, Report, State};

operations! {
    /// List sessions, the latest first. An agent sees only its own.
    SESSION_LIST: ListSessions => Sessions = Read("session.list", Access::Known);
    /// Send a session an instruction. A working one hears it at its next step, and an idle one is woken.
    SESSION_TELL: Tell => OneInstruction = Statement("session.tell", Access::RULER).takes_files();
    /// Stop showing that a session needs you, until its next turn ends.
    SESSION_DISMISS: OneSession => Nothing = Statement("session.dismiss", Access::RULER);
    /// Take back an instruction that its session has not received.
    INSTRUCTION_TAKE_BACK: ByInstruction => OneInstruction = Statement("instruction.take_back", Access::RULER);
    /// Say what a session of yours is doing. The hooks call this.
    SESSION_REPORT: Report => Mail = Same("session.report", Access::ASKER);
    /// Wait until what the desk holds for a session of yours changes. The hooks call this.
    SESSION_WAIT: WaitForMail => Mail = Read("session.wait", Access::ASKER);
    /// Say how far an instruction to a session of yours has come. The hooks call this.
    INSTRUCTION_RECEIVE: Receive => Nothing = Same("instruction.receive", Access::ASKER);
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {
    pub agent: Option<String>,
    /// Only sessions whose `id` begins with this.
    pub session: Option<String>,
    /// Leave out the sessions that have ended.
    #[serde(default)]
    pub live: bool,
    /// How many to return: 50 by default, and at most 500.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sessions {
    pub sessions: Vec<ListedSession>,
    /// How many match.
    pub total: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedSession {
    /// The harness's own id.
    pub id: String,
    pub agent: String,
    pub harness: Option<Harness>,
    pub state: State,
    pub since: Timestamp,
    /// It counts as ended because it fell silent.
    pub lost: bool,
    pub paused: bool,
    /// Whether an instruction would wake it from idle.
    pub can_be_woken: bool,
    /// It has failed, or has ended its turn with a question, and has been neither dismissed nor given another turn.
    pub needs_a_human: bool,
    /// The repository's name.
    pub campaign: Option<String>,
    pub branch: Option<String>,
    pub directory: Option<String>,
    /// The harness's name for it.
    pub title: Option<String>,
    /// The start of the last prompt that said what to do.
    pub task: Option<String>,
    pub last_prompt: Option<String>,
    pub last_message: Option<String>,
    pub failure: Option<String>,
    pub open_forks: Vec<ForkId>,
    /// The latest twenty, oldest first. An agent is shown none, since only its hook can check them.
    pub instructions: Vec<Instruction>,
    /// Its page on the desk.
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneSession {
    pub agent: String,
    pub session: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByInstruction {
    pub id: InstructionId,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneInstruction {
    pub instruction: Instruction,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitForMail {
    pub session: String,
    /// The `mark` of the last reply. Without it, the reply comes at once.
    pub after: Option<String>,
    /// Seconds to wait: 30 by default.
    pub timeout: Option<f64>,
    /// The caller waits for as long as the session lives, so its silence means that the session is gone.
    #[serde(default)]
    pub watches: bool,
    /// The caller can wake the session from idle.
    #[serde(default)]
    pub wakes: bool,
}

/// What the desk holds for a session.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Mail {
    /// Changes whenever the rest does.
    pub mark: String,
    /// What it last reported. Null if the desk knows nothing of it.
    pub state: Option<State>,
    /// It has reported that nothing can wake it.
    pub deaf: bool,
    pub paused: bool,
    /// The latest entry among its forks' uncollected answers, or 0.
    pub uncollected: i64,
    /// Whether it has asked a question that is still open.
    pub has_open_questions: bool,
    /// The first few that wait, oldest first. There are none while it is paused.
    pub instructions: Vec<Sealed>,
}

/// An instruction, as the ledger entries that prove it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SealedInstruction")]
pub struct Sealed {
    pub id: InstructionId,
    pub entries: Vec<Exported>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receive {
    pub id: InstructionId,
    pub step: Step,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ReceivingStep")]
pub enum Step {
    /// About to hand it to the model. Go on only if this succeeds.
    Taken {
        starts_a_turn: bool,
    },
    Delivered,
    /// Its receipt does not prove it.
    Refused {
        reason: String,
    },
}
