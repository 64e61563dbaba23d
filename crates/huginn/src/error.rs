use crate::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} is not an endpoint of the form rudp://HOST:PORT")]
    Endpoint(String),
    #[error("{0:?} is not the name of an instance")]
    Instance(String),
    #[error("the mind cannot be reached: {0}")]
    Unreachable(#[from] std::io::Error),
    /// Whether a write took effect is unknown: send the same documents again.
    #[error("the mind did not answer in time")]
    Timeout,
    #[error("the mind ended the connection: {0:?}")]
    Disconnected(String),
    #[error("the mind's reply is garbled: {0}")]
    Garbled(String),
    #[error("the mind discarded its reply before all of it was fetched")]
    Evicted,
    #[error("another writer reached the mind first, and nothing was stored")]
    Conflict,
    #[error("the mind refused: {0}")]
    Refused(Refusal),
    #[error("the mind could not serve the request: {message} ({code})")]
    Failed { code: String, message: String },
    #[error("{0} is too large")]
    TooLarge(&'static str),
}

impl Error {
    /// Whether the same request may succeed later.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Timeout | Self::Disconnected(_) => true,
            Self::Garbled(_) | Self::Evicted | Self::Conflict => true,
            Self::Refused(refusal) => refusal.name() == "Unavailable",
            Self::Endpoint(_) | Self::Instance(_) | Self::Failed { .. } | Self::TooLarge(_) => false,
        }
    }

    pub(crate) fn garbled(why: impl ToString) -> Self {
        Self::Garbled(excerpt(&why.to_string()))
    }
}

/// Errors are logged and stored, so they carry only so much of a peer's text.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(500).collect()
}
