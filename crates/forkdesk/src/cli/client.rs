//! `client`: the steps that the Python and TypeScript clients leave to this program, so that they are written once.
//!
//! A step reads one line of JSON, and prints one JSON value. A caller holds standard input open while a step waits for
//! a human, so the step ends when its caller does, however that comes about.

use crate::prelude::*;
use forkdesk_api::fork::{ById, FORK_GET};
use forkdesk_client::approval::{outcome, prove_and_redeem};
use forkdesk_client::gate::{Batch, Call, Offer, Terms, tell};
use forkdesk_client::proof::Unproved;
use forkdesk_rules::fork::Redeem;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::{Refusal, input};
use serde::de::DeserializeOwned;
use std::io::Read;

/// How long the forks of a caller that has gone may keep this process alive.
const LEAVING: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Subcommand)]
pub enum Step {
    /// Print the desk's URL and the token, as other commands find them
    Connection,
    /// Ask about a batch of tool calls, and redeem those that are proved to be allowed
    Approve,
    /// Wait for the end of a question whose asker cannot reply to a remark
    Outcome,
    /// Check an approval's receipt, and use its grant
    Redeem,
}

/// A length of time. Without one, there is no limit.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
struct Seconds(Option<f64>);

impl Seconds {
    fn duration(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.0?.max(0.0)).ok()
    }

    fn deadline(self) -> Option<Instant> {
        Instant::now().checked_add(self.duration()?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approving {
    calls: Vec<Call>,
    campaign: Option<String>,
    #[serde(default)]
    high_stakes: Vec<String>,
    #[serde(default)]
    all_or_none: bool,
    /// As the last `approve` printed them.
    #[serde(default)]
    offers: Vec<Offer>,
    #[serde(default)]
    timeout: Seconds,
    /// Whether the forks stay open once their caller has gone, for a resumed run to find.
    #[serde(default)]
    resumable: bool,
    patience: Seconds,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Waiting {
    id: ForkId,
    #[serde(default)]
    timeout: Seconds,
    patience: Seconds,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Redeeming {
    redeem: Redeem,
    sent_key: Option<String>,
    patience: Seconds,
}

impl Step {
    pub async fn run(self, target: &Target) -> ExitCode {
        let client = match Client::connected(target) {
            Ok(client) => client,
            Err(error) => return fail("not_connected", &error),
        };
        let taken = match self {
            Self::Connection => {
                reply(json!({"url": client.url, "token": client.token()}));
                Ok(())
            }
            Self::Approve => approve(&client).await,
            Self::Outcome => wait(&client).await,
            Self::Redeem => redeem(&client).await,
        };
        taken.map_or_else(|error| fail(&code_of(&error), &error), |()| ExitCode::SUCCESS)
    }
}

async fn approve(client: &Client) -> Result<()> {
    let Approving { calls, campaign, high_stakes, all_or_none, offers, timeout, resumable, patience } = read()?;
    let terms =
        Terms { campaign, high_stakes, all_or_none, deadline: timeout.deadline(), patience: patience.duration() };
    let mut batch = Batch::new(client, calls, terms, offers);
    let verdicts = unless_the_caller_goes(batch.approve()).await;
    if verdicts.is_err() && !resumable {
        let _ = tokio::time::timeout(LEAVING, batch.leave()).await;
    }
    reply(json!({"verdicts": verdicts?, "offers": batch.offers}));
    super::collect_printed(client, batch.told()).await;
    Ok(())
}

async fn wait(client: &Client) -> Result<()> {
    let Waiting { id, timeout, patience } = read()?;
    let deadline = timeout.deadline();
    let waiting = async {
        let fork = client.call_until(patience.deadline(), FORK_GET, &ById { id }).await?.fork;
        outcome(client, fork, deadline).await
    };
    let fork = unless_the_caller_goes(waiting).await??;
    reply(json!({"fork": fork, "message": tell::answered(&fork)}));
    super::collect_printed(client, vec![(&fork).into()]).await;
    Ok(())
}

async fn redeem(client: &Client) -> Result<()> {
    let Redeeming { redeem, sent_key, patience } = read()?;
    let fork = prove_and_redeem(client, &redeem, sent_key.as_deref(), patience.deadline()).await?;
    reply(json!({"fork": fork}));
    super::collect_printed(client, vec![(&fork).into()]).await;
    Ok(())
}

fn read<T: DeserializeOwned>() -> Result<T> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).context("cannot read standard input")?;
    Ok(input::read(input::parse_json(line.as_bytes())?)?)
}

async fn unless_the_caller_goes<T>(work: impl Future<Output = T>) -> Result<T> {
    let (here, gone) = tokio::sync::oneshot::channel::<()>();
    // The runtime would wait for a read of its own before it let the process end.
    std::thread::spawn(move || {
        let _ = std::io::stdin().read(&mut [0]);
        drop(here);
    });
    tokio::select! {
        biased;
        _ = gone => {}
        // A service manager stops a caller and its children together.
        () = crate::signal::terminated() => {}
        done = work => return Ok(done),
    }
    bail!("This step was stopped. Its caller must hold standard input open, and write no more to it")
}

fn reply(value: Value) {
    out(&print::escaped(&value.to_string()));
}

fn fail(code: &str, error: &anyhow::Error) -> ExitCode {
    reply(json!({"error": {"code": code, "message": format!("{error:#}")}}));
    ExitCode::FAILURE
}

/// A refusal's own code, or the name of another kind of failure.
fn code_of(error: &anyhow::Error) -> String {
    match (error.downcast_ref::<Failure>(), error.downcast_ref::<Refusal>()) {
        (Some(Failure::Unreachable(_) | Failure::Unanswered(_) | Failure::InDoubt { .. }), _) => "unreachable".into(),
        _ if error.is::<Unproved>() => "unproved".into(),
        (Some(Failure::Refused(refusal)), _) | (_, Some(refusal)) => digest::name(&refusal.code),
        (Some(Failure::Garbled(_)), _) => "garbled".into(),
        (None, None) => "failed".into(),
    }
}
