//! Tickets. A proposal ticket stays open for a day, so that those who disagree have time to say so.

pub use super::escalation::{TicketRuling, end_its_fork};
pub use crate::ledger::stored::ticket::{Kind, Stance, Status};

use crate::identity::{Identity, Tenure};
use crate::ledger::prelude::*;
use crate::limits::{TICKET_BYTES, TICKET_TURNS};
use crate::precedent::{Origin, Precedent};
use crate::time::{DAY, day_of};

const WINDOW_SECONDS: i64 = DAY;
const NOTE: &str =
    "This was settled in a ticket of the commons. It is no ruling, and any ruling on the matter comes first.";

impl Status {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Resolved | Self::Wontfix)
    }
}

/// A reply, or a change of status with its reason.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    pub by: String,
    /// True if a human signed it.
    pub human: bool,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stance: Option<Stance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// True if a human closed a proposal ticket before its window had ended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub early: bool,
    pub at: Timestamp,
    pub seq: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub id: TicketId,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub status: Status,
    /// How it stands, in words.
    pub outcome: String,
    pub title: String,
    pub body: String,
    pub by: String,
    pub human: bool,
    pub opened_at: Timestamp,
    /// For a proposal ticket: until when only a human can close it.
    pub window_ends_at: Option<Timestamp>,
    pub replies: Vec<Turn>,
    pub decisions: Vec<Turn>,
    /// The latest question to the human that it was escalated to.
    pub fork: Option<ForkId>,
    /// All of those questions, oldest first.
    #[serde(skip)]
    pub forks: Vec<ForkId>,
    /// The rulings in force on them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rulings: Vec<TicketRuling>,
    #[serde(skip)]
    pub opened_seq: i64,
}

pub fn is_id(text: &str) -> bool {
    let id = text.trim().to_lowercase();
    id.strip_prefix("t-")
        .is_some_and(|rest| rest.len() == 12 && rest.chars().all(|letter| letter.is_ascii_alphanumeric()))
}

impl Ticket {
    /// `None` if there are no entries.
    pub fn fold<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Self>, BadEntry> {
        let mut entries = entries.into_iter();
        let Some(first) = entries.next() else { return Ok(None) };
        let Event::TicketOpened { ticket: id, kind, .. } = &first.body.event else {
            return Err(first.bad("is about a ticket that was never opened"));
        };
        let Turn { by, human, text: body, at, seq, .. } = turn(first, part::WORDS);
        let mut ticket = Self {
            id: id.clone(),
            kind: *kind,
            status: Status::Open,
            outcome: String::new(),
            title: first.text_of(part::TITLE).unwrap_or_default(),
            body,
            by,
            human,
            opened_at: at,
            window_ends_at: (*kind == Kind::Proposal).then(|| at.plus(WINDOW_SECONDS)),
            replies: Vec::new(),
            decisions: Vec::new(),
            fork: None,
            forks: Vec::new(),
            rulings: Vec::new(),
            opened_seq: seq,
        };
        entries.try_for_each(|entry| ticket.apply(entry))?;
        ticket.outcome = ticket.describe();
        Ok(Some(ticket))
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), BadEntry> {
        match &entry.body.event {
            Event::TicketReplied { stance, .. } => {
                self.replies.push(Turn { stance: *stance, ..turn(entry, part::WORDS) })
            }
            Event::TicketEscalated { fork, .. } => {
                self.fork = Some(fork.clone());
                self.forks.push(fork.clone());
            }
            // The ruling is read from its fork, so that its words are stored once.
            Event::TicketRuled { .. } => {}
            Event::TicketDecided { status, .. } => {
                let early = self.is_early(*status, entry.at());
                let decision = Turn { status: Some(*status), early, ..turn(entry, part::REASON) };
                if decision.early && !decision.human {
                    return Err(entry.bad(format!("closes {} inside its window", self.id)));
                }
                self.status = *status;
                self.decisions.push(decision);
            }
            _ => return Err(entry.bad(format!("cannot follow the earlier entries of {}", self.id))),
        }
        Ok(())
    }

    fn is_early(&self, status: Status, now: Timestamp) -> bool {
        status.is_closed() && self.window_ends_at.is_some_and(|end| now < end)
    }

    /// Silence is not agreement, so nothing here is ever called unanimous.
    fn describe(&self) -> String {
        let status = digest::name(&self.status);
        if self.kind != Kind::Proposal || !self.status.is_closed() {
            return status;
        }
        let dissent = self.replies.iter().filter(|reply| reply.stance == Some(Stance::Dissent));
        let dissenters = Vec::from_iter(BTreeSet::from_iter(dissent.map(|reply| reply.by.as_str())));
        let closed_early = self.decisions.last().filter(|last| last.early);
        let early = closed_early.map(|last| format!(", closed early by {}", last.by)).unwrap_or_default();
        match dissenters[..] {
            [] => format!("{status} without recorded dissent{early}"),
            _ => format!("{status} with dissent from {}{early}", dissenters.join(", ")),
        }
    }

    /// The decision that closed it, if it is closed.
    pub fn closing(&self) -> Option<&Turn> {
        self.decisions.last().filter(|_| self.status.is_closed())
    }

    /// `replaced_by` is the recorded ruling with which a human superseded it. A ruling on the ticket does the same.
    pub fn precedent(&self, replaced_by: Option<RulingId>) -> Precedent {
        let replaced_by = replaced_by.or_else(|| Some(self.ruling_in_force()?.id.clone()));
        let closing = self.closing();
        let at = closing.map_or(self.opened_at, |closing| closing.at);
        let escalated = self.fork.as_ref().map(|fork| format!("{NOTE} It was escalated: read the fork {fork}."));
        Precedent {
            id: RulingId(self.id.0.clone()),
            title: self.title.clone(),
            origin: Origin::Agents,
            by: closing.map_or(&self.by, |closing| &closing.by).clone(),
            at,
            date: day_of(at),
            in_force: closing.is_some() && replaced_by.is_none(),
            superseded_by: replaced_by,
            status: Some(self.outcome.clone()),
            outcome: closing.map(|closing| format!("{}: {}", self.outcome, closing.text)),
            text: Some(self.body.clone()),
            note: escalated.unwrap_or(NOTE.into()),
            ..Precedent::default()
        }
    }

    fn check_room(&self, is_exempt: bool, turns: &[Turn]) -> Result<(), Refusal> {
        let bytes: usize = turns.iter().map(|turn| turn.text.len()).sum();
        Code::LimitReached.unless(
            is_exempt || (turns.len() < TICKET_TURNS && bytes < TICKET_BYTES),
            format!(
                "A ticket takes {TICKET_TURNS} replies or decisions, of {TICKET_BYTES} bytes in all. Open another."
            ),
        )
    }

    /// A returning agent's first dissent always fits, so that nobody can shut it out by filling the ticket.
    pub fn check_takes_a_reply(&self, by: &Identity, stance: Option<Stance>) -> Result<(), Refusal> {
        let has_said_so = self.replies.iter().any(|reply| reply.by == by.name && reply.stance == stance);
        let is_first_dissent = stance == Some(Stance::Dissent) && !has_said_so;
        self.check_room(by.human || (is_first_dissent && by.tenure != Tenure::Ephemeral), &self.replies)
    }

    /// As it would stand with only these decisions.
    pub fn decided_only_by(mut self, decisions: Vec<Turn>) -> Self {
        self.status = decisions.last().and_then(|last| last.status).unwrap_or(Status::Open);
        self.decisions = decisions;
        Self { outcome: self.describe(), ..self }
    }
}

fn turn(entry: &Entry, part: &str) -> Turn {
    Turn {
        by: entry.body.actor.name().into(),
        human: matches!(entry.body.actor, Actor::Human(_)),
        text: entry.text_of(part).unwrap_or_default(),
        at: entry.at(),
        seq: entry.body.seq,
        ..Turn::default()
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub title: String,
    /// Markdown.
    pub body: String,
    /// For a counterclaim: the ticket that it disputes, where it is recorded as your dissent.
    pub against: Option<TicketId>,
    /// Any text of yours, so that a retry opens no second ticket.
    pub key: Option<String>,
}

pub fn open(Open { kind, title, body, against, key }: Open, id: TicketId) -> Result<Change, Refusal> {
    input::short("title", &title, limits::TITLE_CHARS)?;
    input::long("body", &body, limits::PIECE_BYTES)?;
    if against.is_some() && kind != Kind::Counterclaim {
        return Err(invalid("against", "goes only with a counterclaim"));
    }
    Ok(Change::from(Event::TicketOpened { ticket: id, kind, key }).with(part::TITLE, title).with(part::WORDS, body))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub id: TicketId,
    /// Markdown.
    pub body: String,
    /// Only `dissent` is recorded as dissent, whatever the body says.
    pub stance: Option<Stance>,
    /// Any text of yours, so that a retry is not said twice.
    pub key: Option<String>,
}

pub fn reply(Reply { id, body, stance, key }: Reply) -> Result<Change, Refusal> {
    input::words("body", &body)?;
    Ok(Change::from(Event::TicketReplied { ticket: id, stance, key }).with(part::WORDS, body))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    pub id: TicketId,
    pub status: Status,
    /// Why. Everyone sees this.
    pub reason: String,
}

/// `None` for a retry.
pub fn decide(ticket: &Ticket, decide: Decide, by: &Actor, now: Timestamp) -> Result<Option<Change>, Refusal> {
    let Decide { status, reason, .. } = decide;
    input::words("reason", &reason)?;
    let says_the_same = |last: &Turn| last.status == Some(status) && last.by == by.name() && last.text == reason;
    if ticket.decisions.last().is_some_and(says_the_same) {
        return Ok(None);
    }
    let is_human = matches!(by, Actor::Human(_));
    if !is_human {
        ticket.check_an_agent_may_set(status)?;
    }
    if !is_human && ticket.is_early(status, now) {
        let why = "A proposal stays open for 24 hours, so that others can dissent. `needs-evidence` is possible now.";
        Code::WindowOpen.until(ticket.window_ends_at.unwrap_or(now), now, why)?;
    }
    ticket.check_room(is_human, &ticket.decisions)?;
    Ok(Some(Change::from(Event::TicketDecided { ticket: ticket.id.clone(), status }).with(part::REASON, reason)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Topic;
    use crate::tests::*;
    use serde_json::json;

    fn opened(kind: &str) -> Desk {
        let mut desk = Desk::open();
        let change = open(parse(json!({"type": kind, "title": "Tabs?", "body": ""})), TicketId("t-1".into()));
        desk.append(builder().actor(), change.unwrap());
        desk
    }

    fn read(desk: &Desk) -> Result<Ticket, BadEntry> {
        Ticket::fold(desk.about(Topic::Ticket, "t-1")).map(Option::unwrap)
    }

    fn decided(desk: &Desk, status: &str, by: &Actor) -> Result<Option<Change>, Refusal> {
        decide(&read(desk).unwrap(), parse(json!({"id": "t-1", "status": status, "reason": "Why not."})), by, desk.now)
    }

    #[test]
    fn only_a_human_closes_a_proposal_ticket_inside_its_window() {
        let end = START.plus(DAY);
        for (kind, status, by, now, expected) in [
            ("proposal", "resolved", builder(), START, Err(DAY)),
            ("proposal", "wontfix", builder(), just_before(end), Err(1)),
            ("proposal", "needs-evidence", builder(), START, Ok("needs-evidence")),
            ("proposal", "resolved", builder(), end, Ok("resolved without recorded dissent")),
            ("proposal", "wontfix", manager(), START, Ok("wontfix without recorded dissent, closed early by manager")),
            ("defect", "resolved", builder(), START, Ok("resolved")),
        ] {
            let mut desk = opened(kind);
            desk.now = now;
            match decided(&desk, status, &by.actor()) {
                Ok(change) => {
                    desk.append(by.actor(), change.unwrap());
                    assert_eq!(Ok(read(&desk).unwrap().outcome.as_str()), expected);
                    assert_eq!(decided(&desk, status, &by.actor()), Ok(None));
                }
                Err(refusal) => {
                    assert_eq!((refusal.code, refusal.retry_after), (Code::WindowOpen, expected.err()));
                    desk.append(by.actor(), decided(&desk, status, &manager().actor()).unwrap().unwrap());
                    assert_eq!(read(&desk).unwrap_err().problem, "closes t-1 inside its window");
                }
            }
        }
    }

    #[test]
    fn what_a_human_closed_stays_closed_to_agents_until_a_human_opens_it() {
        let mut desk = opened("defect");
        let overwrite = decided(&desk, "resolved", &builder().actor()).unwrap().unwrap();
        desk.append(manager().actor(), decided(&desk, "wontfix", &manager().actor()).unwrap().unwrap());
        // A released version let this in, so it still folds.
        desk.append(Actor::Agent("other".into()), overwrite);
        for status in ["open", "resolved", "wontfix", "needs-evidence"] {
            assert_eq!(code(decided(&desk, status, &builder().actor())), "human_gesture_required");
        }
        desk.append(manager().actor(), decided(&desk, "needs-evidence", &manager().actor()).unwrap().unwrap());
        assert_eq!(code(decided(&desk, "resolved", &builder().actor())), "ok");
    }

    #[test]
    fn the_outcome_names_each_dissenter_once() {
        let mut desk = opened("proposal");
        for (name, stance) in [("b", Some("dissent")), ("a", Some("dissent")), ("b", Some("dissent")), ("c", None)] {
            let change = reply(parse(json!({"id": "t-1", "body": "I dissent.", "stance": stance})));
            desk.append(Actor::Agent(name.into()), change.unwrap());
        }
        desk.now = START.plus(DAY);
        desk.append(builder().actor(), decided(&desk, "resolved", &builder().actor()).unwrap().unwrap());
        assert_eq!(read(&desk).unwrap().outcome, "resolved with dissent from a, b");
    }

    #[test]
    fn a_full_ticket_still_takes_a_human_and_each_returning_agents_first_dissent() {
        let dissent = Some(Stance::Dissent);
        let replies = vec![Turn { by: "builder".into(), stance: dissent, ..Turn::default() }; TICKET_TURNS];
        let ticket = Ticket { replies, ..read(&opened("proposal")).unwrap() };
        for (by, stance, expected) in [
            (manager(), None, "ok"),
            (agent("other", &[]), dissent, "ok"),
            (agent("other", &[]), Some(Stance::Support), "limit_reached"),
            (builder(), dissent, "limit_reached"),
            (Identity { tenure: Tenure::Ephemeral, ..agent("visitor", &[]) }, dissent, "limit_reached"),
        ] {
            assert_eq!(code(ticket.check_takes_a_reply(&by, stance)), expected, "{}", by.name);
        }
    }
}
