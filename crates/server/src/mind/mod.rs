//! The bridge to Huginn minds. Each mind has one task, which first delivers what the mind is owed and then reads what
//! changed there. Doing the two in turn is what lets a reading be trusted: no delivery is ever in flight during one.

mod answers;
mod deliver;
pub mod documents;
mod mirror;
mod pull;
pub(crate) mod view;

use crate::config;
use crate::core::cluster;
use crate::core::prelude::*;
use answers::SocketDown;
use anyhow::{Context, Result, ensure};
use forkdesk_huginn::door::Door;
use forkdesk_huginn::{Mind, format};
use forkdesk_rules::text::clip;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wildmatch::WildMatch;

pub(crate) fn feature() -> Feature {
    Feature {
        jobs: vec![Job::lasting("bridge the minds", |desk| Box::pin(run(desk)))],
        state: Some(|config, _| Ok(Box::new(Bridge::all(&config.minds)?))),
        ..Feature::default()
    }
}

/// The subject under which servers tell each other how they reach the minds.
const CONTACTS: &str = "minds";
const POLL: Duration = Duration::from_millis(500);

pub struct Bridge {
    mind: Mind,
    door: Option<Door>,
    campaigns: Vec<WildMatch>,
    /// This is `None` unless this server runs the bridges.
    contact: watch::Sender<Option<Contact>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Contact {
    reach: Reach,
    /// The public name of the persona that the mind itself stores.
    persona: Option<String>,
    /// Why the mind refused to disown each of these decisions.
    #[serde(default)]
    refused_disownings: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
enum Reach {
    /// The desk has just started, and has yet to read the mind through.
    #[default]
    Unread,
    InStep,
    Lost {
        since: Timestamp,
        why: String,
        is_only_its_socket: bool,
    },
}

impl Bridge {
    pub fn all(configured: &[config::Mind]) -> Result<Vec<Self>> {
        let mut bridges: Vec<Self> = Vec::new();
        for config::Mind { instance, endpoint, socket, campaigns, .. } in configured {
            ensure!(format::is_slug(instance), "Huginn does not allow {instance:?} as the name of a mind");
            ensure!(bridges.iter().all(|other| other.instance() != instance), "the mind {instance} is listed twice");
            bridges.push(Self {
                mind: Mind::new(instance, endpoint).with_context(|| format!("cannot use the mind {instance}"))?,
                door: socket.clone().map(|socket| Door { instance: instance.clone(), socket }),
                campaigns: campaigns.iter().map(|pattern| WildMatch::new_case_insensitive(pattern)).collect(),
                contact: watch::Sender::new(None),
            });
        }
        Ok(bridges)
    }

    pub fn instance(&self) -> &str {
        self.mind.instance()
    }

    fn update(&self, desk: &Desk, change: impl FnOnce(&mut Contact)) {
        self.contact.send_modify(|contact| change(contact.get_or_insert_default()));
        desk.cluster.publish(CONTACTS, &own_contacts(desk));
        desk.live.beat();
    }

    fn note(&self, desk: &Desk, outcome: Result<()>) {
        let before = self.contact.borrow().clone().unwrap_or_default().reach;
        let since = if let Reach::Lost { since, .. } = before { since } else { now() };
        let lost = |error: anyhow::Error| Reach::Lost {
            since,
            why: error.to_string(),
            is_only_its_socket: error.is::<SocketDown>(),
        };
        let reach = outcome.map_or_else(lost, |()| Reach::InStep);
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

impl Desk {
    pub fn bridges(&self) -> &[Bridge] {
        self.state::<Vec<Bridge>>()
    }

    /// The bridge to the first mind that lists this campaign.
    pub fn bridge_for(&self, campaign: &str) -> Option<&Bridge> {
        self.bridges().iter().find(|bridge| bridge.campaigns.iter().any(|pattern| pattern.matches(campaign)))
    }
}

/// How each mind is reached, by whichever server runs the bridges.
fn contacts(db: &dyn Db, desk: &Desk) -> forkdesk_store::Result<BTreeMap<String, Contact>> {
    let elsewhere = forkdesk_store::cluster::told::<BTreeMap<String, Contact>>(db, CONTACTS, &desk.server, now())?;
    Ok(elsewhere.into_iter().flatten().chain(own_contacts(desk)).collect())
}

fn own_contacts(desk: &Desk) -> BTreeMap<String, Contact> {
    let contact = |bridge: &Bridge| Some((bridge.instance().to_owned(), bridge.contact.borrow().clone()?));
    desk.bridges().iter().filter_map(contact).collect()
}

/// Runs until it is dropped.
async fn run(desk: &Arc<Desk>) -> forkdesk_store::Result<()> {
    if desk.bridges().is_empty() {
        return std::future::pending().await;
    }
    /// Leaves it to the next server to say how the minds are reached.
    struct Leading<'a>(&'a Desk);

    impl Drop for Leading<'_> {
        fn drop(&mut self) {
            for bridge in self.0.bridges() {
                bridge.contact.send_replace(None);
            }
            self.0.cluster.publish(CONTACTS, &own_contacts(self.0));
        }
    }

    let lead = async || {
        let _leading = Leading(desk);
        let numbers = 0..desk.bridges().len();
        JoinSet::from_iter(numbers.map(|number| keep_in_step(Arc::clone(desk), number))).join_all().await
    };
    cluster::on_one_server(desk, "bridges", lead).await;
    Ok(())
}

async fn keep_in_step(desk: Arc<Desk>, number: usize) {
    let bridge = &desk.bridges()[number];
    let mut disowned = BTreeSet::new();
    let mut read_up_to = None;
    let mut answers_read_up_to = None;
    let mut persona_seen = Value::Null;
    loop {
        let turn = async {
            let delivered = match deliver::all_owed(&desk, bridge, &mut disowned).await {
                Err(error) if !error.is::<SocketDown>() => return Err(error),
                delivered => delivered,
            };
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
            pull::changes(&desk, &bridge.mind, whoami.receipts, &mut read_up_to).await?;
            if let Some(door) = bridge.door.as_ref().filter(|_| answers_read_up_to != read_up_to) {
                answers::pull(&desk, &bridge.mind, door).await?;
                answers_read_up_to = read_up_to;
            }
            delivered
        };
        bridge.note(&desk, turn.await);
        tokio::time::sleep(POLL).await;
    }
}
