//! A provider's env file. Any line may hold an API key, so no message here quotes one.

use crate::config::Config;
use anyhow::{Context, Result, bail, ensure};
use forkdesk_api::address::web_url;
use forkdesk_api::resident::Provider;
use forkdesk_rules::resident::meter;
use reqwest::Url;
use serde_json::{Map, Value};
use std::path::PathBuf;
use std::time::Duration;

/// This is not `Debug`, so that its API key cannot be logged.
pub struct Settings {
    pub api_key: String,
    pub model: String,
    pub daily_cap: i64,
    pub max_tokens: u32,
    /// What a model may spend on reasoning beyond `max_tokens`. At xAI no parameter bounds that.
    pub reasoning_tokens: i64,
    /// Ollama's `num_ctx`. Unless it is given, it is fitted to the prompt.
    pub context_tokens: Option<usize>,
    pub extra: Map<String, Value>,
    pub base_url: Url,
    pub timeout: Duration,
}

/// The provider's env file. A systemd credential of the same name takes its place.
pub fn file(config: &Config, provider: Provider) -> PathBuf {
    let name = format!("{}.env", provider.name());
    let credential = std::env::var_os("CREDENTIALS_DIRECTORY").map(|folder| PathBuf::from(folder).join(&name));
    credential.filter(|file| file.exists()).unwrap_or_else(|| config.providers.join(name))
}

impl Settings {
    /// The file is read for each use, so a new API key needs no restart.
    pub fn load(config: &Config, provider: Provider) -> Result<Self> {
        let file = file(config, provider);
        ensure!(file.exists(), "There is no {}. Put API_KEY and MODEL in it.", file.display());
        let read = || {
            #[cfg(unix)]
            ensure!(
                std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&file)?) & 0o007 == 0,
                "it is open to every user of this machine; run `chmod 600` on it"
            );
            let bytes = std::fs::read(&file)?;
            Self::read(&encoding_rs::UTF_8.decode(&bytes).0, provider)
        };
        read().with_context(|| format!("Cannot use {}", file.display()))
    }

    pub fn usual(provider: Provider) -> Result<Self> {
        Ok(Self {
            api_key: String::new(),
            model: String::new(),
            daily_cap: 150_000,
            max_tokens: 2048,
            reasoning_tokens: if provider == Provider::Xai { 32_000 } else { 0 },
            context_tokens: None,
            extra: Map::new(),
            base_url: provider.base_url().parse()?,
            timeout: Duration::from_secs(120),
        })
    }

    fn read(text: &str, provider: Provider) -> Result<Self> {
        let mut settings = Self::usual(provider)?;
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r']).map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                settings.set(line).with_context(|| format!("line {number}"))?;
            }
        }
        Ok(settings)
    }

    fn set(&mut self, line: &str) -> Result<()> {
        let (name, value) =
            read_line(line).context("it must be like NAME=value, with single quotes around spaces or backslashes")?;
        let number = || value.replace(['_', ','], "").parse::<u32>().ok().context("it takes a whole number");
        match name.to_uppercase().as_str() {
            "API_KEY" => {
                ensure!(value.bytes().all(|byte| byte.is_ascii_graphic()), "an API key has no spaces or accents");
                self.api_key = value;
            }
            "MODEL" => self.model = value,
            "DAILY_TOKEN_CAP" | "MAX_TOKENS" | "REASONING_TOKENS" | "EXTRA_JSON" | "BASE_URL" | "TIMEOUT_SECONDS"
                if value.is_empty() => {}
            "DAILY_TOKEN_CAP" => self.daily_cap = number()?.into(),
            "MAX_TOKENS" => self.max_tokens = number()?.max(1),
            "REASONING_TOKENS" => self.reasoning_tokens = number()?.into(),
            "TIMEOUT_SECONDS" => self.timeout = Duration::from_secs(number()?.max(1).into()),
            "EXTRA_JSON" => {
                self.extra = serde_json::from_str(&value).ok().context("it takes a JSON object, on one line")?
            }
            "BASE_URL" => self.base_url = web_url(&value).context("it takes a URL like http://127.0.0.1:8080/v1")?,
            _ => bail!(
                "the settings are API_KEY, MODEL, DAILY_TOKEN_CAP, MAX_TOKENS, REASONING_TOKENS, EXTRA_JSON, BASE_URL \
                 and TIMEOUT_SECONDS"
            ),
        }
        Ok(())
    }

    /// The extras count, since a schema among them becomes part of the prompt.
    pub fn most_cost(&self, prompt_bytes: usize) -> i64 {
        meter::most_cost(prompt_bytes + Value::from(self.extra.clone()).to_string().len(), self.max_tokens)
    }
}

/// The parser's errors quote the line, so they are dropped.
fn read_line(line: &str) -> Option<(String, String)> {
    // The parser would expand `$NAME`, and so make a wrong key in silence. It is shown this in place of a dollar sign.
    const DOLLAR: &str = "\u{e000}";
    let parse = |line: &str| dotenvy::from_read_iter(line.as_bytes()).next()?.ok();
    let (name, typed) = line.split_once('=')?;
    if typed.trim_start().starts_with('{') {
        // Bare JSON is taken as it stands, since the parser would remove its quotes.
        return Some((parse(&format!("{name}="))?.0, typed.trim().into()));
    }
    let (name, value) = parse(&line.replace("\\$", DOLLAR).replace('$', DOLLAR))?;
    Some((name, value.replace(DOLLAR, "$")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_read_as_it_was_typed() {
        for (line, value) in [
            (r#"MODEL="a" # was "b""#, "a"),
            ("export MODEL = a # cheap", "a"),
            ("MODEL=", ""),
            ("MODEL=a#b", "a#b"),
            ("MODEL=$HOME", "$HOME"),
            ("MODEL='a'$HOME", "a$HOME"),
            (r"MODEL=a\$b", "a$b"),
            (r"MODEL='C:\models\a b.gguf'", r"C:\models\a b.gguf"),
            (r#"MODEL="a ${HOME}""#, "a ${HOME}"),
            (r#"MODEL='{"$ref": 1}'"#, r#"{"$ref": 1}"#),
            (r#"MODEL={"$ref": "a # b"}"#, r#"{"$ref": "a # b"}"#),
        ] {
            assert_eq!(super::read_line(line), Some(("MODEL".into(), value.into())), "{line}");
        }
    }
}
