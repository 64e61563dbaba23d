//! What only the harness's transcript tells, such as what led up to a call. Its format is no contract, so this is best
//! effort.

use super::event::Event;
use super::{Call, bell};
use crate::prelude::*;
use forkdesk_rules::fork::Background;
use forkdesk_rules::text;
use std::io::{Read, Seek, SeekFrom};

/// How a prompt that we wrote begins, so that it does not pass for the human's.
pub const OURS: &str = "[forkdesk]";
const TAIL_BYTES: u64 = 8 << 20;
const FLUSH: Duration = Duration::from_millis(150);
const FLUSHES: usize = 4;

#[derive(Debug, Default)]
pub struct Excerpt {
    prompt: Option<String>,
    explanation: Option<String>,
    /// Whether a tool has returned since the explanation, which was then about another call.
    is_stale: bool,
    /// Whether the call in hand has been written yet, and so all that came before it.
    has_the_call: bool,
}

pub async fn read(call: &Call) -> Excerpt {
    once_it_has(call, |said| said.has_the_call).await
}

pub async fn last_message(call: &Call) -> Option<String> {
    once_it_has(call, |said| said.just_now().is_some()).await.just_now().map(String::from)
}

/// Whether reading the transcript means waiting for the harness to write it.
pub fn is_late(Call { adapter, event, .. }: &Call) -> bool {
    adapter.traits().writes_late && event.transcript_path.is_some() && event.agent_id.is_none()
}

async fn once_it_has(call: &Call, enough: fn(&Excerpt) -> bool) -> Excerpt {
    if is_late(call) {
        for _ in 0..FLUSHES {
            tokio::time::sleep(FLUSH).await;
            let said = so_far(call);
            if enough(&said) {
                return said;
            }
        }
    }
    so_far(call)
}

fn so_far(Call { adapter, event, .. }: &Call) -> Excerpt {
    // A plugin has no transcript, and says these itself.
    let given = |field| event.text(field).map(String::from);
    let mut said = Excerpt { prompt: given("task"), explanation: given("explanation"), ..Excerpt::default() };
    let tail = tail(event).unwrap_or_default();
    let mut returned = Vec::new();
    for entry in backwards(&tail).filter_map(parse).map(|entry| adapter.read_entry(entry)) {
        // Codex wraps a message in `payload`, and Claude Code in `message`.
        let message = entry.get("payload").unwrap_or(&entry["message"]);
        for block in message["content"].as_array().into_iter().flatten() {
            returned.extend(block.get("tool_use_id").cloned());
            said.has_the_call |= block["type"] == "tool_use" && !returned.contains(&block["id"]);
        }
        let is_generated = ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|flag| entry[flag] == true);
        let is_result = message["content"][0]["type"] == "tool_result"
            || message["type"].as_str().is_some_and(|kind| kind.ends_with("call_output"));
        match (message["role"].as_str(), words(&message["content"])) {
            _ if is_result => said.is_stale |= said.explanation.is_none(),
            // The main thread's words are not a subagent's.
            (Some("assistant"), words) if event.agent_id.is_none() => said.explanation = said.explanation.or(words),
            (Some("user"), Some(words)) if !is_generated && !is_injected(&words) && !bell::is_ours(&words) => {
                said.prompt = Some(words);
                break;
            }
            _ => {}
        }
    }
    said
}

impl Excerpt {
    pub fn background(&self) -> Option<Background> {
        let prompt = self.prompt.as_deref().map(fit);
        let explanation = self.explanation.as_deref().map(fit);
        (prompt.is_some() || explanation.is_some()).then_some(Background { prompt, explanation })
    }

    /// What the model said just before this very call.
    pub fn just_now(&self) -> Option<&str> {
        self.explanation.as_deref().filter(|_| !self.is_stale)
    }
}

/// Text that the desk will take, however many bytes its characters have.
pub fn fit(words: &str) -> String {
    text::clip(&words.replace('\0', "\u{fffd}"), limits::WORDS_BYTES / 4)
}

/// The title that Claude Code has given the session.
pub fn title(event: &Event) -> Option<String> {
    let tail = tail(event)?;
    let titles = backwards(&tail).filter(|line| line.len() < 1000).filter_map(parse);
    titles.filter(|entry| entry["type"] == "ai-title").find_map(|entry| entry["aiTitle"].as_str().map(String::from))
}

fn tail(event: &Event) -> Option<Vec<u8>> {
    let mut file = std::fs::File::open(event.transcript_path.as_ref()?).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
    Some(tail)
}

fn backwards(tail: &[u8]) -> impl Iterator<Item = &[u8]> {
    tail.rsplit(|byte| *byte == b'\n')
}

fn parse(line: &[u8]) -> Option<Value> {
    serde_json::from_slice(line).ok()
}

fn words(content: &Value) -> Option<String> {
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    let words = content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n\n");
    (!words.trim().is_empty()).then_some(words)
}

/// Harnesses put notes of their own in the human's turn, in tags such as `<task-notification>`.
pub fn is_injected(words: &str) -> bool {
    let tag = words.trim_start().strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let is_tagged = tag.is_some_and(|tag| tag.contains(['-', '_']) && !tag.starts_with("command-"));
    is_tagged || [OURS, "[Request interrupted", "# AGENTS.md instructions"].iter().any(|lead| words.starts_with(lead))
}
