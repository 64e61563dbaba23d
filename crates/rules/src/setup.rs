//! Setting up a machine. `forkdesk up` says what it has found there, a human chooses on the page, and `up` does that.
//!
//! An offer is a stranger's claim, and grants nothing: each agent is let in by a signed `agent.add`. So offers are kept
//! beside the ledger, and not for long.

use crate::ledger::prelude::*;
use crate::session::Harness;
use crate::time::{HOUR, MINUTE};

pub const OFFER_SECONDS: i64 = HOUR;
/// How long the desk shows how a set-up went.
const SHOWN_SECONDS: i64 = 10 * MINUTE;
const OFFERS: usize = 10;
const LINES: usize = 30;
const FILES: usize = 5;

/// What `up` can do on its machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SetupOffer")]
pub struct Offer {
    /// The SHA-256 of a random secret that the caller made and keeps.
    pub id: String,
    /// The user's name on that machine.
    pub user: Option<String>,
    pub harnesses: Vec<Found>,
    /// Whether it can have the desk start at each login.
    pub can_keep_running: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FoundHarness")]
pub struct Found {
    pub harness: Harness,
    /// The SHA-256 of a new token, if it has none that works.
    pub token_hash: Option<String>,
    /// The files that connecting it would change.
    pub files: Vec<String>,
    /// Why it cannot be connected.
    pub problem: Option<String>,
    /// The desk that it uses now, if that is another.
    pub other_desk: Option<String>,
    /// The human has left it unticked before.
    pub was_declined: bool,
    /// Whether `up` can start a session of it.
    pub can_practise: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SetupChoices")]
pub struct Choices {
    pub harnesses: Vec<Harness>,
    pub keep_running: bool,
    /// Whether to have one of them ask a practice question.
    pub practice: bool,
}

/// One thing that `up` has done, or failed to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SetupLine")]
pub struct Line {
    pub text: String,
    pub is_a_problem: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Setup {
    pub offer: Offer,
    /// Who chose, and what.
    pub chosen: Option<(String, Choices)>,
    pub lines: Vec<Line>,
    pub changed_at: Timestamp,
}

impl Found {
    pub fn is_connected(&self) -> bool {
        self.problem.is_none() && self.token_hash.is_none() && self.files.is_empty()
    }

    pub fn can_be_ticked(&self) -> bool {
        self.problem.is_none() && !self.is_connected()
    }

    pub fn starts_ticked(&self) -> bool {
        self.can_be_ticked() && !self.was_declined && self.other_desk.is_none()
    }
}

impl Offer {
    fn check(&self) -> Result<(), Refusal> {
        input::hash("id", &self.id)?;
        input::optional_name("user", self.user.as_deref(), limits::NAME_CHARS)?;
        input::at_most("harnesses", self.harnesses.len(), Harness::ALL.len())?;
        for Found { token_hash, files, problem, other_desk, .. } in &self.harnesses {
            token_hash.iter().try_for_each(|hash| input::hash("token_hash", hash))?;
            input::at_most("files", files.len(), FILES)?;
            for text in files.iter().chain(problem).chain(other_desk) {
                input::short("harnesses", text, limits::LINE_CHARS)?;
            }
        }
        Ok(())
    }
}

impl Setup {
    pub fn is_live(&self, now: Timestamp) -> bool {
        now < self.changed_at.plus(OFFER_SECONDS)
    }

    pub fn is_shown_to(&self, human: &str, now: Timestamp) -> bool {
        self.chosen.as_ref().is_some_and(|(by, _)| by == human) && now < self.changed_at.plus(SHOWN_SECONDS)
    }

    /// `up` stops the desk to hand it to a service, and makes its first report once one answers again.
    pub fn is_restarting_the_desk(&self) -> bool {
        self.lines.is_empty() && self.chosen.as_ref().is_some_and(|(_, choices)| choices.keep_running)
    }

    /// The first choice stands, since `up` may have acted on it.
    pub fn choose(&mut self, human: &str, choices: Choices, now: Timestamp) -> Result<(), Refusal> {
        input::at_most("harnesses", choices.harnesses.len(), Harness::ALL.len())?;
        let (_, first) = self.chosen.get_or_insert_with(|| (human.into(), choices.clone()));
        self.changed_at = now;
        Code::AlreadyClosed.unless(*first == choices, "This machine is set up already. Run `forkdesk up` again.")
    }

    pub fn report(&mut self, lines: Vec<Line>, now: Timestamp) -> Result<(), Refusal> {
        input::at_most("lines", lines.len(), LINES)?;
        lines.iter().try_for_each(|line| input::short("lines", &line.text, limits::LINE_CHARS))?;
        (self.lines, self.changed_at) = (lines, now);
        Ok(())
    }
}

/// The oldest offer makes way, so that strangers can neither fill the store nor keep a machine out for long.
pub fn add(setups: &mut Vec<Setup>, offer: Offer, now: Timestamp) -> Result<(), Refusal> {
    offer.check()?;
    if let Some(same) = setups.iter().find(|setup| setup.offer.id == offer.id) {
        return Code::KeyReused.unless(same.offer == offer, "This `id` was used for another offer. Make a new one.");
    }
    setups.drain(..setups.len().saturating_sub(OFFERS - 1));
    setups.push(Setup { offer, chosen: None, lines: Vec::new(), changed_at: now });
    Ok(())
}
