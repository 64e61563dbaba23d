//! Tells a session its guidelines and the latest rulings: when it starts, after a compaction, and when they change.

use super::Call;
use super::scratch::Mark;
use crate::prelude::*;
use forkdesk_api::precedent::{AskBrief, BRIEF};
use forkdesk_server::transport::mcp::GUIDANCE;

/// The file with the mark of the guidelines that the session was last told.
const TOLD: &str = "guidelines";

pub struct Briefing {
    /// `None` if the session knows all that it needs to.
    pub text: Option<String>,
    guidelines_mark: String,
}

pub async fn fetch(call: &Call) -> Result<Briefing> {
    let source = call.source();
    let resumed = source.session.filter(|_| call.event.text("source") == Some("resume"));
    let wanted = AskBrief { campaign: source.repository, for_a_session: true, resumed, ..AskBrief::default() };
    let brief = call.client().await?.call(BRIEF, &wanted).await?;
    let lead = if call.scratch.has(Mark::LacksItsBrief) {
        (brief.rulings + brief.omitted > 0).then_some("This is what the human has decided at the forkdesk desk.")
    } else {
        let has_changed = call.scratch.kept::<String>(TOLD).unwrap_or_default() != brief.guidelines_mark;
        has_changed.then_some("The human has changed the guidelines at the forkdesk desk. Only those below hold now.")
    };
    let needs_guidance = call.adapter.traits().drops_guidance && call.scratch.has(Mark::LacksItsBrief);
    let guidance = needs_guidance.then(|| GUIDANCE.trim_end().to_owned());
    let decided = lead.map(|lead| format!("{lead}\n{}", brief.text.trim_end()));
    let text = guidance.into_iter().chain(decided).reduce(|first, second| format!("{first}\n\n{second}"));
    Ok(Briefing { text, guidelines_mark: brief.guidelines_mark })
}

impl Briefing {
    /// Notes that the reply passes this on, and returns its text.
    pub fn tell(self, call: &Call) -> Option<String> {
        if call.scratch.unset(Mark::LacksItsBrief) || self.text.is_some() {
            call.scratch.keep(TOLD, &self.guidelines_mark);
        }
        self.text
    }
}
