//! The declaration of one operation.

use super::access::Access;
use super::{Call, Request, Stop};
use crate::desk::Desk;
use crate::http::metrics::METRICS;
use forkdesk_rules::{Refusal, digest, input};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Instant;

type Handler = Box<dyn Fn(Call, Value) -> Pin<Box<dyn Future<Output = Result<Value, Stop>> + Send>> + Send + Sync>;

pub struct Operation {
    pub name: &'static str,
    pub description: &'static str,
    pub access: Access,
    pub tool: Option<Tool>,
    pub input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
    handler: Handler,
}

/// How an operation appears over MCP.
#[derive(Debug, Clone, Copy)]
pub struct Tool {
    pub toolset: &'static str,
    pub name: &'static str,
    pub read_only: bool,
}

impl Tool {
    /// The toolset that a client gets unless it names others.
    pub const DEFAULT: &'static str = "default";

    pub fn reading(toolset: &'static str, name: &'static str) -> Self {
        Self { toolset, name, read_only: true }
    }

    pub fn writing(toolset: &'static str, name: &'static str) -> Self {
        Self { toolset, name, read_only: false }
    }
}

impl Operation {
    pub fn new<I, O, F>(
        name: &'static str,
        access: Access,
        handler: fn(Call, I) -> F,
        description: &'static str,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema,
        F: Future<Output = Result<O, Stop>> + Send + 'static,
    {
        Self {
            name,
            description,
            access,
            tool: None,
            input_schema: I::json_schema,
            output_schema: O::json_schema,
            handler: Box::new(move |call, input| {
                Box::pin(async move { Ok(digest::to_json(&handler(call, input::read(input)?).await?)) })
            }),
        }
    }

    pub fn tool(self, tool: Tool) -> Self {
        Self { tool: Some(tool), ..self }
    }

    /// The one way in, from every door.
    pub async fn perform(&'static self, desk: &Arc<Desk>, request: Request) -> Result<Value, Refusal> {
        let (began, client) = (Instant::now(), request.address);
        let outcome = async {
            let (call, input) = Call::begin(desk, self.name, self.access, request).await?;
            (self.handler)(call, input).await
        };
        let answer = match outcome.await {
            Ok(output) | Err(Stop::Repeated(output)) => Ok(output),
            Err(Stop::Refused(refusal)) => Err(refusal),
        };
        // Only the code is recorded, since a refusal's message may quote the input.
        let code = answer.as_ref().err().map(|refusal| digest::to_json(&refusal.code));
        let (outcome, took) = (code.as_ref().and_then(Value::as_str).unwrap_or("ok"), began.elapsed());
        METRICS.performed(self.name, outcome, took);
        if desk.config.log_operations {
            tracing::info!(operation = self.name, outcome, %client, seconds = took.as_secs_f64(), "performed");
        }
        answer
    }
}
