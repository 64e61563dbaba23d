//! A resident's two ways out during a run: its model, through the meter, and the desk, as itself.

use super::provider::{self, Answer, Prompt};
use super::settings::Settings;
use crate::commons::menu::Operations;
use crate::config::Resident;
use crate::core::Request;
use crate::core::access::{self, Credential};
use crate::core::prelude::*;
use anyhow::{Result, bail, ensure};
use forkdesk_api::clock::{day, pace};
use forkdesk_api::resident::Provider;
use forkdesk_rules::resident::meter::{self, Meter};
use forkdesk_store::resident;
use regex::Regex;
use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::time::Duration;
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
    /// Every provider's.
    keys: Vec<String>,
}

impl Session {
    pub fn new(desk: Arc<Desk>, run: String, resident: Resident) -> Result<Self> {
        let settings = super::settings_of(&desk.config, &resident)?;
        let keys = Provider::VARIANTS
            .iter()
            .copied()
            .filter_map(|provider| Some(Settings::load(&desk.config, provider).ok()?.api_key));
        // A local server takes any word for a key, and that word is no secret.
        let keys = keys.filter(|key| key.len() >= 12).collect();
        Ok(Self { desk, run, resident, settings, keys })
    }

    fn scrubbed(&self, text: &str) -> String {
        self.keys
            .iter()
            .fold(TOKEN.replace_all(text, "[secret]").into_owned(), |text, key| text.replace(key, "[secret]"))
    }

    /// An answer that has text, though it may be cut short.
    pub async fn ask(&self, system: &str, turns: &[String]) -> Result<Answer> {
        let prompt =
            Prompt { system: self.scrubbed(system), turns: turns.iter().map(|turn| self.scrubbed(turn)).collect() };
        let mut tries = 0;
        let answer = loop {
            tries += 1;
            let (day, reserved) = (day(now()), self.settings.most_cost(prompt.bytes()));
            self.reserve(day.clone(), reserved).await?;
            let outcome = provider::ask(self.resident.provider, &self.settings, &prompt).await;
            let cost = match &outcome {
                Ok(answer) => answer.tokens.unwrap_or(reserved),
                Err(failure) => reserved * i64::from(failure.may_be_billed),
            };
            let (run, provider) = (self.run.clone(), self.resident.provider.name());
            self.desk.store.write(move |tx| resident::spend(tx.db, &run, &provider, &day, cost - reserved)).await?;
            match outcome {
                Ok(answer) => break answer,
                Err(failure) => match failure.retry_in.filter(|wait| tries < TRIES && *wait <= LONGEST_WAIT) {
                    Some(wait) => tokio::time::sleep(wait.max(pace(Duration::from_secs(2)) * tries)).await,
                    None => bail!(failure.why),
                },
            }
        };
        let hint = if answer.is_cut { " It used up MAX_TOKENS first." } else { "" };
        ensure!(!answer.text.trim().is_empty(), "The model's reply was empty.{hint}");
        Ok(Answer { text: self.scrubbed(answer.text.trim()), ..answer })
    }

    pub async fn ask_for_a_whole_answer(&self, system: &str, turns: &[String]) -> Result<String> {
        let answer = self.ask(system, turns).await?;
        ensure!(!answer.is_cut, "The model's reply was cut off at MAX_TOKENS, so it was not used.");
        Ok(answer.text)
    }

    /// A pause or a revocation stops a run here.
    async fn reserve(&self, day: String, tokens: i64) -> Result<()> {
        let (run, resident, cap) = (self.run.clone(), self.resident.clone(), self.settings.daily_cap);
        let reserving = self.desk.store.write(move |tx| {
            let (db, provider) = (tx.db, resident.provider.name());
            access::check_not_paused(db, &crate::identity::agent::seated(db, &resident)?, None)?;
            let of_run = Meter { spent: resident::spent_in_run(db, &run)?, cap: resident.tokens_per_run.into() };
            meter::check_room(Meter { spent: resident::spent(db, &provider, &day)?, cap }, of_run, tokens)?;
            resident::spend(db, &run, &provider, &day, tokens)
        });
        Ok(reserving.await?)
    }
}

impl Operations for Session {
    async fn perform(&self, operation: &str, input: Value) -> Result<Value, Refusal> {
        let credential = Some(Credential::Resident(self.resident.name.clone()));
        self.desk
            .features
            .find(operation)?
            .perform(
                &self.desk,
                Request {
                    credential,
                    address: Ipv4Addr::LOCALHOST.into(),
                    body: input,
                    is_counted: false,
                    collects_manually: false,
                },
            )
            .await
    }
}
