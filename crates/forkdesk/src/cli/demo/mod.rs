//! `demo`: a desk in a temporary folder, and scripted agents that use it as real ones would.

use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::wait::{FORK_WAIT, Wait};
use forkdesk_api::fork::{FORK_RAISE, FORK_REMARK, FORK_WITHDRAW, Raised};
use forkdesk_api::precedent::{Method, PRECEDENT_SEARCH, Search};
use forkdesk_api::session::{INSTRUCTION_RECEIVE, Receive, SESSION_REPORT, SESSION_WAIT, Step, WaitForMail};
use forkdesk_client::answer::answer;
use forkdesk_rules::fork::{Fork, Raise, Say, Status, Withdraw};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity;
use forkdesk_rules::ledger::{Actor, part};
use forkdesk_rules::session::{Report, State};
use forkdesk_server::config::Config;
use forkdesk_server::core::desk::Desk;
use forkdesk_server::features::FEATURES;
use forkdesk_server::transport::http::server;
use forkdesk_store::secret::{self, Purpose, new_token};
use tokio::task::JoinSet;

/// What the script's attachments hold.
const FILES: [(&str, &[u8]); 3] = [
    ("cards.png", include_bytes!("cards.png")),
    ("table.png", include_bytes!("table.png")),
    ("timeout.diff", include_bytes!("timeout.diff")),
];

#[derive(Debug, clap::Args)]
pub struct Demo {
    /// The address to listen on. Port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0")]
    listen: String,
}

#[derive(Debug, Deserialize)]
struct Script {
    scenes: Vec<Scene>,
    sessions: Vec<Session>,
}

/// A session that has ended its turn, and takes another for each instruction.
#[derive(Debug, Deserialize)]
struct Session {
    agent: String,
    report: Report,
    /// Its last message after an instruction.
    reply: String,
}

/// One agent's forks, each raised once the one before it has ended.
#[derive(Debug, Deserialize)]
struct Scene {
    agent: String,
    /// Its answer to any remark.
    reply: String,
    forks: Vec<Raise>,
    repeat: Option<Repeat>,
}

/// Another agent's question, which puts the first of a scene in other words once that has been ruled on.
#[derive(Debug, Clone, Deserialize)]
struct Repeat {
    agent: String,
    fork: Raise,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        super::serve::start_logging(tracing_subscriber::filter::LevelFilter::WARN);
        let folder = tempfile::Builder::new().prefix("forkdesk-demo-").tempdir()?;
        let listeners = server::listen(&self.listen, &Config::default()).await?;
        let location = forkdesk_store::Location::Folder(folder.path().into());
        location.start_demo(now())?;
        let desk = Desk::open(&FEATURES, folder.path(), &location, Config::default(), listeners.local_origin.clone())?;
        let link = desk.claim_link().await?.unwrap_or_default();
        let Script { scenes, sessions } = toml::from_str(include_str!("script.toml"))?;
        let repeaters = scenes.iter().flat_map(|scene| &scene.repeat).map(|repeat| &repeat.agent);
        let agents = scenes
            .iter()
            .map(|scene| &scene.agent)
            .chain(repeaters)
            .chain(sessions.iter().map(|session| &session.agent));
        let mut clients = BTreeMap::new();
        for agent in BTreeSet::from_iter(agents) {
            let token = add_agent(&desk, agent.clone()).await?;
            clients.insert(agent.clone(), Client::new(&desk.origin(), Some(token))?);
        }
        let say_why = |error: &anyhow::Error| note(&format!("{error:#}"));
        for scene in scenes {
            let clients = clients.clone();
            tokio::spawn(async move { scene.play(&clients).await.inspect_err(say_why) });
        }
        for session in sessions {
            let client = clients[&session.agent].clone();
            tokio::spawn(async move { session.play(&client).await.inspect_err(say_why) });
        }
        out("This is a scratch desk, deleted when you press Ctrl-C. Open this link and answer the agents:");
        out(&format!("\n  {link}\n"));
        server::serve(desk, listeners).await
    }
}

/// Returns the token of an agent that no human approved, so that forks wait at the first look. Only a demo allows this.
async fn add_agent(desk: &Desk, name: String) -> Result<String> {
    let token = new_token();
    let added = desk.store.write(move |tx| {
        tx.append(Actor::Desk, now(), identity::add_agent(&name, None, None, None, None)?, None)?;
        secret::keep(tx.db, &digest::hash(&token), Purpose::Token, &name, None)?;
        Ok(token)
    });
    Ok(added.await?)
}

impl Scene {
    async fn play(&self, clients: &BTreeMap<String, Client>) -> Result<()> {
        let client = &clients[&self.agent];
        let mut repeating = JoinSet::new();
        for (number, mut raise) in self.forks.iter().cloned().enumerate() {
            for file in raise.attachments_mut() {
                file.data = FILES.iter().find(|(name, _)| *name == file.name).map(|(_, bytes)| digest::encode(bytes));
            }
            let Raised { fork, precedents, .. } = client.call_patiently(FORK_RAISE, &raise).await?;
            out(&format!("{} asks: {}", self.agent, raise.title));
            for hit in precedents {
                out(&format!("{} is handed an earlier ruling: {}", self.agent, hit.title));
            }
            let ended = hear_out(client, fork, &self.reply).await?;
            if ended.is_allowed() {
                break;
            }
            if let Some(repeat) = self.repeat.clone().filter(|_| number == 0 && ended.ruling.is_some()) {
                let (client, reply) = (clients[&repeat.agent].clone(), self.reply.clone());
                repeating.spawn(async move { repeat.play(&client, &ended.id, &reply).await });
            }
        }
        repeating.join_all().await.into_iter().collect()
    }
}

/// Waits for a fork to end, and gives `reply` to any remark meanwhile.
async fn hear_out(client: &Client, mut fork: Fork, reply: &str) -> Result<Fork> {
    while fork.status == Status::Open {
        fork = answer(client, &fork.id, None).await?.fork;
        if let Some(remark) = fork.unanswered_remark() {
            out(&format!("{} wakes to a remark:\n{}", fork.asker, print::remark(remark)));
            client
                .call_patiently(FORK_REMARK, &Say { id: fork.id.clone(), words: reply.into(), ..Say::default() })
                .await?;
        }
    }
    out(&format!("\n{} wakes: {}\n{}\n", fork.asker, fork.content().title, print::answer(&fork, fork.seq)));
    client.collect(vec![(&fork).into()]).await;
    Ok(fork)
}

impl Repeat {
    /// The two questions share hardly a word, so this waits until the desk has its model.
    async fn play(&self, client: &Client, original: &ForkId, reply: &str) -> Result<()> {
        let has_no_model = async || {
            let found = client.call_patiently(PRECEDENT_SEARCH, &Search::default()).await?;
            anyhow::Ok(found.status.method == Method::FullText)
        };
        if has_no_model().await? {
            out(&format!(
                "{} will ask that again in other words once the desk has its model: see Precedent.",
                self.agent
            ));
            while has_no_model().await? {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
        out(&format!("{} asks: {}", self.agent, self.fork.title));
        let Raised { mut fork, precedents, .. } = client.call_patiently(FORK_RAISE, &self.fork).await?;
        if let Some(hit) = precedents.into_iter().find(|hit| hit.in_force && hit.fork.as_ref() == Some(original)) {
            out(&format!(
                "{} is handed your ruling and follows it, so you are not asked:\n{}\n",
                self.agent,
                print::precedent(&hit)
            ));
            let withdraw = Withdraw::because(fork.id, "It is the same table, so I will do as was ruled.");
            fork = client.call_patiently(FORK_WITHDRAW, &Withdraw { settled_by: Some(hit.id), ..withdraw }).await?.fork;
            let wait = Wait { id: fork.id.clone(), timeout: None, after: Some(fork.seq) };
            while fork.reopened.is_none() {
                fork = client.call_patiently(FORK_WAIT, &wait).await?.fork;
            }
            out(&format!("{} hears that you want to be asked, and waits.", self.agent));
        }
        hear_out(client, fork, reply).await.map(drop)
    }
}

impl Session {
    async fn play(&self, client: &Client) -> Result<()> {
        const TURN: Duration = Duration::from_secs(3);
        let session = &self.report.session;
        let now_is = |state: State| Report { session: session.clone(), doing: Some(state.into()), ..Report::default() };
        let mut mail = client.call_patiently(SESSION_REPORT, &self.report).await?;
        loop {
            let Some(sealed) = mail.instructions.first() else {
                let wait = WaitForMail { session: session.clone(), watches: true, wakes: true, ..<_>::default() };
                mail = client.call_patiently(SESSION_WAIT, &WaitForMail { after: Some(mail.mark), ..wait }).await?;
                continue;
            };
            let entry = sealed.entries.last().context("the instruction has no entry")?.clone().open()?;
            let words = print::quoted(&entry.text_of(part::WORDS).unwrap_or_default());
            out(&format!("\n{} wakes to an instruction:\n{words}\n", self.agent));
            client
                .call_patiently(INSTRUCTION_RECEIVE, &Receive { id: sealed.id.clone(), step: Step::Delivered })
                .await?;
            client.call_patiently(SESSION_REPORT, &now_is(State::Working)).await?;
            tokio::time::sleep(TURN).await;
            let finished = Report { message: Some(self.reply.clone()), ..now_is(State::Idle) };
            mail = client.call_patiently(SESSION_REPORT, &finished).await?;
        }
    }
}
