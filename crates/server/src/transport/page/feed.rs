//! What the page's script fetches.

use crate::core::Endpoint;
use crate::core::live::in_time;
use crate::core::prelude::*;
use crate::core::view::{Wanted, outline, with_view};
use crate::features::FEATURES;
use crate::fork::draft::can_be_kept;
use forkdesk_rules::fork::Status;
use forkdesk_rules::key::{Key, KeyKind};
use forkdesk_rules::ledger::Head;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Error, ledger, notice};
use std::sync::LazyLock;

pub static ENDPOINTS: LazyLock<[Endpoint; 2]> =
    LazyLock::new(|| [Endpoint::new("view", view), Endpoint::new("pulse", pulse)]);

#[derive(Serialize)]
struct Rendered {
    html: String,
    /// The count of open forks that the reader has not snoozed, whatever the filter.
    waiting: i64,
    /// The open forks that are held, which a tab that loses the focus has still to announce.
    held: Vec<ForkId>,
    /// The pages that have come into use, each with the count beside its link.
    menu: BTreeMap<&'static str, i64>,
    head: Head,
    /// The hash of the ledger entry that the browser remembers.
    seen: Option<String>,
    /// The reader's passkeys, of which the browser uses those made at its own origin.
    passkeys: Vec<Key>,
    /// The erased forks for which the browser still keeps text.
    erased: Vec<ForkId>,
    pulse: i64,
}

async fn view(call: Call, wanted: Wanted) -> Result<Rendered, Stop> {
    let page = FEATURES.pages().find(|page| page.is_at(&wanted.path));
    let page = page.ok_or_else(|| Code::NotFound.because("There is no such page."))?;
    let prepared = match page.prepare {
        Some(prepare) => prepare(&call.desk, &wanted).await,
        None => None,
    };
    // The pulse is read before the snapshot, so that a change in between causes another fetch.
    let pulse = *call.desk.live.pulse().borrow();
    with_view(call, wanted, prepared, move |view| {
        let reader = &view.reader.name;
        let waiting =
            Filter { status: Some(Status::Open), awake_for: Some(reader.clone()), not_held: true, ..Filter::default() };
        let is_own_passkey = |key: &&Key| key.human == *reader && key.is_live(KeyKind::Passkey);
        Ok(Rendered {
            html: render(page, view)?.into_string(),
            waiting: fork::count(view.db, &view.readable(waiting))?,
            held: held(view)?,
            menu: menu(view)?,
            head: ledger::head(view.db)?,
            seen: view.wanted.seen.map_or(Ok(None), |seq| ledger::hash_at(view.db, seq))?,
            passkeys: view.keys.iter().filter(is_own_passkey).cloned().collect(),
            erased: erased(view)?,
            pulse,
        })
    })
    .await
}

fn held(view: &View) -> Result<Vec<ForkId>> {
    let mut held = Vec::new();
    for id in notice::hidden(view.db)? {
        let fork = outline::fork(view, &id)?.seen_by(view.reader);
        held.extend(fork.filter(|fork| fork.status == Status::Open).map(|fork| fork.id));
    }
    Ok(held)
}

fn erased(view: &View) -> Result<Vec<ForkId>> {
    const MOST: usize = 200;
    let mut erased = Vec::new();
    for id in view.wanted.kept.iter().take(MOST) {
        let fork = outline::find_fork(view, id)?.and_then(|outline| outline.subject.seen_by(view.reader));
        if fork.is_some_and(|fork| !can_be_kept(&fork)) {
            erased.push(id.clone());
        }
    }
    Ok(erased)
}

fn menu(view: &View) -> Result<BTreeMap<&'static str, i64>> {
    let mut counts = BTreeMap::new();
    for page in FEATURES.pages().filter(|page| page.access.check(view.reader, true).is_ok()) {
        if let Menu::OnceUsed(count) = page.menu {
            counts.extend(count(view)?.map(|count| (page.path, count)));
        }
    }
    Ok(counts)
}

fn render(page: &Page, view: &View) -> Result<Markup> {
    let me = view.reader;
    let body = match page.access.check(me, true).map_err(Into::into).and_then(|()| (page.render)(view)) {
        Err(Error::Refused(refusal)) => html! { h1 { (page.name) } p.lead { (in_plain_words(&refusal)) } },
        other => other?,
    };
    Ok(html! {
        @if !me.can(Capability::Rule) || me.campaigns.is_some() {
            p.label.byline #standing {
                @if !me.can(Capability::Rule) { span.blocked { "Read-only: you cannot rule" } }
                @if view.own_key.is_none() { a href="/sign-in" { "Your request to join is waiting" } }
                @if let Some(campaigns) = &me.campaigns {
                    span { "Your campaigns: " (said(&Vec::from_iter(campaigns.iter().cloned()).join(", "))) }
                }
            }
        }
        (body)
    })
}

/// Says why a page cannot be shown. The refusal's own message is for programs.
fn in_plain_words(refusal: &Refusal) -> &'static str {
    match refusal.code {
        Code::Forbidden => "You do not have permission to see this page.",
        _ => "There is nothing here by that name. Check the link.",
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pulse {
    pulse: i64,
}

/// A long poll that returns when the pulse has passed the one given, which another server may have given.
async fn pulse(call: Call, seen: Pulse) -> Result<Pulse, Stop> {
    const LONGEST: Duration = Duration::from_secs(20);
    let mut pulse = call.desk.live.pulse();
    let moved = async { drop(pulse.wait_for(|pulse| *pulse > seen.pulse).await) };
    in_time(&call.desk, tokio::time::Instant::now() + LONGEST, moved).await;
    Ok(Pulse { pulse: *pulse.borrow() })
}
