//! The pause switch. A paused agent can read, wait, and wind down what it began. It can write nothing else.

use crate::ledger::prelude::*;

/// What a pause does in each harness, for whoever is about to make one.
/// What a pause does, whichever agents it holds.
pub const EFFECT: &str = "Claude Code and OpenCode end their turns at their next step. The other harnesses have their \
    calls refused, and any other agent can no longer ask. A running command finishes first.";

/// Everyone, one agent, or one session of an agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pause {
    pub agent: Option<String>,
    pub session: Option<String>,
}

impl Pause {
    pub fn set(self, paused: bool) -> Result<Change, Refusal> {
        if let Some(session) = &self.session {
            input::short("session", session, limits::LINE_CHARS)?;
            // PostgreSQL indexes no more than 2,700 bytes.
            input::long("session", session, 2000)?;
            if self.agent.is_none() {
                return Err(invalid("session", "needs the `agent` whose session it is"));
            }
        }
        Ok(Event::PauseSet { agent: self.agent, session: self.session, paused }.into())
    }
}

/// The pauses that hold for a caller. A session is only a claim, so a pause of the agent holds whatever it names.
pub fn holding<'a>(pauses: &'a [Pause], agent: &str, session: Option<&str>) -> impl Iterator<Item = &'a Pause> {
    pauses.iter().filter(move |pause| {
        pause.agent.as_deref().is_none_or(|paused| paused == agent)
            && pause.session.as_deref().is_none_or(|paused| Some(paused) == session)
    })
}

pub fn check(pauses: &[Pause], agent: &str, session: Option<&str>) -> Result<(), Refusal> {
    Code::Paused.unless(
        holding(pauses, agent, session).next().is_none(),
        "The human has paused you at the desk. Stop here, and do not work around it.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_holds_for_a_session_an_agent_or_everyone() {
        let callers = [("builder", Some("s1")), ("builder", Some("s2")), ("builder", None), ("other", Some("s1"))];
        for (agent, session, expected) in [
            (Some("builder"), Some("s1"), [true, false, false, false]),
            (Some("builder"), None, [true, true, true, false]),
            (None, None, [true, true, true, true]),
        ] {
            let pauses = [Pause { agent: agent.map(String::from), session: session.map(String::from) }];
            assert_eq!(callers.map(|(agent, session)| check(&pauses, agent, session).is_err()), expected, "{pauses:?}");
        }
        assert!(Pause { agent: None, session: Some("s1".into()) }.set(true).is_err());
    }
}
