//! What a resident can reach during a run: its model, with every token metered, and the desk's operations.

use super::dialect::{Answer, Prompt};
use super::provider;
use super::settings::Settings;
use crate::commons::menu::Operations;
use crate::config::Resident;
use crate::core::Request;
use crate::core::access::{self, Credential};
use crate::core::prelude::*;
use crate::identity::agent::seated;
use anyhow::{Result, bail, ensure};
use forkdesk_api::clock::{day, pace};
use forkdesk_api::resident::Provider;
use forkdesk_rules::commons::Watched;
use forkdesk_rules::commons::run::Step;
use forkdesk_rules::resident::meter::Meter;
use forkdesk_store::resident;
use regex::Regex;
use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use strum::VariantArray;

const TRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The desk's own tokens, which someone may have pasted into the commons.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"fdk_[A-Za-z0-9_-]{43}").unwrap_or_else(|_| unreachable!()));

pub struct Session {
    pub desk: Arc<Desk>,
    pub run: String,
    pub resident: Resident,
    settings: Settings,
    /// The API keys of every provider, which are kept out of prompts and answers.
    api_keys: Vec<String>,
    /// By how much the last prompt's bytes overstated its cost. A prompt that continues it is overstated as much.
    overcount: AtomicI64,
}

impl Session {
    pub fn new(desk: Arc<Desk>, run: String, resident: Resident) -> Result<Self> {
        let settings = super::settings_of(&desk.config, &resident)?;
        let providers = Provider::VARIANTS.iter().filter_map(|provider| Settings::load(&desk.config, *provider).ok());
        // A local server takes any short word for an API key, and that word is no secret.
        let api_keys = providers.map(|settings| settings.api_key).filter(|api_key| api_key.len() >= 12).collect();
        Ok(Self { desk, run, resident, settings, api_keys, overcount: AtomicI64::new(0) })
    }

    pub fn scrubbed(&self, text: &str) -> String {
        let text = TOKEN.replace_all(text, "[secret]").into_owned();
        self.api_keys.iter().fold(text, |text, api_key| text.replace(api_key, "[secret]"))
    }

    /// The answer always has text or calls, though it may be cut short.
    pub async fn ask(&self, prompt: &Prompt) -> Result<Answer> {
        let prompt =
            Prompt { system: self.scrubbed(&prompt.system), opening: self.scrubbed(&prompt.opening), ..prompt.clone() };
        let bytes = prompt.bytes(self.resident.provider);
        let overcount = if prompt.rounds.is_empty() { 0 } else { self.overcount.load(Ordering::Relaxed) };
        let mut tries = 0;
        let answer = loop {
            tries += 1;
            let day = day(now());
            let reserved = self.reserve(day.clone(), self.settings.most_cost(bytes), overcount).await?;
            let outcome = provider::ask(self.resident.provider, &self.settings, &prompt).await;
            let cost = match &outcome {
                Ok(answer) => answer.tokens.unwrap_or(reserved),
                Err(failure) => reserved * i64::from(failure.may_be_billed),
            };
            let run = self.run.clone();
            let provider = self.resident.provider.name();
            self.desk.store.write(move |tx| resident::spend(tx.db, &run, &provider, &day, cost - reserved)).await?;
            match outcome {
                Ok(answer) => break answer,
                Err(failure) => match failure.retry_in.filter(|wait| tries < TRIES && *wait <= LONGEST_WAIT) {
                    Some(wait) => tokio::time::sleep(wait.max(pace(Duration::from_secs(2)) * tries)).await,
                    None => bail!(failure.why),
                },
            }
        };
        self.overcount.store(answer.tokens.map_or(0, |tokens| (bytes as i64 - tokens).max(0)), Ordering::Relaxed);
        let why = answer.cut.unwrap_or("was empty");
        ensure!(!answer.text.trim().is_empty() || !answer.calls.is_empty(), "The model's reply {why}.");
        Ok(Answer { text: self.scrubbed(answer.text.trim()), ..answer })
    }

    pub async fn ask_for_a_whole_answer(&self, prompt: &Prompt) -> Result<Answer> {
        let answer = self.ask(prompt).await?;
        let Some(why) = answer.cut else { return Ok(answer) };
        bail!("The model's reply {why}, so it was not used.")
    }

    /// Calls an operation as the resident, and leaves that out of the run's steps.
    pub async fn call(&self, operation: &str, input: Value) -> Result<Value, Refusal> {
        let request = Request {
            credential: Some(Credential::Resident(self.resident.name.clone())),
            address: Ipv4Addr::LOCALHOST.into(),
            body: serde_json::from_str(&self.scrubbed(&input.to_string())).unwrap_or_default(),
            is_counted: false,
            collects_manually: false,
        };
        self.desk.features.find(operation)?.perform(&self.desk, request).await.map(|output| output.parse())
    }

    /// Notes that the run's last words are in this entry.
    pub async fn note_answer(&self, entry: &Value) -> Result<()> {
        let (run, entry) = (self.run.clone(), entry.as_i64().unwrap_or_default());
        Ok(self.desk.store.write(move |tx| resident::note_answer(tx.db, &run, entry)).await?)
    }

    /// Returns how many tokens it has set aside. A pause or a revocation stops a run here.
    async fn reserve(&self, day: String, tokens: i64, overcount: i64) -> Result<i64> {
        let run = self.run.clone();
        let resident = self.resident.clone();
        let Settings { daily_cap: cap, reasoning_tokens: reasoning, .. } = self.settings;
        let reserving = self.desk.store.write(move |tx| {
            let provider = resident.provider.name();
            access::check_not_paused(tx.db, &seated(tx.db, &resident)?, None)?;
            let of_the_day = Meter { spent: resident::spent(tx.db, &provider, &day)?, cap };
            of_the_day.check_room(tokens + reasoning, "the provider's day", "DAILY_TOKEN_CAP")?;
            let of_the_run = Meter { spent: resident::spent_in_run(tx.db, &run)?, cap: resident.tokens_per_run.into() };
            of_the_run.check_room(tokens - overcount, "the run", "tokens_per_run")?;
            resident::spend(tx.db, &run, &provider, &day, tokens + reasoning).map(|()| tokens + reasoning)
        });
        Ok(reserving.await?)
    }
}

impl Operations for Session {
    async fn perform(&self, operation: &str, input: Value) -> Result<Value, Refusal> {
        let outcome = self.call(operation, input).await;
        let about = outcome.as_ref().ok().and_then(|output| {
            let page = output["page"]["name"].as_str().map(|name| Watched::Page(name.into()));
            page.or(output["ticket"]["id"].as_str().map(|id| Watched::Ticket(TicketId(id.into()))))
        });
        let step =
            Step { operation: operation.into(), about, refused: outcome.as_ref().err().map(|refusal| refusal.code) };
        let run = self.run.clone();
        let noting = self.desk.store.write(move |tx| {
            tx.redraw_pages();
            let earlier = resident::get(tx.db, &run)?.map(|run| run.steps).unwrap_or_default();
            resident::note_steps(tx.db, &run, &[earlier, vec![step]].concat())
        });
        if let Err(error) = noting.await {
            tracing::error!(%error, "a run's step was not stored");
        }
        outcome
    }
}
