//! One call to a model's provider, and why it failed if it did.

use super::dialect::{Answer, Prompt, answer, body};
use super::settings::Settings;
use crate::core::prelude::*;
use forkdesk_api::address::http_client;
use forkdesk_api::resident::Provider;
use reqwest::{RequestBuilder, StatusCode};

const REPLY_BYTES: usize = 4 << 20;

pub struct Failure {
    /// These are the desk's own words, since a provider's may quote the API key or the prompt.
    pub why: String,
    /// How long to wait, if another try may succeed.
    pub retry_in: Option<Duration>,
    pub may_be_billed: bool,
}

fn request(provider: Provider, settings: &Settings, prompt: &Prompt) -> reqwest::Result<RequestBuilder> {
    let http = http_client(&settings.base_url)?;
    let api_key = &settings.api_key;
    let post = |path: &str| http.post(format!("{}/{path}", settings.base_url.as_str().trim_end_matches('/')));
    let request = match provider {
        Provider::Anthropic => post("messages").header("x-api-key", api_key).header("anthropic-version", "2026-10-21"),
        Provider::Openai | Provider::Xai => post("chat/completions").bearer_auth(api_key),
        Provider::Gemini => post(&format!("models/{}:generateContent", settings.model.trim_start_matches("models/")))
            .header("x-goog-api-key", api_key),
        Provider::Ollama if api_key.is_empty() => post("api/chat"),
        Provider::Ollama => post("api/chat").bearer_auth(api_key),
    };
    Ok(request.timeout(settings.timeout).json(&body(provider, settings, prompt)))
}

pub async fn ask(provider: Provider, settings: &Settings, prompt: &Prompt) -> Result<Answer, Failure> {
    let unanswered = |error: reqwest::Error| {
        let was_sent = !error.is_connect() && !error.is_builder();
        let why = match was_sent {
            true if error.is_timeout() => "The provider did not answer in time.",
            true => "The provider broke off the connection.",
            false => "The provider cannot be reached.",
        };
        Failure { why: why.into(), retry_in: Some(Duration::ZERO), may_be_billed: was_sent }
    };
    let mut response = request(provider, settings, prompt).map_err(unanswered)?.send().await.map_err(unanswered)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unanswered)?.filter(|_| bytes.len() < REPLY_BYTES) {
        bytes.extend(chunk);
    }
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let retry_after = response.headers().get("retry-after").and_then(|header| header.to_str().ok());
    if response.status().is_success() && bytes.trim_ascii_start().starts_with(b"<") {
        let why = "The provider answered with a web page. Check BASE_URL.".into();
        Err(Failure { why, retry_in: None, may_be_billed: false })
    } else if response.status().is_success() {
        Ok(answer(provider, &body))
    } else {
        Err(refused(response.status(), retry_after, &body))
    }
}

fn refused(status: StatusCode, retry_after: Option<&str>, body: &Value) -> Failure {
    let error = &body["error"];
    // Several providers answer 400 for a wrong key or a spent limit, and only their text tells those apart.
    let said = body.to_string().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    let is_out_of_credit = status == 402
        || says(&[
            "insufficient_quota",
            "enforced_spend_limit_reached",
            "credit balance",
            "api usage limits",
            "spending limit",
        ]);
    let in_details = error["details"].as_array().into_iter().flatten().find_map(|detail| detail["retryDelay"].as_str());
    let wait = retry_after
        .or(in_details)
        .and_then(|wait| Duration::try_from_secs_f64(wait.trim_end_matches('s').parse().ok()?).ok());
    let hint = match status.as_u16() {
        _ if is_out_of_credit => " The account is out of credit, or at its spending limit.",
        400 if says(&["api_key_invalid", "incorrect api key", "api key not valid"]) => " Check API_KEY.",
        400 | 500 if says(&["does not support tools", "requires --jinja"]) => {
            " The model cannot call tools; set `interface = \"menu\"`."
        }
        400 if says(&["context length", "context size", "prompt is too long"]) => {
            " The prompt is longer than this model takes."
        }
        401 | 403 => " Check API_KEY.",
        400 | 404 => " Check MODEL, BASE_URL and EXTRA_JSON.",
        _ => "",
    };
    let is_passing = !is_out_of_credit && (status == 429 || (status.is_server_error() && hint.is_empty()));
    Failure {
        why: format!("The provider answered {}.{hint}", status.as_u16()),
        retry_in: is_passing.then(|| wait.unwrap_or_default()),
        may_be_billed: false,
    }
}
