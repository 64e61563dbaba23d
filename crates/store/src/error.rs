use forkdesk_rules::Refusal;
use forkdesk_rules::ledger::BadEntry;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A rule said no, and nothing was written.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Damaged(String),
    #[error("the disk is full")]
    Full,
    /// The engine failed, and may not next time.
    #[error("{0}")]
    Failed(String),
}

impl From<BadEntry> for Error {
    fn from(bad: BadEntry) -> Self {
        Self::Damaged(bad.to_string())
    }
}
