//! Wakes an idle session. The bell only starts a turn: the hook on that turn's prompt brings the news.
//!
//! An agent could ring the same bell, so what it says carries no authority.

use super::process::Process;
use super::{Call, transcript};
use crate::harness::Harness;
use crate::prelude::*;
use std::process::Stdio;

const WORDS: &str = "[forkdesk] There is news for you from the desk. A hook adds it to this message.";
const PATIENCE: Duration = Duration::from_secs(20);

pub enum Bell {
    /// Claude Code's inbox, to which a session's own hooks may post.
    #[cfg(unix)]
    Socket { path: PathBuf, token: String },
    /// `codex queue`.
    Queue { program: PathBuf },
}

/// Claude Code drops a message that is the same as the last, so each one has the time.
pub fn words() -> String {
    format!("{WORDS} ({})", jiff::Timestamp::now().strftime("%H:%M:%S%.3f UTC"))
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
    /// `None` for a session that a program runs, such as `claude -p` or `codex exec`, which ends with its turn.
    pub fn of(call: &Call, harness: Option<&Process>) -> Option<Self> {
        match call.harness {
            #[cfg(unix)]
            Harness::ClaudeCode if !std::env::var("CLAUDE_CODE_ENTRYPOINT").ok()?.starts_with("sdk") => {
                let path = std::env::var_os("CLAUDE_CODE_MESSAGING_SOCKET")?.into();
                Some(Self::Socket { path, token: std::env::var("CLAUDE_CODE_MESSAGING_TOKEN").ok()? })
            }
            Harness::ClaudeCode => None,
            Harness::Codex => {
                let running = harness.and_then(|process| process.program.clone());
                let is_codex = |path: &PathBuf| path.file_stem().is_some_and(|name| name == "codex");
                let program = running.filter(is_codex).unwrap_or("codex".into());
                (transcript::originator(&call.event)? == "codex-tui").then_some(Self::Queue { program })
            }
        }
    }

    /// Neither harness says whether it will act on this. Only the prompt that follows shows that.
    pub async fn ring(&self, session: &str) -> Result<()> {
        super::within(PATIENCE, async {
            match self {
                #[cfg(unix)]
                Self::Socket { path, token } => {
                    use tokio::io::AsyncWriteExt;
                    let auth = json!({"type": "auth", "token": token});
                    let message = json!({"type": "user", "message": {"role": "user", "content": words()}});
                    let mut socket = tokio::net::UnixStream::connect(path).await?;
                    socket.write_all(format!("{auth}\n{message}\n").as_bytes()).await?;
                    Ok(socket.shutdown().await?)
                }
                Self::Queue { program } => {
                    let mut queue = tokio::process::Command::new(program);
                    queue.args(["queue", &format!("--thread={session}"), "--message", &words()]).kill_on_drop(true);
                    let status =
                        queue.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().await?;
                    ensure!(status.success(), "`codex queue` failed");
                    Ok(())
                }
            }
        })
        .await
    }
}
