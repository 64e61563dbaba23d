//! A resident's run: one metered turn at a goal.

use crate::ledger::prelude::*;

/// What a run is for. Its text is read from the ledger when it starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The entries of the bell's digest.
    Bell(Vec<i64>),
    /// The entry in which a human asked.
    Asked(i64),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub resident: String,
    pub goal: Goal,
    pub queued_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub tokens: i64,
    /// How it ended. Null until it has.
    pub outcome: Option<String>,
    pub steps: Vec<Step>,
    /// What the human asked of it.
    pub asked: Option<String>,
    /// Its last words.
    pub answer: Option<String>,
    /// The ticket of its roundtable.
    pub ticket: Option<TicketId>,
    #[serde(skip)]
    pub server: Option<String>,
}

/// One operation that a run called. What it wrote is in the ledger alone, where it can be erased.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunStep")]
pub struct Step {
    pub operation: String,
    /// The page or ticket that it was about.
    pub about: Option<super::Watched>,
    pub refused: Option<Code>,
}

/// How the outcome of a run that failed begins.
pub const STOPPED: &str = "Stopped.";

/// The next of the unfinished `runs` that can start. A resident does one at a time, and a roundtable goes in turn.
pub fn next_due(runs: &[Run]) -> Option<&Run> {
    let is_due = |(position, run): &(usize, &Run)| {
        let is_same_table = |other: &Run| other.goal == run.goal && matches!(run.goal, Goal::Asked(_));
        !runs[..*position].iter().any(|other| other.resident == run.resident || is_same_table(other))
            && !runs.iter().any(|other| other.resident == run.resident && other.started_at.is_some())
    };
    runs.iter().enumerate().find(is_due).map(|(_, run)| run)
}
