//! MCP over standard input and output, for clients that start their servers. Calls go on to the desk over HTTP.

use crate::attach;
use crate::harness::hook::asking;
use crate::prelude::*;
use forkdesk_api::About;
use forkdesk_api::fork::FORK_RAISE;
use forkdesk_api::fork::collect::Told;
use forkdesk_client::files;
use forkdesk_client::{patience, take_told};
use forkdesk_rules::Refusal;
use forkdesk_rules::attachment::Attachment;
use forkdesk_server::transport::mcp::{Context, Server, Transport, only_looks, tools};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::io::{Stdin, Stdout};
use tokio::sync::Mutex;

/// The answers in each result that is yet to be written. It is locked from the writing until the desk has been told,
/// so that the model's next call is not handed them again.
type Unwritten = Arc<Mutex<HashMap<RequestId, (Client, Vec<Told>)>>>;

struct Relay {
    target: Target,
    toolsets: Option<String>,
    unwritten: Unwritten,
}

impl Transport for Relay {
    const HAS_A_DISK: bool = true;

    fn save(&self, file: &Attachment, bytes: &[u8]) -> Option<PathBuf> {
        files::save(file, bytes).ok()
    }

    fn toolsets(&self, _: &Context) -> Option<String> {
        self.toolsets.clone()
    }

    async fn perform(&self, operation: &'static About, mut input: Value, context: &Context) -> Result<Value, Refusal> {
        if operation.name == FORK_RAISE.about.name
            && let Some(session) = session(context, &input)
            && let Some(ask) = input.as_object_mut()
        {
            source::stamp(ask, &source::of(Some(&session), &std::env::current_dir().unwrap_or_default()));
        }
        attach::resolve_paths(&mut input).map_err(|error| Code::InvalidInput.because(format!("{error:#}")))?;
        // The token is read at each call, so that `forkdesk connect` repairs a running session.
        let client =
            Client::connected(&self.target).map_err(|error| Code::Unauthenticated.because(format!("{error:#}")))?;
        drop(self.unwritten.lock().await);
        let reply = client.call_by_name(patience(), operation.name, operation.retry, input).await;
        let mut output = reply.map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal,
            Failure::InDoubt { .. } => Code::Unavailable.because(format!("{failure}.")),
            _ => Code::Unavailable.because(format!("{failure}. Nothing was decided: try again, or tell the human.")),
        })?;
        let told = take_told(&mut output);
        if !told.is_empty() && !only_looks(operation) {
            self.unwritten.lock().await.insert(context.id.clone(), (client, told));
        }
        Ok(output)
    }
}

/// Standard input and output. An answer is collected once its result has been written there.
struct Pipes {
    inner: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    unwritten: Unwritten,
}

impl rmcp::transport::Transport<RoleServer> for Pipes {
    type Error = std::io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        let answers = if let JsonRpcMessage::Response(response) = &message { Some(response.id.clone()) } else { None };
        let writing = self.inner.send(message);
        let unwritten = Arc::clone(&self.unwritten);
        async move {
            let Some(request) = answers else { return writing.await };
            let mut unwritten = unwritten.lock().await;
            let handed = unwritten.remove(&request);
            writing.await?;
            if let Some((client, told)) = handed {
                client.collect(told).await;
            }
            Ok(())
        }
    }

    fn receive(&mut self) -> impl Future<Output = Option<ClientJsonRpcMessage>> + Send {
        self.inner.receive()
    }

    fn close(&mut self) -> impl Future<Output = std::io::Result<()>> + Send {
        self.inner.close()
    }
}

/// The harness's session, by which its hooks find the fork. That in the environment goes stale, so it comes last.
fn session(context: &Context, ask: &Value) -> Option<String> {
    let codex = context.meta.get("threadId").and_then(Value::as_str).map(str::to_owned);
    codex.or_else(|| asking::take(ask)).or_else(source::session_here)
}

pub async fn serve(target: Target, toolsets: Option<String>) -> Result<()> {
    tools(toolsets.as_deref())?;
    let unwritten = Unwritten::default();
    let inner = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout());
    let pipes = Pipes { inner, unwritten: Arc::clone(&unwritten) };
    Server(Relay { target, toolsets, unwritten }).serve(pipes).await?.waiting().await?;
    Ok(())
}
