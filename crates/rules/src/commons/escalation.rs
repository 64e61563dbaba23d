//! What a human has said of a ticket, by closing it or by ruling on it, and what that leaves to the agents.

use super::ticket::{Status, Ticket, Turn};
use crate::fork::{Authority, Choice, Fork, Ruling};
use crate::identity::Identity;
use crate::ledger::prelude::*;

/// The options that an escalation has unless it brings its own, each as its label and its text.
type Offered = (&'static str, &'static str);
const ACCEPT: Offered = ("accept", "Go ahead as the ticket says.");
const DECLINE: Offered = ("decline", "Do not.");
const RECONSIDER: Offered = ("reconsider", "The evidence changes things. Take it up again.");
const STANDS: Offered = ("stands", "The decision stands.");

/// What the commons is shown of a ruling on a ticket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TicketRuling {
    pub fork: ForkId,
    pub id: RulingId,
    pub choices: Vec<String>,
    /// The text of each option that was picked.
    pub texts: Vec<String>,
    /// What the human typed, byte for byte.
    pub words: Option<String>,
    pub authority: Authority,
    pub by: String,
    pub at: Timestamp,
    pub seq: i64,
}

impl TicketRuling {
    pub fn of(fork: &Fork) -> Option<Self> {
        let Ruling { id, choices, words, authority, by, at, seq, .. } = fork.ruling.clone()?;
        let text_of = |label: &String| {
            fork.content().options.iter().find(|option| option.label == *label).map(|option| option.text.clone())
        };
        let texts = choices.iter().map(|label| text_of(label).unwrap_or_default()).collect();
        Some(Self { fork: fork.id.clone(), id, choices, texts, words, authority, by, at, seq })
    }

    /// An agent can give its own option one of the usual labels, so the text must be the same too.
    fn is(&self, (label, text): Offered) -> bool {
        self.choices == [label] && self.texts == [text]
    }

    /// The pick, and then the words.
    pub fn gist(&self) -> String {
        let picks = (!self.choices.is_empty()).then(|| self.choices.join(", "));
        Vec::from_iter(picks.into_iter().chain(self.words.clone())).join(": ")
    }
}

impl Ticket {
    /// The decision by which a human closed it, unless a human has opened it again or agreed to reconsider.
    pub fn closing_by_a_human(&self) -> Option<&Turn> {
        let last = self.decisions.iter().rfind(|turn| turn.human)?;
        let is_reconsidered = self.rulings.iter().any(|ruling| ruling.seq > last.seq && ruling.is(RECONSIDER));
        (last.status.is_some_and(Status::is_closed) && !is_reconsidered).then_some(last)
    }

    /// The ruling that is the human's last word on it. A decision of theirs that came later, or that stands, leaves none.
    pub fn ruling_in_force(&self) -> Option<&TicketRuling> {
        let decided = self.decisions.iter().rfind(|turn| turn.human).map_or(0, |turn| turn.seq);
        self.rulings.iter().rfind(|ruling| ruling.seq > decided && !ruling.is(STANDS))
    }

    pub fn usual_options(&self) -> Vec<Choice> {
        let is_decided = self.closing_by_a_human().is_some() || !self.rulings.is_empty();
        let offered = if is_decided { [RECONSIDER, STANDS] } else { [ACCEPT, DECLINE] };
        offered.map(|(label, text)| Choice::new(label, text)).into()
    }

    pub(super) fn check_an_agent_may_set(&self, status: Status) -> Result<(), Refusal> {
        let bound = match (self.closing_by_a_human(), self.ruling_in_force()) {
            (Some(Turn { by, .. }), _) => format!("{by} closed this ticket, so only a human can change that."),
            (_, Some(ruling)) if ruling.is(DECLINE) && status != Status::Wontfix => {
                format!("{} declined this, so you can only close it as `wontfix`.", ruling.by)
            }
            (_, Some(ruling)) if ruling.is(ACCEPT) && status == Status::Wontfix => {
                format!("{} accepted this, so you cannot close it as `wontfix`.", ruling.by)
            }
            _ => return Ok(()),
        };
        let next = "Bring anything new with `ticket.escalate` and its `evidence`.";
        Err(Code::HumanGestureRequired.because(format!("{bound} {next}")))
    }
}

/// Ends the question that a ticket was escalated to, now that `by` has closed the ticket.
pub fn end_its_fork(fork: Fork, by: &Identity) -> Result<Change, Refusal> {
    Code::Forbidden.unless(
        by.human || by.name == fork.asker,
        format!(
            "This ticket is with the human, so only they or {} can close it. Reply, and its card will show that.",
            fork.asker
        ),
    )?;
    Ok(crate::fork::closed_by_the_desk(fork.id, format!("{} closed its ticket.", by.name)))
}
