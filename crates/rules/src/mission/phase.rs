//! The phases of a mission, and the one table of who may move it between them.

pub use crate::ledger::stored::mission::Phase;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mover {
    /// The agent that opened the mission.
    Agent,
    /// A human's ruling on its landing.
    Ruling,
    /// A human, who can end work that has gone silent.
    Human,
}

impl Phase {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The phases that can follow `from`, which is `None` before the first letter. Nothing else can.
    pub fn after(from: Option<Self>, mover: Mover) -> &'static [Self] {
        use Phase::{Archived, Executing, Failed, Gate, Judging, Landed, MergeWait, Review};
        match (from, mover) {
            (None, Mover::Agent) => &[Judging, Executing],
            (Some(Judging), Mover::Agent) => &[Judging, Executing, Failed],
            (Some(Executing | Gate | Review), Mover::Agent) => &[Executing, Gate, Review, MergeWait, Failed],
            (Some(MergeWait), Mover::Agent) => &[MergeWait],
            (Some(MergeWait), Mover::Ruling) => &[Landed, Executing, Archived],
            (Some(Judging | Executing | Gate | Review), Mover::Human) => &[Failed],
            _ => &[],
        }
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Landed | Self::Failed | Self::Archived)
    }

    /// Whether the next move is the agent's.
    pub fn is_under_way(self) -> bool {
        !self.is_final() && self != Self::MergeWait
    }
}
