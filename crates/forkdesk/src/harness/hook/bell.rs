//! Wakes an idle session. The bell only starts a turn: the hook on that turn's prompt brings the news.
//!
//! An agent could ring the same bell, so what it says carries no authority.

use super::Call;
use crate::harness::Harness;
use crate::prelude::*;
use std::process::Stdio;

const WORDS: &str = "[forkdesk] There is news for you from the desk.";
const PATIENCE: Duration = Duration::from_secs(20);

pub enum Bell {
    /// A socket to which a session's own hooks may post. `envelope` has the fields that each line needs.
    Inbox { path: PathBuf, token: String, envelope: Value },
    /// `codex queue`.
    Queue { program: PathBuf },
    /// The watcher's own output, which a plugin reads.
    Output,
}

/// Claude Code drops a message that is the same as the last, so each one has the time.
pub(super) fn words(call: &Call) -> String {
    let how = match call.adapter.traits().wakes_without_a_prompt {
        true => "End this turn without a word, and a hook brings it.",
        false => "A hook adds it to this message.",
    };
    format!("{WORDS} {how} ({})", jiff::Timestamp::now().strftime("%H:%M:%S%.3f UTC"))
}

/// A harness may wrap the bell in words of its own.
pub fn is_ours(prompt: &str) -> bool {
    prompt.contains(WORDS)
}

/// Whether Claude Code runs in a terminal. Elsewhere a Stop hook may hold up its exit.
pub fn is_in_a_terminal(harness: Harness) -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    harness == Harness::ClaudeCode
        && variable("CLAUDE_CODE_ENTRYPOINT") == "cli"
        && variable("CLAUDE_CODE_SESSION_ATTENDED") != "0"
}

impl Bell {
    /// The inbox that the variables which begin with `prefix` name, if they are set.
    pub fn inbox(prefix: &str, envelope: Value) -> Option<Self> {
        let variable = |name| std::env::var(format!("{prefix}_MESSAGING_{name}")).ok().filter(|_| cfg!(unix));
        Some(Self::Inbox { path: variable("SOCKET")?.into(), token: variable("TOKEN")?, envelope })
    }

    /// No harness says whether it will act on this. Only the hook that follows shows that.
    pub(super) async fn ring(&self, call: &Call) -> Result<()> {
        let words = words(call);
        super::within(PATIENCE, async {
            match self {
                Self::Inbox { path, token, envelope } => {
                    let [mut auth, mut message] = [envelope.clone(), envelope.clone()];
                    (auth["type"], auth["token"]) = ("auth".into(), token.as_str().into());
                    message["type"] = "user".into();
                    message["message"] = json!({"role": "user", "content": words});
                    // Qwen Code drops a message whose id it has seen.
                    message["msgId"] = digest::legible(&forkdesk_store::random::<16>()).into();
                    post(path, &format!("{auth}\n{message}\n")).await
                }
                Self::Queue { program } => {
                    let thread = format!("--thread={}", call.event.session_id);
                    let mut queue = tokio::process::Command::new(program);
                    queue.args(["queue", &thread, "--message", &words]).kill_on_drop(true);
                    let status =
                        queue.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().await?;
                    ensure!(status.success(), "`codex queue` failed");
                    Ok(())
                }
                Self::Output => {
                    out(&json!({"ring": words}).to_string());
                    Ok(())
                }
            }
        })
        .await
    }
}

#[cfg(unix)]
async fn post(socket: &Path, lines: &str) -> Result<()> {
    use tokio::io::AsyncWriteExt;
    let mut socket = tokio::net::UnixStream::connect(socket).await?;
    socket.write_all(lines.as_bytes()).await?;
    Ok(socket.shutdown().await?)
}

#[cfg(not(unix))]
async fn post(_: &Path, _: &str) -> Result<()> {
    bail!("this system has no such inbox")
}
