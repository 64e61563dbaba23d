//! How `forkdesk up` and the page set up a machine together.

use crate::prelude::*;
use forkdesk_rules::setup::{Choices, Line, Offer};

operations! {
    /// Say what could be set up on a machine, for a human to choose from at `/setup?id=ID` within an hour.
    SETUP_OFFER: Offer => Nothing = Same("setup.offer", Access::Anyone);
    /// Choose from an offer. Let its new agents in first, with `agent.add`.
    SETUP_CHOOSE: Choose => Nothing = Same("setup.choose", Access::MANAGER);
    /// Wait for a human to choose from your offer.
    SETUP_WAIT: WaitForChoices => Chosen = Read("setup.wait", Access::Anyone);
    /// Tell the human how the set-up has gone so far. Before they have chosen, this takes the offer back.
    SETUP_REPORT: Progress => Nothing = Same("setup.report", Access::Anyone);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Choose {
    pub id: String,
    pub choices: Choices,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitForChoices {
    /// The secret of which the offer's `id` is the hash.
    pub secret: String,
    /// The most seconds to wait. The default is 30.
    pub timeout: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Chosen {
    pub choices: Option<Choices>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    pub secret: String,
    pub lines: Vec<Line>,
}
