//! What a page is rendered from: a snapshot of the store, the reader, and what their browser asks for.

pub mod fragment;
pub mod markdown;
pub mod outline;
pub mod page;
pub mod parts;

use super::cluster;
use super::feature::State;
use super::lookup::{self, readable, rules_in_force};
use crate::core::prelude::*;
use forkdesk_rules::audit::assurance::Signatory;
use forkdesk_rules::fork::Kind;
use forkdesk_rules::key::Key;
use forkdesk_rules::standing::Standing;
use forkdesk_store::fork::{self, Filter, snooze};
use fragment::Room;
use std::any::Any;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use tokio::sync::Semaphore;

/// What the browser asks for, and what it has already.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wanted {
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// The stamps of the fragments on the page.
    pub have: HashSet<String>,
    /// The fork that the reader is typing in, which must stay even if it has ended.
    pub hold: Option<ForkId>,
    /// The ids of the fragments that the reader asked to load, the latest first.
    pub load: Vec<String>,
    /// The forks that have been in sight, each with its basis as the reader last read it.
    pub read: HashMap<ForkId, String>,
    /// The forks for which this browser keeps unsent text.
    pub kept: Vec<ForkId>,
    /// Those of them with a draft or a reason to decline, which must stay even if they have ended.
    pub unsaved: Vec<ForkId>,
    /// The number of the last ledger entry that this browser has seen.
    pub seen: Option<i64>,
    /// The browser's time zone.
    pub zone: Option<String>,
}

pub struct View<'a> {
    pub db: &'a dyn Db,
    pub desk: &'a Desk,
    pub reader: &'a Identity,
    /// The key that signed this browser in.
    pub own_key: Option<KeyId>,
    pub now: Timestamp,
    pub blocked: HashSet<ForkId>,
    pub snoozes: HashMap<ForkId, Option<Timestamp>>,
    /// The standing rules in force.
    pub rules: Vec<Standing>,
    /// The keys that the reader may know of.
    pub keys: Vec<Key>,
    pub wanted: Wanted,
    /// What the page's `prepare` made.
    pub prepared: Option<State>,
    pub room: Room,
    memos: RefCell<Vec<Rc<dyn Any>>>,
}

/// Views get fewer turns than the store has readers, so that agents' reads never queue behind pages.
static TURNS: Semaphore = Semaphore::const_new(2);

/// Runs `work` on a view. If its browser leaves while it waits for a turn, no work is done.
pub async fn with_view<T: Send + 'static>(
    call: Call,
    wanted: Wanted,
    prepared: Option<State>,
    work: impl FnOnce(&View) -> Result<T> + Send + 'static,
) -> Result<T, Stop> {
    let turn = TURNS.acquire().await;
    let desk = Arc::clone(&call.desk);
    let own_key = call.caller.clone().and_then(|found| found.key);
    call.read(move |db, who| {
        let _turn = turn;
        let now = now();
        work(&View {
            db,
            desk: &desk,
            reader: who,
            own_key,
            now,
            blocked: cluster::blocked(db, &desk)?,
            snoozes: snooze::of(db, &who.name)?,
            rules: rules_in_force(db, who, now)?,
            keys: lookup::keys(db, who)?,
            wanted,
            prepared,
            room: Room::default(),
            memos: RefCell::default(),
        })
    })
    .await
}

impl View<'_> {
    /// Loads something once for the whole view, and finds it again by its type.
    pub fn memo<T: 'static>(&self, load: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        if let Some(known) = self.memos.borrow().iter().find_map(|memo| Rc::clone(memo).downcast().ok()) {
            return Ok(known);
        }
        let loaded = Rc::new(load()?);
        self.memos.borrow_mut().push(Rc::<T>::clone(&loaded));
        Ok(loaded)
    }

    /// The outlines of the first open questions, to compare each card with.
    pub fn open_questions(&self) -> Result<Rc<Vec<Fork>>> {
        const MOST: usize = 300;
        self.memo(|| {
            let questions = self.readable(Filter { kind: Some(Kind::Question), ..Filter::default() });
            let open = fork::queue(self.db, &questions)?;
            open.iter().take(MOST).map(|queued| outline::fork(self, &queued.id)).collect()
        })
    }

    /// The agents that the reader knows of, and that can have forks.
    pub fn askers(&self) -> Result<Vec<Identity>> {
        Ok(lookup::agents(self.db, self.reader)?.into_iter().filter(Identity::may_have_forks).collect())
    }

    pub fn signatory(&self) -> Signatory<'_> {
        Signatory { human: self.reader, keys: &self.keys }
    }

    pub fn readable(&self, filter: Filter) -> Filter {
        readable(filter, self.reader)
    }

    /// A query parameter, unless it is blank.
    pub fn param(&self, name: &str) -> Option<String> {
        self.wanted.query.get(name).filter(|value| !value.trim().is_empty()).cloned()
    }

    /// A query parameter that is spelled as the API spells it.
    pub fn named<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_value(self.param(name)?.into()).ok()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.param(name)?.parse::<u32>().ok()?.try_into().ok()
    }
}
