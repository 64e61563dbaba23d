//! An operation together with the code that performs it.

use super::Request;
use super::metrics::METRICS;
use crate::core::prelude::*;
use forkdesk_api::fork::collect;
use forkdesk_api::{About, Access, Operation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::pin::Pin;
use std::time::Instant;

type Handler = Box<dyn Fn(Call, Value) -> Pin<Box<dyn Future<Output = Result<Value, Stop>> + Send>> + Send + Sync>;

pub struct Handled {
    pub about: About,
    handler: Handler,
}

/// Something that the page's script calls at `/ui/<name>`. Any signed-in human may, and it is no part of the API.
pub struct Endpoint {
    pub name: &'static str,
    handler: Handler,
}

fn on_json<I, O, F>(handler: fn(Call, I) -> F) -> Handler
where
    I: DeserializeOwned + Send + 'static,
    O: Serialize,
    F: Future<Output = Result<O, Stop>> + Send + 'static,
{
    Box::new(move |call, input| {
        Box::pin(async move { Ok(digest::to_json(&handler(call, input::read(input)?).await?)) })
    })
}

pub fn handle<
    I: DeserializeOwned + Send + 'static,
    O: Serialize,
    F: Future<Output = Result<O, Stop>> + Send + 'static,
>(
    operation: Operation<I, O>,
    handler: fn(Call, I) -> F,
) -> Handled {
    Handled { about: operation.about, handler: on_json(handler) }
}

impl Endpoint {
    pub fn new<
        I: DeserializeOwned + Send + 'static,
        O: Serialize,
        F: Future<Output = Result<O, Stop>> + Send + 'static,
    >(
        name: &'static str,
        handler: fn(Call, I) -> F,
    ) -> Self {
        Self { name, handler: on_json(handler) }
    }

    pub async fn perform(&self, desk: &Arc<Desk>, request: Request) -> Result<Value, Stop> {
        let (call, input) = Call::begin(desk, "ui", Access::Human, request).await?;
        (self.handler)(call, input).await
    }
}

impl Handled {
    /// The one way in, from every door.
    pub async fn perform(&self, desk: &Arc<Desk>, request: Request) -> Result<Value, Refusal> {
        let (began, client) = (Instant::now(), request.address);
        let outcome = async {
            let (mut call, input) = Call::begin(desk, self.about.name, self.about.access, request).await?;
            call.winds_down = self.about.winds_down;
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
        let refused = answer.as_ref().err().map(|refusal| refusal.code);
        let took = began.elapsed();
        METRICS.performed(self.about.name, refused, took);
        if desk.config.log_operations {
            let outcome = super::metrics::outcome(refused);
            tracing::info!(operation = self.about.name, outcome, %client, seconds = took.as_secs_f64(), "performed");
        }
        answer
    }
}
