//! What a page is rendered from.

use super::fragment::Room;
use super::outline::{self, Outlines};
use crate::bridge::Contact;
use crate::clock::now;
use crate::cluster;
use crate::desk::Desk;
use crate::meaning::Query;
use crate::ops::access::Caller;
use crate::ops::fork::readable;
use forkdesk_rules::Timestamp;
use forkdesk_rules::assurance::Signatory;
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::{Identity, fold};
use forkdesk_rules::key::Key;
use forkdesk_rules::persona::Persona;
use forkdesk_rules::standing::Standing;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Db, Result, key, persona, snooze, standing};
use serde::Deserialize;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

/// What the browser asks for, and what it has already.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wanted {
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// The stamps of the fragments on the page.
    pub have: HashSet<String>,
    /// The fork that she is typing in, which must stay even if it has ended.
    pub hold: Option<ForkId>,
    /// The ids of the fragments that the reader asked to load, the latest first.
    pub load: Vec<String>,
    /// The forks that have been in sight, each with its basis as the reader last read it.
    pub read: HashMap<ForkId, String>,
    /// The forks for which this browser keeps unsent text.
    pub kept: Vec<ForkId>,
    /// Those of them with a draft or a reason to decline, which must stay even if they have ended.
    pub unsaved: Vec<ForkId>,
    /// The place in the ledger that this browser remembers.
    pub seen: Option<i64>,
    /// The browser's time zone.
    pub zone: Option<String>,
}

pub struct View<'a> {
    pub db: &'a dyn Db,
    pub desk: &'a Desk,
    pub caller: &'a Caller,
    pub now: Timestamp,
    pub blocked: HashSet<ForkId>,
    pub minds: BTreeMap<String, Contact>,
    pub snoozes: HashMap<ForkId, Option<Timestamp>>,
    /// The standing rules in force.
    pub rules: Vec<Standing>,
    pub keys: Vec<Key>,
    pub wanted: Wanted,
    /// What she is searching precedent for. It is embedded before the snapshot is taken.
    pub search: Option<Query>,
    pub outlines: &'a Outlines,
    pub room: Room,
    open_questions: OnceCell<Vec<Fork>>,
    personas: OnceCell<HashMap<String, Persona>>,
}

impl<'a> View<'a> {
    pub fn new(
        db: &'a dyn Db,
        desk: &'a Desk,
        caller: &'a Caller,
        outlines: &'a Outlines,
        wanted: Wanted,
        search: Option<Query>,
    ) -> Result<Self> {
        let (now, snoozes) = (now(), snooze::of(db, &caller.identity.name)?);
        Ok(Self {
            db,
            desk,
            caller,
            now,
            blocked: cluster::blocked(db, desk)?,
            minds: cluster::minds(db, desk)?,
            snoozes,
            rules: crate::ops::standing::readable(standing::in_force(db, now)?, &caller.identity),
            keys: key::all(db)?,
            wanted,
            search,
            outlines,
            room: Room::default(),
            open_questions: OnceCell::new(),
            personas: OnceCell::new(),
        })
    }

    /// The outlines of the first of them, to compare each card with.
    pub fn open_questions(&self) -> Result<&[Fork]> {
        const MOST: usize = 300;
        if let Some(loaded) = self.open_questions.get() {
            return Ok(loaded);
        }
        let open = fork::queue(self.db, &self.readable(Filter { kind: Some(Kind::Question), ..Filter::default() }))?;
        let loaded = open.iter().take(MOST).map(|queued| outline::fork(self, &queued.id)).collect::<Result<_>>()?;
        Ok(self.open_questions.get_or_init(|| loaded))
    }

    /// By their folded names.
    pub fn personas(&self) -> Result<&HashMap<String, Persona>> {
        if let Some(loaded) = self.personas.get() {
            return Ok(loaded);
        }
        let load = |name: String| Ok((fold(&name), persona::get(self.db, &name, self.now)?));
        let loaded = persona::names(self.db)?.into_iter().map(load).collect::<Result<_>>()?;
        Ok(self.personas.get_or_init(|| loaded))
    }

    pub fn signatory(&self) -> Signatory<'_> {
        Signatory { human: self.reader(), keys: &self.keys }
    }

    pub fn readable(&self, filter: Filter) -> Filter {
        readable(filter, self.reader())
    }

    pub fn reader(&self) -> &Identity {
        &self.caller.identity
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
