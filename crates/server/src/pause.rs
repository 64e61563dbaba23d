//! Pausing one session, one agent or every agent, and the banner that says who is paused.

use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::pause::{PAUSE_LIST, PAUSE_SET, Pauses, SetPause};
use forkdesk_rules::pause::{EFFECT, Pause};
use forkdesk_rules::session::handle;
use forkdesk_store::{pause, session};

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

/// A banner for each pause that the reader knows of. A session that the desk lists says so on its own line instead.
pub fn pauses(view: &View) -> Result<Markup> {
    let mut banners = Vec::new();
    for pause in pause::known_to(view.db, &view.reader.read_scope())? {
        let handle = pause.agent.as_ref().zip(pause.session.as_ref()).map(|(agent, id)| handle(agent, id));
        if handle.map_or(Ok(None), |handle| session::get(view.db, &handle))?.is_none() {
            banners.push(banner(view, &pause));
        }
    }
    Ok(html! { @for banner in banners { (banner) } })
}

fn banner(view: &View, pause: &Pause) -> Markup {
    html! {
        div.aside.caution.actions.paused id={ "paused-" (digest::hash(digest::canonical(pause))) } {
            p {
                @if let Some(session) = &pause.session { "Session " (said(session)) " of " }
                (pause.agent.as_deref().unwrap_or("Every agent")) " is paused."
            }
            @if view.reader.can(Capability::Manage) { (resume(pause, "Resume")) }
        }
    }
}

pub fn resume(Pause { agent, session }: &Pause, label: &str) -> Markup {
    act(PAUSE_SET, &json!({"agent": agent, "session": session, "paused": false}), label)
}

fn is_in_force(view: &View, pause: &Pause) -> Result<bool> {
    Ok(view.memo(|| pause::all(view.db))?.contains(pause))
}

pub fn pause_or_resume(view: &View, agent: &str) -> Result<Markup> {
    let own = Pause { agent: Some(agent.into()), session: None };
    Ok(if is_in_force(view, &own)? {
        resume(&own, "Resume")
    } else {
        act(PAUSE_SET, &json!({"agent": agent, "paused": true}), "Pause")
    })
}

pub fn pause_everyone(view: &View) -> Result<Markup> {
    let everyone = Pause { agent: None, session: None };
    let is_paused = is_in_force(view, &everyone)?;
    Ok(html! {
        @if view.reader.can(Capability::Manage) {
            div.actions #pause-everyone {
                @if is_paused { (resume(&everyone, "Resume every agent")) }
                @else { (act(PAUSE_SET, &json!({"paused": true}), "Pause every agent")) }
                span.muted.small.wide {
                    @if is_paused { "Resuming starts nothing. Write to a session to wake it." }
                    @else { (EFFECT) }
                }
            }
        }
    })
}
