//! MCP over standard input and output, for clients that start their servers. Calls go on to the desk over HTTP.

use super::{Context, Server, Transport};
use crate::client::{Client, Failure, Target};
use crate::harness::source;
use crate::ops::Operation;
use forkdesk_rules::{Code, Refusal};
use rmcp::ServiceExt;
use serde_json::Value;

struct Relay {
    target: Target,
    toolsets: Option<String>,
}

impl Transport for Relay {
    fn toolsets(&self, _: &Context) -> Option<String> {
        self.toolsets.clone()
    }

    async fn perform(
        &self,
        operation: &'static Operation,
        mut input: Value,
        context: &Context,
    ) -> Result<Value, Refusal> {
        if let ("fork.raise", Some(ask), Some(session)) = (operation.name, input.as_object_mut(), session(context)) {
            source::stamp(ask, &source::of(Some(&session), &std::env::current_dir().unwrap_or_default()));
        }
        // Read at each call, so that `forkdesk connect` mends a running session.
        let client =
            Client::connected(&self.target).map_err(|error| Code::Unauthenticated.because(format!("{error:#}")))?;
        client.call_patiently(operation.name, input).await.map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal,
            other => Code::Unavailable.because(format!("{other}. Nothing was decided: try again, or tell the human.")),
        })
    }
}

/// The harness's session, by which its hooks find the fork. Claude Code's goes stale, so a hook's stamp comes first.
fn session(context: &Context) -> Option<String> {
    let codex = context.meta.get("threadId").and_then(Value::as_str).map(str::to_owned);
    codex.or_else(|| std::env::var("CLAUDE_CODE_SESSION_ID").ok())
}

pub async fn serve(target: Target, toolsets: Option<String>) -> anyhow::Result<()> {
    super::tools(toolsets.as_deref())?;
    Server(Relay { target, toolsets }).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
