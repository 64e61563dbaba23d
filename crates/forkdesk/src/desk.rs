//! A running desk: what every door and job shares.

use crate::bridge::Bridge;
use crate::clock::{self, now};
use crate::config::Config;
use crate::deadlines::Latest;
use crate::health::Health;
use crate::live::Live;
use crate::meaning::Meaning;
use crate::throttle::Throttle;
use crate::web::cast::Cast;
use forkdesk_rules::policy::Policy;
use forkdesk_rules::time::Moment;
use forkdesk_rules::{Timestamp, digest};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Error, Place, Store, key, random, staging};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::watch;

pub struct Desk {
    pub store: Store,
    pub data: PathBuf,
    /// Tells this process from the others that serve the desk.
    pub server: String,
    pub live: Arc<Live>,
    pub latest: Latest,
    pub health: Health,
    pub throttle: Throttle,
    pub cast: Cast,
    pub bridges: Vec<Bridge>,
    pub meaning: Meaning,
    pub config: Config,
    pub policy: Policy,
    /// Where a browser on this machine finds the desk.
    pub local_origin: String,
    /// The public URL that a human set on the page.
    pub chosen_origin: watch::Sender<Option<String>>,
}

/// A new bearer secret. The prefix lets secret scanners, and people, tell what it is.
pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}{}", digest::encode(random::<32>()))
}

pub fn new_token() -> String {
    new_secret("fdk_")
}

impl Desk {
    pub fn open(data: &Path, place: &Place, config: Config, local_origin: String) -> anyhow::Result<Arc<Self>> {
        let (cast, bridges) = (Cast::new(&config.presenters, &config.minds)?, Bridge::all(&config.minds)?);
        let policy = crate::policy::load(config.policy.as_deref())?;
        let live = Arc::new(Live::new(matches!(place, Place::Postgres(_))));
        let listener = Arc::clone(&live);
        let store = Store::open(place, now(), move |heard| listener.hear(&heard))?;
        Ok(Arc::new(Self {
            chosen_origin: watch::Sender::new(store.public_origin.clone()),
            meaning: Meaning::open(data),
            latest: Latest::new(store.latest_time),
            health: Health::default(),
            store,
            data: data.into(),
            server: new_secret(""),
            live,
            throttle: Throttle::new(&config.limits),
            cast,
            bridges,
            config,
            policy,
            local_origin,
        }))
    }

    /// Removes erased text from the store's files, and the copies that an interrupted backup or restore has left.
    pub async fn scrub(&self) -> forkdesk_store::Result<()> {
        let data = self.data.clone();
        let swept = tokio::task::spawn_blocking(move || staging::sweep(&data)).await;
        self.store.scrub().await?;
        swept.map_err(|error| Error::Failed(error.to_string()))?
    }

    /// In the zone where the desk's days begin.
    pub fn moment(&self, now: Timestamp) -> Moment {
        clock::moment(now, clock::zone(self.policy.zone.as_deref()))
    }

    /// The bridge to the first mind that lists this campaign.
    pub fn bridge_for(&self, campaign: &str) -> Option<&Bridge> {
        self.bridges.iter().find(|bridge| bridge.owns(campaign))
    }

    /// Where links to this desk point.
    pub fn origin(&self) -> String {
        self.public_origin().unwrap_or_else(|| self.local_origin.clone())
    }

    /// Where a tunnel, a proxy or TLS makes the desk reachable from elsewhere.
    pub fn public_origin(&self) -> Option<String> {
        self.config.public_origin().map(String::from).or_else(|| self.chosen_origin.borrow().clone())
    }

    /// A link that claims the desk, if nobody has. Links from earlier starts work too, until one is used.
    pub async fn claim_link(&self) -> forkdesk_store::Result<Option<String>> {
        let origin = self.origin();
        self.store
            .write(move |tx| {
                if key::root(tx.db)?.is_some() {
                    return Ok(None);
                }
                // She signs the invite, so her claim cannot be moved to the end of another history.
                let invite = new_secret(&key::last_recovery(tx.db)?.unwrap_or_default());
                secret::keep(tx.db, &digest::hash(&invite), Purpose::Claim, "", None)?;
                Ok(Some(format!("{origin}/join#{invite}")))
            })
            .await
    }
}
