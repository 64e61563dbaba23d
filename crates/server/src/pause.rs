//! Pausing one session, one agent or every agent, and the banner that says who is paused.

use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::pause::{PAUSE_LIST, PAUSE_SET, Pauses, SetPause};
use forkdesk_rules::pause::Pause;
use forkdesk_rules::text::clip;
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

/// A banner for each pause that the reader knows of.
pub fn pauses(view: &View) -> Result<Markup> {
    banners(view, &pause::known_to(view.db, &view.reader.read_scope())?)
}

pub fn banners(view: &View, pauses: &[Pause]) -> Result<Markup> {
    Ok(html! {
        @for pause in pauses {
            @let resume = json!({"agent": pause.agent, "session": pause.session, "paused": false});
            div.aside.caution.actions.paused id={ "paused-" (digest::hash(digest::canonical(pause))) } {
                p { (who(view, pause)?) " is paused." }
                @if view.reader.can(Capability::Manage) { (act(PAUSE_SET, &resume, "Resume")) }
            }
        }
    })
}

fn who(view: &View, Pause { agent, session }: &Pause) -> Result<Markup> {
    let Some(agent) = agent else { return Ok(html! { "Every agent" }) };
    let Some(id) = session else { return Ok(html! { (agent) }) };
    let Some(session) = lookup::session(view.db, agent, id, view.reader)? else {
        return Ok(html! { "Session " (said(id)) " of " (agent) });
    };
    Ok(html! {
        "The session "
        a href={ "/session/" (session.handle()) } { (said(&clip(session.subject().unwrap_or(id), 60))) }
        " in " (said(session.project().unwrap_or(agent)))
    })
}

pub fn pause_everyone(view: &View) -> Markup {
    html! {
        @if view.reader.can(Capability::Manage) {
            div.actions #pause-everyone {
                (act(PAUSE_SET, &json!({"paused": true}), "Pause every agent"))
                span.muted.small.wide {
                    "Claude Code ends its turn at its next step. Codex cannot be made to, so each of its calls is "
                    "refused. Other agents can no longer ask."
                }
            }
        }
    }
}
