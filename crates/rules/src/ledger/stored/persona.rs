//! What the ledger stores of personas.

use crate::ledger::prelude::*;
use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "act", rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    /// Parts: `mood`, `mode`.
    Updated {
        energy: Option<f64>,
    },
    /// Starts the action's cooldown. Its effect follows in the same transaction.
    Charged {
        action: String,
        day: String,
        cost: Cost,
    },
    /// With an empty `group`, the bond is with the human.
    Bonded {
        event: String,
        changes: Bond,
        milestones: Vec<String>,
        group: Vec<String>,
    },
    /// Part: `reason`.
    Related {
        toward: String,
        change: i64,
    },
    Pulled {
        day: String,
        prize: Prize,
    },
    /// Parts: `content`, the image's provenance, and `image`.
    Photographed {
        proposal: ProposalId,
    },
    /// Part: `words`.
    Thought {},
    /// Part: `words`, the card's tagline.
    Published {
        public: bool,
    },
    /// A human's settings. What is absent stays as it was.
    Configured {
        noticing: Option<bool>,
        photos: Option<bool>,
        bonus: Option<i64>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Rapport,
    Trust,
    StyleConfidence,
    Initiative,
    EmotionalMemory,
    Playfulness,
    Stability,
}

/// Each from 0 to 100, or else a change to each.
pub type Bond = BTreeMap<Dimension, i64>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssetKind {
    Pose,
    Outfit,
    Lighting,
    Photo,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prize {
    pub name: String,
    pub kind: AssetKind,
    pub rarity: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    Image,
    Affinity,
    Autonomy,
    CrossPersona,
}

pub type Cost = BTreeMap<Budget, u16>;
