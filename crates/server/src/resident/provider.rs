//! One call to a model, in each vendor's dialect. No sampling parameter is sent, since some models refuse them.

use super::settings::Settings;
use crate::config::lay_over;
use crate::core::prelude::*;
use forkdesk_api::address::http_client;
use forkdesk_api::resident::Provider;
use reqwest::{RequestBuilder, StatusCode};

const REPLY_BYTES: usize = 4 << 20;

pub struct Prompt {
    pub system: String,
    /// The desk's turns alternate with the model's, and the desk's comes first.
    pub turns: Vec<String>,
}

pub struct Answer {
    pub text: String,
    /// Whether it ran into `MAX_TOKENS`.
    pub is_cut: bool,
    /// `None` if the provider did not say.
    pub tokens: Option<i64>,
}

pub struct Failure {
    /// These are the desk's own words, since a provider's may quote the API key or the prompt.
    pub why: String,
    /// How long to wait, if another try may succeed.
    pub retry_in: Option<Duration>,
    pub may_be_billed: bool,
}

impl Prompt {
    pub fn bytes(&self) -> usize {
        const AROUND_EACH: usize = 10;
        self.turns.iter().chain([&self.system]).map(|text| text.len() + AROUND_EACH).sum()
    }

    fn by_role(&self, models_role: &'static str) -> impl Iterator<Item = (&'static str, &String)> {
        ["user", models_role].into_iter().cycle().zip(&self.turns)
    }
}

fn body(provider: Provider, settings: &Settings, prompt: &Prompt) -> Value {
    let Settings { model, max_tokens, context_tokens, extra, .. } = settings;
    let said = |(role, text)| json!({"role": role, "content": text});
    let with_system =
        || Vec::from_iter([("system", &prompt.system)].into_iter().chain(prompt.by_role("assistant")).map(said));
    let ours = match provider {
        Provider::Anthropic => {
            let messages = Vec::from_iter(prompt.by_role("assistant").map(said));
            json!({"model": model, "max_tokens": max_tokens, "system": prompt.system, "messages": messages})
        }
        Provider::Openai | Provider::Xai => {
            json!({"model": model, "max_completion_tokens": max_tokens, "messages": with_system()})
        }
        Provider::Gemini => {
            let turns = prompt.by_role("model").map(|(role, text)| json!({"role": role, "parts": [{"text": text}]}));
            json!({
                "systemInstruction": {"parts": [{"text": prompt.system}]},
                "contents": Vec::from_iter(turns),
                "generationConfig": {"maxOutputTokens": max_tokens},
            })
        }
        Provider::Ollama => {
            // Ollama cuts a longer prompt in silence. It reloads the model for each new size, so sizes are rounded up.
            let fitted = (prompt.bytes() + *max_tokens as usize).next_power_of_two().max(8192);
            let options = json!({"num_ctx": context_tokens.unwrap_or(fitted), "num_predict": max_tokens});
            json!({"model": model, "messages": with_system(), "stream": false, "options": options})
        }
    };
    // No extra may cost more tokens than were reserved, so none can ask for several answers or override our fields.
    let mut body = Value::Object(extra.clone());
    for (within, choices) in [("", "n"), ("/generationConfig", "candidateCount")] {
        body.pointer_mut(within).and_then(Value::as_object_mut).and_then(|fields| fields.shift_remove(choices));
    }
    lay_over(&mut body, ours);
    body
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

fn answer(provider: Provider, body: &Value) -> Answer {
    let (text, stop) = match provider {
        Provider::Anthropic => ("/content", "/stop_reason"),
        Provider::Openai | Provider::Xai => ("/choices/0/message/content", "/choices/0/finish_reason"),
        Provider::Gemini => ("/candidates/0/content/parts", "/candidates/0/finishReason"),
        Provider::Ollama => ("/message/content", "/done_reason"),
    };
    let (usage, counts): (_, &[&str]) = match provider {
        Provider::Anthropic => {
            ("/usage", &["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"])
        }
        // OpenAI counts reasoning within the completion, and xAI beside it.
        Provider::Openai => ("/usage", &["prompt_tokens", "completion_tokens"]),
        Provider::Xai => {
            ("/usage", &["prompt_tokens", "completion_tokens", "completion_tokens_details/reasoning_tokens"])
        }
        Provider::Gemini => ("/usageMetadata", &["promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"]),
        Provider::Ollama => ("", &["prompt_eval_count", "eval_count"]),
    };
    let text = match body.pointer(text) {
        Some(Value::Array(parts)) => {
            parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect()
        }
        whole => whole.and_then(Value::as_str).unwrap_or_default().to_owned(),
    };
    let count = |name: &&str| u32::try_from(body.pointer(&format!("{usage}/{name}"))?.as_u64()?).ok().map(i64::from);
    Answer {
        text,
        is_cut: matches!(body.pointer(stop).and_then(Value::as_str), Some("length" | "max_tokens" | "MAX_TOKENS")),
        tokens: count(&counts[0]).map(|_| counts.iter().filter_map(count).sum()),
    }
}

pub async fn ask(provider: Provider, settings: &Settings, prompt: &Prompt) -> Result<Answer, Failure> {
    let unanswered = |error: reqwest::Error| {
        let was_sent = !error.is_connect() && !error.is_builder();
        let why = if was_sent { "The provider did not answer in time." } else { "The provider cannot be reached." };
        Failure { why: why.into(), retry_in: Some(Duration::ZERO), may_be_billed: was_sent }
    };
    let mut response = request(provider, settings, prompt).map_err(unanswered)?.send().await.map_err(unanswered)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unanswered)?.filter(|_| bytes.len() < REPLY_BYTES) {
        bytes.extend(chunk);
    }
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    let retry_after = response.headers().get("retry-after").and_then(|header| header.to_str().ok());
    if response.status().is_success() {
        Ok(answer(provider, &body))
    } else {
        Err(refused(response.status(), retry_after, &body))
    }
}

fn refused(status: StatusCode, retry_after: Option<&str>, body: &Value) -> Failure {
    let error = &body["error"];
    let is_out_of_credit = status == 402
        || error["type"] == "insufficient_quota"
        || error["details"]["error_code"] == "enforced_spend_limit_reached";
    let in_details = error["details"].as_array().into_iter().flatten().find_map(|detail| detail["retryDelay"].as_str());
    let wait = retry_after
        .or(in_details)
        .and_then(|wait| Duration::try_from_secs_f64(wait.trim_end_matches('s').parse().ok()?).ok());
    let hint = match status.as_u16() {
        _ if is_out_of_credit => " The account is out of credit.",
        401 | 403 => " Check API_KEY.",
        400 | 404 => " Check MODEL, BASE_URL and EXTRA_JSON.",
        _ => "",
    };
    let is_passing = !is_out_of_credit && (status == 429 || status.is_server_error());
    Failure {
        why: format!("The provider answered {}.{hint}", status.as_u16()),
        retry_in: is_passing.then(|| wait.unwrap_or_default()),
        may_be_billed: false,
    }
}
