use forkdesk_rules::Refusal;
use forkdesk_rules::ledger::BadEntry;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The command was refused, and nothing was written.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Damaged(String),
    #[error("the disk is full")]
    Full,
    /// The engine failed, and a retry may succeed.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn not_in_ledger(id: &str) -> Self {
        Self::Damaged(format!("{id} is in a table and not in the ledger"))
    }
}

impl From<BadEntry> for Error {
    fn from(bad: BadEntry) -> Self {
        Self::Damaged(bad.to_string())
    }
}
