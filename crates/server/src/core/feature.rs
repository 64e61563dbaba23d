//! What a feature gives the desk. `features.rs` lists them all, and the core runs them without naming any.

use super::Endpoint;
use super::deadlines::FindDue;
use crate::config::Config;
use crate::core::prelude::*;
use forkdesk_api::About;
use forkdesk_rules::text;
use serde_json::Map;
use std::any::Any;
use std::path::Path;

/// Something that a feature keeps in memory, and finds again by its type.
pub type State = Box<dyn Any + Send + Sync>;

/// Makes a feature's state from the config and the data folder.
type MakeState = fn(&Config, &Path) -> anyhow::Result<State>;

#[derive(Default)]
pub struct Feature {
    pub operations: Vec<Handled>,
    pub pages: Vec<Page>,
    pub endpoints: Vec<Endpoint>,
    pub jobs: Vec<Job>,
    pub state: Option<MakeState>,
    /// What must stay lapsed if the clock goes back.
    pub lapses: Option<FindDue>,
}

pub struct Features {
    pub list: Vec<Feature>,
    /// Brings about what follows from a fork's end, in the same transaction.
    pub follow_fork: fn(&mut Write, &Fork) -> Result<()>,
    pub card_parts: fn(&View, &Fork) -> Result<CardParts>,
}

/// What one kind of fork adds to its card.
#[derive(Default)]
pub struct CardParts {
    /// Between its context and its attachments.
    pub above_the_files: Markup,
    pub above_the_answer: Markup,
    pub below_the_answer: Markup,
    /// Folds to put beside the one for snoozing.
    pub tools: Markup,
}

impl Features {
    pub fn operations(&self) -> impl Iterator<Item = &About> {
        self.list.iter().flat_map(|feature| &feature.operations).map(|operation| &operation.about)
    }

    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.list.iter().flat_map(|feature| &feature.pages)
    }

    pub fn find(&self, name: &str) -> Result<&Handled, Refusal> {
        let mut all = self.list.iter().flat_map(|feature| &feature.operations);
        all.find(|operation| operation.about.name == name).ok_or_else(|| {
            Code::NotFound.because(format!("There is no operation {:?}. `GET /v1` lists them.", text::clip(name, 60)))
        })
    }

    /// Describes the operations that `is_listed`, by name.
    pub fn describe(&self, is_listed: impl Fn(&About) -> bool) -> Map<String, Value> {
        let describe = |operation: &About| {
            let about = json!({
                "path": format!("/v1/{}", operation.name),
                "description": operation.description,
                "access": operation.access.describe(),
                "signed": operation.access.is_signed_only(),
                "retry": operation.retry,
                "tool": operation.tool.map(|tool| json!({"name": tool.name, "toolset": tool.toolset})),
            });
            (operation.name.to_owned(), about)
        };
        self.operations().filter(|operation| is_listed(operation)).map(describe).collect()
    }
}
