//! A running desk: what every transport and job shares.

use super::cluster::Cluster;
use super::deadlines::Latest;
use super::feature::{Features, State};
use super::health::Health;
use super::live::Live;
use super::throttle::Throttle;
use crate::config::Config;
use crate::core::prelude::*;
use forkdesk_store::secret::{self, new_secret};
use forkdesk_store::upkeep::staging;
use forkdesk_store::{Error, Location, Store};
use std::path::{Path, PathBuf};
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
    pub cluster: Cluster,
    pub features: &'static Features,
    states: Vec<State>,
    pub config: Config,
    /// Where a browser on this machine finds the desk.
    pub local_origin: String,
    /// The public URL that a human set on the page.
    pub chosen_origin: watch::Sender<Option<String>>,
}

impl Desk {
    pub fn open(
        features: &'static Features,
        data: &Path,
        location: &Location,
        config: Config,
        local_origin: String,
    ) -> anyhow::Result<Arc<Self>> {
        let makers = features.list.iter().filter_map(|feature| feature.state);
        let states = makers.map(|make| make(&config, data)).collect::<anyhow::Result<_>>()?;
        let live = Arc::new(Live::new(matches!(location, Location::Postgres(_))));
        let listener = Arc::clone(&live);
        let store = Store::open(location, now(), move |heard| listener.hear(&heard))?;
        Ok(Arc::new(Self {
            chosen_origin: watch::Sender::new(store.public_origin.clone()),
            cluster: Cluster::default(),
            latest: Latest::new(store.latest_time),
            health: Health::default(),
            store,
            data: data.into(),
            server: new_secret(""),
            live,
            throttle: Throttle::new(&config.limits),
            features,
            states,
            config,
            local_origin,
        }))
    }

    /// Removes erased text from the store's files, and the copies that an interrupted backup or restore has left.
    pub async fn scrub(&self) -> Result<()> {
        let data = self.data.clone();
        let swept = tokio::task::spawn_blocking(move || staging::sweep(&data)).await;
        self.store.scrub().await?;
        swept.map_err(|error| Error::Failed(error.to_string()))?
    }

    /// What a feature keeps in memory.
    pub fn state<T: 'static>(&self) -> &T {
        self.states.iter().find_map(|state| state.downcast_ref()).expect("its feature makes this state")
    }

    /// A write of the desk's own, which no caller has asked for.
    pub async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Write) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let desk = Arc::clone(self);
        self.store.write(move |tx| work(&mut Write::new(tx, &desk))).await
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
    pub async fn claim_link(&self) -> Result<Option<String>> {
        let invite = self.store.write(|tx| secret::new_claim(tx.db)).await?;
        Ok(invite.map(|invite| format!("{}/join#{invite}", self.origin())))
    }
}
