//! What the page's script fetches.

use super::outline::{self, Outlines};
use super::parts::said;
use super::view::{View, Wanted};
use super::{Menu, PAGES, Page};
use crate::clock::now;
use crate::desk::Desk;
use crate::http::wire::{self, Refused};
use crate::meaning::Query;
use crate::notice::{is_quiet, still_wanted};
use crate::ops::access::Access;
use crate::ops::fork::readable;
use crate::ops::wait::in_time;
use crate::ops::{Call, Nothing};
use axum::extract::{Request, State};
use axum::{Extension, Json};
use forkdesk_rules::fork::{Fork, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::key::{Key, KeyKind};
use forkdesk_rules::ledger::Head;
use forkdesk_rules::notice::{HOLD_SECONDS, Message, Occasion, compose};
use forkdesk_rules::text::{Strictness, clip, reveal};
use forkdesk_rules::{Code, input};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{ledger, notice};
use maud::{Markup, html};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;

type Answer<T> = Result<Json<T>, Refused>;

async fn signed_in<T: DeserializeOwned>(desk: &Arc<Desk>, request: Request) -> Result<(Call, T), Refused> {
    let (call, input) = Call::begin(desk, "ui", Access::Human, wire::read(request).await?).await?;
    Ok((call, input::read(input)?))
}

/// What all the views of one server share.
pub struct Renderer {
    /// Fewer than the store has readers, so that agents' reads never queue behind pages.
    turns: Arc<Semaphore>,
    outlines: Outlines,
}

impl Default for Renderer {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(2)), outlines: Outlines::default() }
    }
}

impl Renderer {
    /// A request whose browser has gone leaves the line without having cost anything.
    async fn run<T: Send + 'static>(
        self: Arc<Self>,
        call: Call,
        wanted: Wanted,
        search: Option<Query>,
        work: impl FnOnce(&View<'_>) -> forkdesk_store::Result<T> + Send + 'static,
    ) -> Answer<T> {
        let turn = Arc::clone(&self.turns).acquire_owned().await;
        let desk = Arc::clone(&call.desk);
        let done = call.read(move |db, caller| {
            let _turn = turn;
            work(&View::new(db, &desk, caller, &self.outlines, wanted, search)?)
        });
        Ok(Json(done.await?))
    }
}

#[derive(Serialize)]
pub struct Rendered {
    html: String,
    /// Every open fork that she has not snoozed, whatever the filter.
    waiting: i64,
    /// The pages that have come into use, each with the count beside its link.
    menu: BTreeMap<&'static str, i64>,
    head: Head,
    /// What the ledger holds at the place that the browser remembers.
    seen: Option<String>,
    /// Her passkeys, of which the browser uses those made at its own origin.
    passkeys: Vec<Key>,
    /// Those of the forks that the browser keeps text for which have been erased.
    erased: Vec<ForkId>,
    pulse: i64,
}

pub async fn view(
    State(desk): State<Arc<Desk>>,
    Extension(renderer): Extension<Arc<Renderer>>,
    request: Request,
) -> Answer<Rendered> {
    let (call, wanted) = signed_in::<Wanted>(&desk, request).await?;
    let page = PAGES.iter().find(|page| {
        page.path.strip_suffix("{id}").map_or(page.path == wanted.path, |start| wanted.path.starts_with(start))
    });
    let page = page.ok_or_else(|| Code::NotFound.because("There is no such page."))?;
    let asked = wanted.query.get("q").filter(|asked| page.path == "/precedent" && !asked.trim().is_empty());
    let search = match asked {
        Some(asked) => Some(desk.meaning.prepare(&clip(asked, 2000)).await),
        None => None,
    };
    // Taken before the snapshot, so that a change in between causes another look.
    let pulse = *desk.live.pulse().borrow();
    let rendered = renderer.run(call, wanted, search, move |view| {
        let (db, caller) = (view.db, view.caller);
        let waiting =
            Filter { status: Some(Status::Open), awake_for: Some(caller.identity.name.clone()), ..Filter::default() };
        let is_hers = |key: &&Key| key.human == caller.identity.name && key.is_live(KeyKind::Passkey);
        Ok(Rendered {
            html: render(page, view)?.into_string(),
            waiting: fork::count(db, &view.readable(waiting))?,
            menu: menu(view)?,
            head: ledger::head(db)?,
            seen: view.wanted.seen.map(|seq| ledger::hash_at(db, seq)).transpose()?.flatten(),
            passkeys: view.keys.iter().filter(is_hers).cloned().collect(),
            erased: erased(view)?,
            pulse,
        })
    });
    rendered.await
}

fn erased(view: &View<'_>) -> forkdesk_store::Result<Vec<ForkId>> {
    const MOST: usize = 200;
    let mut erased = Vec::new();
    for id in view.wanted.kept.iter().take(MOST) {
        let fork = outline::find_fork(view, id)?.and_then(|outline| outline.subject.seen_by(view.reader()));
        if fork.is_some_and(|fork| !crate::ops::draft::can_be_kept(&fork)) {
            erased.push(id.clone());
        }
    }
    Ok(erased)
}

fn menu(view: &View<'_>) -> forkdesk_store::Result<BTreeMap<&'static str, i64>> {
    let mut counts = BTreeMap::new();
    for page in PAGES {
        if let Menu::OnceUsed(count) = page.menu {
            counts.extend(count(view)?.map(|count| (page.path, count)));
        }
    }
    Ok(counts)
}

fn render(page: &Page, view: &View<'_>) -> forkdesk_store::Result<Markup> {
    let me = view.reader();
    let body = match (page.render)(view) {
        Err(forkdesk_store::Error::Refused(refusal)) => html! { h1 { (page.name) } p.lead { (refusal) } },
        other => other?,
    };
    Ok(html! {
        @if !me.can(Capability::Rule) || me.campaigns.is_some() {
            p.label.byline #standing {
                @if !me.can(Capability::Rule) { span.blocked { "Read-only: you cannot rule" } }
                @if let Some(campaigns) = &me.campaigns { span { "Your campaigns: " (said(&Vec::from_iter(campaigns.iter().cloned()).join(", "))) } }
            }
        }
        (body)
    })
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pulse {
    pulse: i64,
}

/// A long poll that returns when the pulse has passed the one given, which another server may have given.
pub async fn pulse(State(desk): State<Arc<Desk>>, request: Request) -> Answer<Pulse> {
    const LONGEST: Duration = Duration::from_secs(20);
    let (_, seen) = signed_in::<Pulse>(&desk, request).await?;
    let mut pulse = desk.live.pulse();
    let moved = async { drop(pulse.wait_for(|pulse| *pulse > seen.pulse).await) };
    in_time(&desk, tokio::time::Instant::now() + LONGEST, moved).await;
    Ok(Json(Pulse { pulse: *pulse.borrow() }))
}

/// She has just touched the page, so her phone can wait.
pub async fn touch(State(desk): State<Arc<Desk>>, request: Request) -> Answer<Nothing> {
    let (call, nothing) = signed_in(&desk, request).await?;
    desk.live.touch(&call.read(|_, caller| Ok(caller.identity.name.clone())).await?);
    Ok(Json(nothing))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alert {
    /// The ledger entry up to which this browser has been told.
    told: i64,
    #[serde(skip_deserializing)]
    message: Option<Message>,
}

/// The browser's own notice. Quiet hours hold it by leaving `told` where it was.
pub async fn alert(State(desk): State<Arc<Desk>>, request: Request) -> Answer<Alert> {
    const AT_ONCE: usize = 200;
    let (call, held) = signed_in::<Alert>(&desk, request).await?;
    let alert = call.read(move |db, caller| {
        let human = &caller.identity;
        if is_quiet(&notice::settings(db, &human.name)?, now()) {
            return Ok(held);
        }
        let raised = fork::list(
            db,
            &readable(Filter { status: Some(Status::Open), ..Filter::default() }, human),
            held.told,
            AT_ONCE,
        )?;
        // A fork whose asker is considering a precedent is told of later, and so are those behind it.
        let on_hold = notice::held(db, now().plus(HOLD_SECONDS))?;
        let first_held = raised.iter().find(|id| on_hold.contains(id));
        let told = first_held.map_or_else(
            || ledger::head(db).map(|head| head.seq),
            |id| fork::known(db, id).map(|fork| fork.raised_seq - 1),
        )?;
        let ready = raised.iter().take_while(|id| Some(*id) != first_held).map(|id| (Occasion::Raised, id.clone()));
        Ok(Alert { told, message: compose(&still_wanted(db, &human.name, ready)?) })
    });
    Ok(Json(alert.await?))
}

/// The open questions, one line each, to choose from when marking a duplicate.
pub async fn questions(
    State(desk): State<Arc<Desk>>,
    Extension(renderer): Extension<Arc<Renderer>>,
    request: Request,
) -> Answer<Value> {
    let (call, Nothing {}) = signed_in(&desk, request).await?;
    let line = |fork: &Fork| {
        let line = clip(&format!("{}: {}", fork.asker, fork.content().title), 100);
        json!({"id": fork.id, "line": reveal(&line, Strictness::Prose)})
    };
    let list = move |view: &View<'_>| Ok(json!({"questions": Vec::from_iter(view.open_questions()?.iter().map(line))}));
    renderer.run(call, Wanted::default(), None, list).await
}
