//! A run in which the model acts through its provider's tool calls. Nothing in its prose is ever carried out.

use super::dialect::{Prompt, Round, ToolCall};
use super::session::Session;
use crate::commons::acknowledge_briefly;
use crate::commons::menu::Operations;
use crate::core::prelude::*;
use anyhow::Result;
use forkdesk_api::commons::{TOOLSET, WATCH};
use forkdesk_api::precedent::PRECEDENT_SEARCH;
use forkdesk_api::{About, Retry};
use forkdesk_rules::text::clip;
use schemars::generate::SchemaSettings;

pub const ACTIONS: usize = 8;
const SHOWN_CHARS: usize = 6000;

pub struct Ending {
    /// `None` if it still called tools when its actions were used up.
    pub last_words: Option<String>,
    pub actions: usize,
    pub has_written: bool,
}

fn is_offered(operation: &About, who: &Identity) -> bool {
    let is_of_the_commons = operation.tool.is_some_and(|tool| tool.toolset == TOOLSET);
    (is_of_the_commons || operation.name == PRECEDENT_SEARCH.about.name) && operation.access.check(who, false).is_ok()
}

/// Providers allow no dot in a tool's name.
fn tool_name(operation: &About) -> String {
    operation.name.replace('.', "_")
}

/// Keeps only plain fields, and only their types. That costs few tokens, and every provider can read it.
fn describe(operation: &About) -> Value {
    let mut schemas =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = (operation.input_schema)(&mut schemas).to_value();
    let plain = |(name, field): (&String, &Value)| {
        let kind = field["type"].as_str().or(field["type"][0].as_str())?;
        let values = Vec::from_iter(field["enum"].as_array().into_iter().flatten().filter_map(Value::as_str));
        let field = if values.is_empty() { json!({"type": kind}) } else { json!({"type": kind, "enum": values}) };
        (name != "key" && !["array", "object"].contains(&kind)).then(|| (name.clone(), field))
    };
    let properties =
        serde_json::Map::from_iter(schema["properties"].as_object().into_iter().flatten().filter_map(plain));
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": tool_name(operation), "description": operation.description, "parameters": parameters})
}

/// `actions` is how many tool calls the run has made already.
pub async fn run(session: &Session, who: &Identity, system: &str, goal: String, actions: usize) -> Result<Ending> {
    let offered = Vec::from_iter(session.desk.features.operations().filter(|operation| is_offered(operation, who)));
    let mut prompt = Prompt {
        system: format!(
            "{system}\nYou can make {} tool calls at most. When you are done, answer in plain words.",
            ACTIONS - actions
        ),
        opening: goal,
        rounds: Vec::new(),
        tools: offered.iter().copied().map(describe).collect(),
    };
    let mut ending = Ending { last_words: None, actions, has_written: false };
    loop {
        let answer = session.ask_for_a_whole_answer(&prompt).await?;
        if answer.calls.is_empty() || ending.actions == ACTIONS {
            return Ok(Ending { last_words: answer.calls.is_empty().then_some(answer.text), ..ending });
        }
        let mut results = Vec::new();
        for call in answer.calls {
            let result = match ending.actions < ACTIONS {
                true => ending.take(session, &offered, &call).await,
                false => json!({"error": "You have no tool calls left. Answer in plain words."}),
            };
            results.push((call, shortened(&session.scrubbed(&result.to_string()))));
        }
        prompt.rounds.push(Round { message: answer.message, results });
    }
}

impl Ending {
    async fn take(&mut self, session: &Session, offered: &[&About], call: &ToolCall) -> Value {
        self.actions += 1;
        let Some(operation) = offered.iter().find(|operation| tool_name(operation) == call.name) else {
            return json!({"error": "That is not one of your tools."});
        };
        match session.perform(operation.name, call.input.clone()).await {
            Ok(mut output) => {
                self.has_written |= operation.retry != Retry::Read && operation.name != WATCH.about.name;
                acknowledge_briefly(operation, &mut output);
                output
            }
            Err(refusal) => json!({"error": refusal}),
        }
    }
}

/// Keeps mostly the end of a long result, where the latest appends and replies are.
fn shortened(result: &str) -> String {
    const START: usize = SHOWN_CHARS / 4;
    let length = result.chars().count();
    if length <= SHOWN_CHARS {
        return result.into();
    }
    let end = String::from_iter(result.chars().skip(length - (SHOWN_CHARS - START)));
    format!("{} [the middle is left out] {end}", clip(result, START))
}
