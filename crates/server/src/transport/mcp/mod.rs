//! The MCP transport. Its tools come from the table of operations. `http` here and `forkdesk mcp` differ only in how
//! a call reaches the desk.

mod files;
mod fit;
pub(super) mod http;

use crate::core::prelude::*;
use crate::features::FEATURES;
use forkdesk_api::attachment::ATTACHMENT_GET;
use forkdesk_api::fork::wait::FORK_WAIT;
use forkdesk_api::fork::{FORK_GET, FORK_RAISE};
use forkdesk_api::{About, Retry, Tool};
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::text;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use schemars::generate::SchemaSettings;
use std::path::PathBuf;

pub const GUIDANCE: &str = include_str!("guidance.md");

/// Clients give up on a silent call after a minute or so.
const LONGEST_WAIT_SECONDS: f64 = 45.0;
/// A longer list would leave little room for each item, and the caller can ask for the next page.
const LONGEST_LIST: u64 = 50;
/// The argument by which a tool that only reads gives the rest of a shortened result.
const PART: &str = "part";
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

pub type Context = RequestContext<RoleServer>;

pub trait Transport: Send + Sync + 'static {
    /// Whether it runs beside the model's harness, and so reads an attachment from a `path`.
    const HAS_A_DISK: bool = false;

    /// Puts a file where the harness can open it.
    fn save(&self, _: &Attachment, _: &[u8]) -> Option<PathBuf> {
        None
    }

    /// The toolsets that the client named, with commas between.
    fn toolsets(&self, context: &Context) -> Option<String>;

    fn perform(
        &self,
        operation: &'static About,
        input: Value,
        context: &Context,
    ) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

pub struct Server<T>(pub T);

/// The default tools, and those of the named toolsets.
pub fn tools(toolsets: Option<&str>) -> Result<Vec<(&'static About, Tool)>, Refusal> {
    let all = || FEATURES.operations().filter_map(|operation| Some((operation, operation.tool?)));
    let named: Vec<&str> =
        toolsets.unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    if let Some(unknown) = named.iter().find(|name| all().all(|(_, tool)| tool.toolset != **name)) {
        let known = std::collections::BTreeSet::from_iter(all().map(|(_, tool)| tool.toolset));
        return Err(invalid("toolsets", format!("names {:?}, which is not one of {known:?}", text::clip(unknown, 40))));
    }
    Ok(all().filter(|(_, tool)| tool.toolset == Tool::DEFAULT || named.contains(&tool.toolset)).collect())
}

/// Sessions share a token, so when one of them reads a fork, the one that asked may not have been told.
pub fn only_looks(operation: &About) -> bool {
    operation.name == FORK_GET.about.name
}

pub fn is_tool(name: &str) -> bool {
    FEATURES.operations().any(|operation| operation.tool.is_some_and(|tool| tool.name == name))
}

fn describe((operation, tool): (&About, Tool), has_a_disk: bool) -> rmcp::model::Tool {
    // Several clients cannot follow `$ref`.
    let mut schemas =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = (operation.input_schema)(&mut schemas).to_value();
    files::simplify_schema(&mut schema, has_a_disk);
    if operation.retry == Retry::Read {
        schema["properties"][PART] = json!({"type": "string", "description": "Only as a shortened result says."});
    }
    let schema = schema.as_object().cloned().unwrap_or_default();
    // Codex cancels a call to a tool that does not say it is harmless.
    let hints = ToolAnnotations::new().read_only(operation.retry == Retry::Read).destructive(false).open_world(false);
    rmcp::model::Tool::new(tool.name, operation.description, schema).with_annotations(hints)
}

fn adapt_input(operation: &About, input: JsonObject, context: &Context) -> Value {
    let mut input = Value::from(input);
    if operation.name == FORK_WAIT.about.name
        && input["timeout"].as_f64().is_some_and(|asked| asked > LONGEST_WAIT_SECONDS)
    {
        input["timeout"] = LONGEST_WAIT_SECONDS.into();
    }
    if operation.name == FORK_RAISE.about.name && input["weighs_precedent"].is_null() {
        input["weighs_precedent"] = true.into();
    }
    if input["limit"].as_u64().is_some_and(|asked| asked > LONGEST_LIST) {
        input["limit"] = LONGEST_LIST.into();
    }
    // A harness that retries a call keeps its id, so the retry gets the same retry key.
    if let Some(Value::String(call)) = context.meta.get("claudecode/toolUseId") {
        operation.retry.ensure_retry_key(&mut input, |input| {
            format!("{} {}", text::clip(call, 100), digest::hash(digest::canonical(input)))
        });
    }
    input
}

/// A model should not pay to read back what it wrote, such as its fork's context on every wait.
fn adapt_output(operation: &About, tool: Tool, mut output: Value) -> Value {
    crate::commons::acknowledge_briefly(operation, &mut output);
    if let Some(fork) = output.get_mut("fork").and_then(Value::as_object_mut).filter(|_| tool.toolset == Tool::DEFAULT)
    {
        fork.retain(|field, _| !["context", "background", "salt", "form", "form_order"].contains(&field.as_str()));
    }
    output
}

/// Keeps a client that asked for progress from giving up on a wait. Never returns.
async fn report_progress(context: &Context) {
    if let Some(token) = context.meta.get_progress_token() {
        for beat in 0_u32.. {
            let _ = context.peer.notify_progress(ProgressNotificationParam::new(token.clone(), beat.into())).await;
            tokio::time::sleep(PROGRESS_EVERY).await;
        }
    }
    std::future::pending().await
}

impl<T: Transport> Server<T> {
    fn offered(&self, context: &Context) -> Result<Vec<(&'static About, Tool)>, ErrorData> {
        tools(self.0.toolsets(context).as_deref()).map_err(|refusal| ErrorData::invalid_params(refusal.message, None))
    }
}

impl<T: Transport> ServerHandler for Server<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("forkdesk", env!("CARGO_PKG_VERSION")))
            .with_instructions(GUIDANCE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.offered(&context)?.into_iter().map(|tool| describe(tool, T::HAS_A_DISK)).collect();
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(60_000).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let found = self.offered(&context)?.into_iter().find(|(_, tool)| tool.name == request.name);
        let (operation, tool) =
            found.ok_or_else(|| ErrorData::invalid_params("There is no such tool. List the tools.", None))?;
        let only_reads = operation.retry == Retry::Read;
        let mut arguments = request.arguments.unwrap_or_default();
        let part = if only_reads { arguments.shift_remove(PART) } else { None };
        let input = adapt_input(operation, arguments, &context);
        let is_wait = operation.name == FORK_WAIT.about.name;
        // Cancelling ends the call and leaves the fork as it is.
        let mut outcome = tokio::select! {
            outcome = self.0.perform(operation, input, &context) => outcome,
            () = report_progress(&context), if is_wait => unreachable!("progress never ends"),
            () = context.ct.cancelled() => return Err(ErrorData::internal_error("The call was cancelled.", None)),
        };
        let mut shown = Vec::new();
        match &mut outcome {
            Ok(output) if is_wait => shown = files::from_the_human(&self.0, output, &context).await,
            Ok(output) if operation.name == ATTACHMENT_GET.about.name => {
                return Ok(CallToolResult::success(files::by_itself(&self.0, output)).into());
            }
            _ => {}
        }
        let result = outcome.and_then(|output| {
            let mut output = adapt_output(operation, tool, output);
            if let Some(part) = part.as_ref().and_then(Value::as_str).filter(|part| !part.is_empty()) {
                return fit::read_on(&output, part);
            }
            fit::fit(&mut output, only_reads);
            Ok(output)
        });
        Ok(match result {
            Ok(output) => {
                let mut result = CallToolResult::structured(output);
                result.content.extend(shown);
                result
            }
            Err(refusal) => CallToolResult::structured_error(json!({"error": refusal})),
        }
        .into())
    }
}
