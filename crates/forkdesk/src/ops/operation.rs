//! The declaration of one operation.

use super::access::Access;
use super::{Call, Request, Stop, collect};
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
    pub retry: Retry,
    /// Whether it only ends something that the agent began. No pause or quota stands in the way of that.
    pub winds_down: bool,
    pub tool: Option<Tool>,
    pub input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
    handler: Handler,
}

/// What a client does when a call got no reply, and so may or may not have taken effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Retry {
    /// Call again. It only reads.
    Read,
    /// Send the same input again. What is done already is not done twice.
    Same,
    /// Send a `key` from the first try, and the same one again. A human sends the same statement again instead.
    Key,
    /// Send the same signed statement again.
    Statement,
    /// Do not call again: if the first call took effect, a second is refused.
    Never,
}

/// How an operation appears over MCP.
#[derive(Debug, Clone, Copy)]
pub struct Tool {
    pub toolset: &'static str,
    pub name: &'static str,
}

impl Tool {
    /// The toolset that a client gets unless it names others.
    pub const DEFAULT: &'static str = "default";
}

/// An operation is declared by naming how it is retried, so none can leave that out.
macro_rules! constructors {
    ($($constructor:ident => $retry:ident),*) => {$(
        pub fn $constructor<I, O, F>(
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
                retry: Retry::$retry,
                winds_down: false,
                tool: None,
                input_schema: I::json_schema,
                output_schema: O::json_schema,
                handler: Box::new(move |call, input| {
                    Box::pin(async move { Ok(digest::to_json(&handler(call, input::read(input)?).await?)) })
                }),
            }
        }
    )*};
}

impl Operation {
    constructors!(reading => Read, repeatable => Same, keyed => Key, signed => Statement, unrepeatable => Never);

    pub fn tool(self, toolset: &'static str, name: &'static str) -> Self {
        Self { tool: Some(Tool { toolset, name }), ..self }
    }

    pub fn winds_down(self) -> Self {
        Self { winds_down: true, ..self }
    }

    /// Gives `input` the key that makes a retry safe, if it needs one and has none.
    pub fn ensure_key(&self, input: &mut Value, key: impl FnOnce(&Value) -> String) {
        if self.retry == Retry::Key && input.is_object() && input["key"].is_null() && input["statement"].is_null() {
            input["key"] = key(input).into();
        }
    }

    /// The one way in, from every door.
    pub async fn perform(&'static self, desk: &Arc<Desk>, request: Request) -> Result<Value, Refusal> {
        let (began, client) = (Instant::now(), request.address);
        let outcome = async {
            let (mut call, input) = Call::begin(desk, self.name, self.access, request).await?;
            call.winds_down = self.winds_down;
            let left_to_collect = call.left_to_collect.clone();
            let mut output = (self.handler)(call, input).await?;
            if let Some(told) = left_to_collect.as_ref().and_then(|left| left.get()).filter(|told| !told.is_empty()) {
                output[collect::FIELD] = digest::to_json(told);
            }
            Ok(output)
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
