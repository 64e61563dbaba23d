//! Pausing one session, one agent or every agent, and the banner that says who is paused.

use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::pause::{PAUSE_LIST, PAUSE_SET, Pauses, SetPause};
use forkdesk_rules::pause::Pause;
use forkdesk_store::pause;

pub fn feature() -> Feature {
    Feature { operations: vec![handle_write(PAUSE_SET, set), handle_read(PAUSE_LIST, list)], ..Feature::default() }
}

fn set(write: &mut Write, who: &Identity, SetPause { agent, session, paused }: SetPause) -> Result<Pauses> {
    let agent = if let Some(name) = agent { Some(lookup::agent_named(write.db, &name)?.name) } else { None };
    write.record(who, Pause { agent, session }.set(paused)?)?;
    Ok(Pauses { pauses: pause::all(write.db)? })
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Pauses> {
    Ok(Pauses { pauses: pause::known_to(db, &who.read_scope())? })
}

pub fn pauses(view: &View) -> Result<Markup> {
    Ok(html! {
        @for Pause { agent, session } in pause::known_to(view.db, &view.reader.read_scope())? {
            @let resume = json!({"agent": agent, "session": session, "paused": false});
            div.aside.caution.actions.paused id={ "paused-" (digest::hash(digest::canonical(&(&agent, &session)))) } {
                p {
                    @if let Some(session) = &session { "Session " (said(session)) " of " }
                    (agent.as_deref().unwrap_or("Every agent")) " is paused, and cannot ask."
                }
                @if view.reader.can(Capability::Manage) { (act(PAUSE_SET, &resume, "Resume")) }
            }
        }
    })
}
