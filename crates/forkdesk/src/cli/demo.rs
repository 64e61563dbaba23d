//! `demo`: a desk in a temporary folder, and scripted agents that use it as real ones would.

use crate::print::{self, out};
use anyhow::Result;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{FORK_RAISE, FORK_REMARK, Raised};
use forkdesk_client::Client;
use forkdesk_client::answer::answer;
use forkdesk_rules::fork::{Raise, Say, Status};
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::{digest, identity};
use forkdesk_server::config::Config;
use forkdesk_server::core::desk::Desk;
use forkdesk_server::transport::http::server;
use forkdesk_store::secret::{self, Purpose, new_token};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, clap::Args)]
pub struct Demo {
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0")]
    listen: String,
}

#[derive(Debug, Deserialize)]
struct Script {
    scenes: Vec<Scene>,
}

/// One agent's forks, each raised once the one before it has ended.
#[derive(Debug, Deserialize)]
struct Scene {
    agent: String,
    /// Its answer to any remark.
    reply: String,
    forks: Vec<Raise>,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        super::serve::start_logging();
        let folder = tempfile::Builder::new().prefix("forkdesk-demo-").tempdir()?;
        let listeners = server::listen(&self.listen, &Config::default()).await?;
        let place = forkdesk_store::Location::Folder(folder.path().into());
        place.start_demo(now())?;
        let desk = Desk::open(
            &forkdesk_server::features::FEATURES,
            folder.path(),
            &place,
            Config::default(),
            listeners.local_origin.clone(),
        )?;
        let link = desk.claim_link().await?.unwrap_or_default();
        let mut clients = BTreeMap::new();
        for scene in toml::from_str::<Script>(include_str!("demo.toml"))?.scenes {
            if !clients.contains_key(&scene.agent) {
                clients
                    .insert(scene.agent.clone(), Client::new(&desk.origin(), Some(seat(&desk, &scene.agent).await?))?);
            }
            let client = clients[&scene.agent].clone();
            tokio::spawn(
                async move { scene.play(&client).await.inspect_err(|error| print::note(&format!("{error:#}"))) },
            );
        }
        out(&format!(
            "This is a scratch desk, deleted when you press Ctrl-C. Open this link and answer the agents:\n\n  {link}\n"
        ));
        server::serve(desk, listeners).await
    }
}

/// Adds an agent with no human's leave, so that forks are waiting at the first look. Only a demo's desk allows that.
async fn seat(desk: &Desk, name: &str) -> Result<String> {
    let (name, token) = (name.to_owned(), new_token());
    let seated = desk.store.write(move |tx| {
        tx.append(Actor::Desk, now(), identity::add_agent(&name, None, (None, None), None)?, None)?;
        secret::keep(tx.db, &digest::hash(&token), Purpose::Token, &name, None)?;
        Ok(token)
    });
    Ok(seated.await?)
}

impl Scene {
    async fn play(&self, client: &Client) -> Result<()> {
        for raise in &self.forks {
            let Raised { mut fork, precedents, .. } = client.call_patiently(FORK_RAISE, raise).await?;
            let title = fork.content().title.clone();
            out(&format!("{} asks: {title}", self.agent));
            for hit in precedents {
                out(&format!("{} is handed an earlier ruling: {}", self.agent, hit.title));
            }
            while fork.status == Status::Open {
                fork = answer(client, &fork.id, None).await?.fork;
                if let Some(remark) = fork.unanswered_remark() {
                    out(&format!("{} wakes to a remark:\n{}", self.agent, print::quoted(&remark.words)));
                    let reply = Say { id: fork.id.clone(), words: self.reply.clone(), key: None };
                    client.call_patiently(FORK_REMARK, &reply).await?;
                }
            }
            out(&format!("\n{} wakes: {title}\n{}\n", self.agent, print::answer(&fork, fork.seq)));
            client.collect(vec![(&fork).into()]).await;
        }
        Ok(())
    }
}
