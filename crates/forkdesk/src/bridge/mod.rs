//! The bridge to Huginn minds. Each mind has one task, which first delivers what the mind is owed and then reads what
//! changed there. Doing the two in turn is what lets a reading be trusted: no delivery is ever in flight during one.

pub mod command;
mod deliver;
pub mod documents;
mod mirror;
mod pull;

use crate::config;
use crate::desk::{Desk, now};
use anyhow::{Context, Result, ensure};
use forkdesk_huginn::{Mind, format};
use forkdesk_rules::text::clip;
use forkdesk_rules::{Timestamp, limits};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wildmatch::WildMatch;

const POLL: Duration = Duration::from_millis(500);

pub struct Bridge {
    mind: Mind,
    campaigns: Vec<WildMatch>,
    reach: watch::Sender<Reach>,
    /// The public name of the persona that the mind itself stores.
    persona: watch::Sender<Option<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reach {
    /// The desk has just started, and has yet to read the mind through.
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
                reach: watch::Sender::new(Reach::Unread),
                persona: watch::Sender::new(None),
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

    pub fn persona(&self) -> Option<String> {
        self.persona.borrow().clone()
    }

    pub fn reach(&self) -> Reach {
        self.reach.borrow().clone()
    }

    fn note(&self, desk: &Desk, outcome: Result<()>) {
        let before = self.reach();
        let since = if let Reach::Lost { since, .. } = before { since } else { now() };
        let reach = outcome.map_or_else(|error| Reach::Lost { since, why: error.to_string() }, |()| Reach::InStep);
        if reach == before {
            return;
        }
        match &reach {
            Reach::Lost { why, .. } => tracing::warn!(mind = self.instance(), ?why, "a mind is unreachable"),
            _ => tracing::info!(mind = self.instance(), "in step with a mind"),
        }
        self.reach.send_replace(reach);
        desk.live.beat();
    }
}

/// Runs until it is dropped.
pub async fn run(desk: &Arc<Desk>) {
    let tasks: JoinSet<()> = (0..desk.bridges.len()).map(|number| keep_in_step(Arc::clone(desk), number)).collect();
    tasks.join_all().await;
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
                bridge.persona.send_replace(persona.map(|persona| clip(&persona.public_name, limits::NAME_CHARS)));
                persona_seen = whoami.persona;
                desk.live.beat();
            }
            pull::changes(&desk, &bridge.mind, whoami.receipts, &mut read_up_to).await
        };
        bridge.note(&desk, turn.await);
        tokio::time::sleep(POLL).await;
    }
}
