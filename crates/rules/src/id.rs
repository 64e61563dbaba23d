//! An id type for each kind of thing, so that a field says what it names.

use crate::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident $(, $prefix:literal)?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline, description = "")]
        pub struct $name(pub String);

        $(impl $name {
            pub fn new(random: [u8; 12]) -> Self {
                Self(format!("{}-{}", $prefix, digest::legible(&random)))
            }
        })?

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

id!(
    /// Random rather than counted, so that a restored desk never gives an old id to a new fork.
    ForkId, "f"
);
id!(
    /// The fork's id and the ruling's number on that fork, such as `f-7k3m9x2q4a1b-r2`. One that answers no fork
    /// begins with `d-`, and an imported record with `i-`.
    RulingId
);
id!(
    /// The SHA-256 of a public key's SPKI DER.
    KeyId
);
id!(StandingId, "s");
id!(TicketId, "t");
id!(ProposalId, "p");
id!(InstructionId, "n");

/// What kind of decision a [`RulingId`] names, as its prefix says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Made {
    OnAFork,
    ByItself,
    ByImport,
    InAMind,
    OnATicket,
}

impl RulingId {
    pub fn made(&self) -> Option<Made> {
        Some(match self.split_once('-')?.0 {
            "f" => Made::OnAFork,
            "d" => Made::ByItself,
            "i" => Made::ByImport,
            "m" => Made::InAMind,
            "t" => Made::OnATicket,
            _ => return None,
        })
    }
}

impl ForkId {
    /// The fork's part of what may be a ruling's id.
    pub fn without_ruling(&self) -> Self {
        let split = self.rsplit_once("-r").filter(|(fork, _)| fork.contains('-'));
        split.map_or_else(|| self.clone(), |(fork, _)| Self(fork.into()))
    }

    pub fn ruling(&self, number: usize) -> RulingId {
        RulingId(format!("{self}-r{number}"))
    }
}
