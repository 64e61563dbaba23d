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
use forkdesk_rules::Timestamp;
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
    let (mut outbox, mut read_up_to) = (deliver::Outbox::default(), None);
    loop {
        let turn = async {
            outbox.deliver(&desk, &bridge.mind).await?;
            pull::changes(&desk, &bridge.mind, &mut read_up_to).await
        };
        bridge.note(&desk, turn.await);
        tokio::time::sleep(POLL).await;
    }
}
