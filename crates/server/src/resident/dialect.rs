//! What is sent to a model and read from its reply, in each vendor's dialect.
//!
//! No sampling parameter is sent, since some models refuse them.

use super::settings::Settings;
use crate::config::lay_over;
use crate::core::prelude::*;
use forkdesk_api::resident::Provider;

/// Any other ending, such as a length limit or a content filter, may have cut the reply short.
const WHOLE_ENDINGS: [&str; 6] = ["", "stop", "end_turn", "stop_sequence", "tool_use", "tool_calls"];

#[derive(Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub opening: String,
    /// What has followed the opening, oldest first.
    pub rounds: Vec<Round>,
    /// Each has a `name`, a `description` and `parameters`.
    pub tools: Vec<Value>,
}

/// A reply of the model's, and the result of each call in it.
#[derive(Clone)]
pub struct Round {
    /// As the provider sent it, since some want their signed reasoning back.
    pub message: Value,
    pub results: Vec<(ToolCall, String)>,
}

#[derive(Clone)]
pub struct ToolCall {
    id: Option<String>,
    pub name: String,
    /// Null if the model's arguments are not JSON.
    pub input: Value,
}

pub struct Answer {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub message: Value,
    /// Why it is not whole, if it is not.
    pub cut: Option<&'static str>,
    /// `None` if the provider did not say.
    pub tokens: Option<i64>,
}

fn messages(provider: Provider, prompt: &Prompt) -> Vec<Value> {
    let opening = json!({"role": "user", "content": prompt.opening});
    let mut messages = match provider {
        Provider::Anthropic => vec![opening],
        Provider::Gemini => vec![json!({"role": "user", "parts": [{"text": prompt.opening}]})],
        Provider::Openai | Provider::Xai | Provider::Ollama => {
            vec![json!({"role": "system", "content": prompt.system}), opening]
        }
    };
    for Round { message, results } in &prompt.rounds {
        let results = results.iter().map(|(ToolCall { id, name, .. }, result)| match provider {
            Provider::Anthropic => json!({"type": "tool_result", "tool_use_id": id, "content": result}),
            Provider::Openai | Provider::Xai => json!({"role": "tool", "tool_call_id": id, "content": result}),
            Provider::Gemini => json!({"functionResponse": {"id": id, "name": name, "response": {"output": result}}}),
            Provider::Ollama => json!({"role": "tool", "tool_name": name, "content": result}),
        });
        messages.push(message.clone());
        match provider {
            Provider::Anthropic => messages.push(json!({"role": "user", "content": Vec::from_iter(results)})),
            Provider::Gemini => messages.push(json!({"role": "user", "parts": Vec::from_iter(results)})),
            Provider::Openai | Provider::Xai | Provider::Ollama => messages.extend(results),
        }
    }
    messages
}

fn tools(provider: Provider, tools: &[Value]) -> Value {
    let for_anthropic = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]});
    match provider {
        Provider::Anthropic => tools.iter().map(for_anthropic).collect(),
        Provider::Gemini => json!([{"functionDeclarations": tools}]),
        Provider::Openai | Provider::Xai | Provider::Ollama => {
            tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect()
        }
    }
}

impl Prompt {
    /// How many bytes a provider is sent of it.
    pub fn bytes(&self, provider: Provider) -> usize {
        self.system.len() + json!([messages(provider, self), self.tools]).to_string().len()
    }
}

pub fn body(provider: Provider, settings: &Settings, prompt: &Prompt) -> Value {
    let Settings { model, max_tokens, context_tokens, extra, .. } = settings;
    let messages = messages(provider, prompt);
    let mut ours = match provider {
        Provider::Anthropic => {
            json!({"model": model, "max_tokens": max_tokens, "system": prompt.system, "messages": messages})
        }
        Provider::Openai | Provider::Xai => {
            json!({"model": model, "max_completion_tokens": max_tokens, "messages": messages})
        }
        Provider::Gemini => json!({
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": messages,
            "generationConfig": {"maxOutputTokens": max_tokens},
        }),
        Provider::Ollama => {
            // Ollama reloads the model for each new size, so sizes are rounded up. It lowers one that the model was
            // not trained for, and would then cut the prompt in silence.
            let fitted = (prompt.bytes(provider) + *max_tokens as usize).next_power_of_two().max(8192);
            let options = json!({"num_ctx": context_tokens.unwrap_or(fitted), "num_predict": max_tokens});
            json!({"model": model, "messages": messages, "stream": false, "truncate": false, "options": options})
        }
    };
    if !prompt.tools.is_empty() {
        ours["tools"] = tools(provider, &prompt.tools);
    }
    // No extra may cost more tokens than were reserved, so none can ask for several answers or override our fields.
    let mut body = Value::Object(extra.clone());
    for (within, choices) in [("", "n"), ("/generationConfig", "candidateCount")] {
        body.pointer_mut(within).and_then(Value::as_object_mut).and_then(|fields| fields.shift_remove(choices));
    }
    lay_over(&mut body, ours);
    body
}

pub fn answer(provider: Provider, body: &Value) -> Answer {
    let (message, ending) = match provider {
        Provider::Anthropic => (json!({"role": "assistant", "content": body["content"]}), &body["stop_reason"]),
        Provider::Openai | Provider::Xai => {
            (body["choices"][0]["message"].clone(), &body["choices"][0]["finish_reason"])
        }
        Provider::Gemini => (body["candidates"][0]["content"].clone(), &body["candidates"][0]["finishReason"]),
        Provider::Ollama => (body["message"].clone(), &body["done_reason"]),
    };
    let content = &message[if provider == Provider::Gemini { "parts" } else { "content" }];
    let parts = content.as_array().into_iter().flatten();
    let spoken = parts.clone().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
    let call = |id: &Value, name: &Value, input: &Value| {
        let input = match input {
            Value::Null => json!({}),
            Value::String(written) => serde_json::from_str(written).unwrap_or_default(),
            parsed => parsed.clone(),
        };
        Some(ToolCall { id: id.as_str().map(String::from), name: name.as_str()?.into(), input })
    };
    let calls = parts.chain(message["tool_calls"].as_array().into_iter().flatten()).filter_map(|part| match provider {
        Provider::Anthropic => call(&part["id"], &part["name"], &part["input"]).filter(|_| part["type"] == "tool_use"),
        Provider::Gemini => {
            call(&part["functionCall"]["id"], &part["functionCall"]["name"], &part["functionCall"]["args"])
        }
        Provider::Openai | Provider::Xai | Provider::Ollama => {
            call(&part["id"], &part["function"]["name"], &part["function"]["arguments"])
        }
    });
    Answer {
        text: content.as_str().map_or_else(|| spoken.collect(), String::from),
        calls: calls.collect(),
        cut: match ending.as_str().unwrap_or_default().to_lowercase().as_str() {
            whole if WHOLE_ENDINGS.contains(&whole) => None,
            "length" | "max_tokens" => Some("was cut off at MAX_TOKENS"),
            _ => Some("was stopped by its provider"),
        },
        tokens: tokens(provider, body),
        message,
    }
}

fn tokens(provider: Provider, body: &Value) -> Option<i64> {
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
    let count = |name: &&str| u32::try_from(body.pointer(&format!("{usage}/{name}"))?.as_u64()?).ok().map(i64::from);
    count(&counts[0]).map(|_| counts.iter().filter_map(count).sum())
}
