//! The bridge to Huginn minds. Each mind has one task, which first delivers what the mind is owed and then reads what
//! changed there. Doing the two in turn is what lets a reading be trusted: no delivery is ever in flight during one.

pub mod command;
mod deliver;
pub mod documents;
mod mirror;
mod pull;

use crate::clock::now;
use crate::config;
use crate::desk::Desk;
use anyhow::{Context, Result, ensure};
use forkdesk_huginn::{Mind, format};
use forkdesk_rules::text::clip;
use forkdesk_rules::{Timestamp, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wildmatch::WildMatch;

const POLL: Duration = Duration::from_millis(500);

pub struct Bridge {
    mind: Mind,
    campaigns: Vec<WildMatch>,
    /// `None` unless this server runs the bridges.
    contact: watch::Sender<Option<Contact>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    pub reach: Reach,
    /// The public name of the persona that the mind itself stores.
    pub persona: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    /// The desk has just started, and has yet to read the mind through.
    #[default]
    Unread,
    InStep,
    Lost {
        since: Timestamp,
        why: String,
    },
}

impl Bridge {
    pub fn all(configured: &[config::Mind]) -> Result<Vec<Self>> {
        let mut bridges: Vec<Self> = Vec::new();
        for config::Mind { instance, endpoint, campaigns, .. } in configured {
            ensure!(format::is_slug(instance), "the mind {instance:?} has no name that Huginn allows");
            ensure!(bridges.iter().all(|it| it.instance() != instance), "the mind {instance} is listed twice");
            bridges.push(Self {
                mind: Mind::new(instance, endpoint).with_context(|| format!("cannot use the mind {instance}"))?,
                campaigns: campaigns.iter().map(|pattern| WildMatch::new_case_insensitive(pattern)).collect(),
                contact: watch::Sender::new(None),
            });
        }
        Ok(bridges)
    }

    pub fn instance(&self) -> &str {
        self.mind.instance()
    }

    pub fn owns(&self, campaign: &str) -> bool {
        self.campaigns.iter().any(|pattern| pattern.matches(campaign))
    }

    fn update(&self, desk: &Desk, change: impl FnOnce(&mut Contact)) {
        self.contact.send_modify(|contact| change(contact.get_or_insert_default()));
        desk.live.beat();
    }

    fn note(&self, desk: &Desk, outcome: Result<()>) {
        let before = self.contact.borrow().clone().unwrap_or_default().reach;
        let since = if let Reach::Lost { since, .. } = before { since } else { now() };
        let reach = outcome.map_or_else(|error| Reach::Lost { since, why: error.to_string() }, |()| Reach::InStep);
        if reach == before {
            return;
        }
        match &reach {
            Reach::Lost { why, .. } => tracing::warn!(mind = self.instance(), ?why, "a mind is unreachable"),
            _ => tracing::info!(mind = self.instance(), "in step with a mind"),
        }
        self.update(desk, |contact| contact.reach = reach);
    }
}

/// How this server reaches each mind, by its name.
pub fn contacts(desk: &Desk) -> BTreeMap<String, Contact> {
    let contact = |bridge: &Bridge| Some((bridge.instance().to_owned(), bridge.contact.borrow().clone()?));
    desk.bridges.iter().filter_map(contact).collect()
}

/// Runs until it is dropped.
pub async fn run(desk: &Arc<Desk>) {
    /// Leaves it to the next server to say how the minds are reached.
    struct Leading<'a>(&'a Desk);

    impl Drop for Leading<'_> {
        fn drop(&mut self) {
            self.0.bridges.iter().for_each(|bridge| drop(bridge.contact.send_replace(None)));
        }
    }

    let lead = async || {
        let _leading = Leading(desk);
        let numbers = 0..desk.bridges.len();
        JoinSet::from_iter(numbers.map(|number| keep_in_step(Arc::clone(desk), number))).join_all().await
    };
    crate::cluster::on_one_server(desk, "bridges", lead).await;
}

async fn keep_in_step(desk: Arc<Desk>, number: usize) {
    let bridge = &desk.bridges[number];
    let (mut outbox, mut read_up_to, mut persona_seen) = (deliver::Outbox::default(), None, Value::Null);
    loop {
        let turn = async {
            outbox.deliver(&desk, &bridge.mind).await?;
            let whoami = bridge.mind.whoami().await?;
            ensure!(whoami.instance == bridge.instance(), "the mind at its endpoint is {:?}", whoami.instance);
            // A persona that cannot be read is no reason to miss a question.
            if whoami.persona != persona_seen
                && let Ok(persona) = bridge.mind.persona().await
            {
                let name = persona.map(|persona| clip(&persona.public_name, limits::NAME_CHARS));
                bridge.update(&desk, |contact| contact.persona = name);
                persona_seen = whoami.persona;
            }
            pull::changes(&desk, &bridge.mind, whoami.receipts, &mut read_up_to).await
        };
        bridge.note(&desk, turn.await);
        tokio::time::sleep(POLL).await;
    }
}
