//! An operation together with the code that performs it.

use super::Request;
use super::metrics::{self, METRICS};
use crate::core::prelude::*;
use forkdesk_api::fork::collect;
use forkdesk_api::{About, Access, Operation};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use std::time::Instant;

type Handler = Box<dyn Fn(Call, Value) -> BoxFuture<'static, Result<JsonText, Stop>> + Send + Sync>;
type Writer<I, O> = fn(&mut Write, &Identity, I) -> Result<O>;

/// What a handler gave. Most is sent as it is, so it is never made into a tree of values.
pub struct JsonText(pub String);

impl JsonText {
    fn of(output: &impl Serialize) -> Self {
        Self(serde_json::to_string(output).expect("our types have string keys and no failing serialiser"))
    }

    /// Adds a field to an object that has some already.
    fn with(mut self, name: &str, value: &impl Serialize) -> Self {
        self.0.pop();
        Self(self.0 + &format!(",\"{name}\":{}}}", Self::of(value).0))
    }

    pub fn parse(&self) -> Value {
        serde_json::from_str(&self.0).expect("no output nests much deeper than an input may")
    }
}

pub struct Handled {
    pub about: About,
    handler: Handler,
}

/// Something that the page's script calls at `/ui/<name>`. It is no part of the API.
pub struct Endpoint {
    pub name: &'static str,
    access: Access,
    handler: Handler,
}

/// What an operation that only reads is given.
pub struct Read<'a> {
    pub db: &'a dyn Db,
    pub desk: &'a Desk,
    pub who: &'a Identity,
}

/// The future that a handler returns.
pub trait Reply<O>: Future<Output = Result<O, Stop>> + Send + 'static {}
impl<O, F: Future<Output = Result<O, Stop>> + Send + 'static> Reply<O> for F {}

/// What a handler takes.
pub trait Input: DeserializeOwned + Send + 'static {}
impl<I: DeserializeOwned + Send + 'static> Input for I {}

/// What a handler gives.
pub trait Output: Serialize + Send + 'static {}
impl<O: Serialize + Send + 'static> Output for O {}

fn on_json<I: Input, O: Output, F: Reply<O>>(handler: impl Fn(Call, I) -> F + Copy + Send + Sync + 'static) -> Handler {
    Box::new(move |call, input| Box::pin(async move { Ok(JsonText::of(&handler(call, input::read(input)?).await?)) }))
}

pub fn handle<I: Input, O: Output, F: Reply<O>>(operation: Operation<I, O>, handler: fn(Call, I) -> F) -> Handled {
    Handled { about: operation.about, handler: on_json(handler) }
}

/// Handles an operation that is one read and nothing else.
pub fn handle_read<I: Input, O: Output>(operation: Operation<I, O>, work: fn(Read, I) -> Result<O>) -> Handled {
    let handler = move |call: Call, input| async move {
        let desk = Arc::clone(&call.desk);
        call.read(move |db, who| work(Read { db, desk: &desk, who }, input)).await
    };
    Handled { about: operation.about, handler: on_json(handler) }
}

/// Handles an operation that is one write and nothing else.
pub fn handle_write<I: Input, O: Output>(operation: Operation<I, O>, work: Writer<I, O>) -> Handled {
    let handler = move |call: Call, input| async move { call.write(move |write, who| work(write, who, input)).await };
    Handled { about: operation.about, handler: on_json(handler) }
}

impl Endpoint {
    /// For any human who is signed in.
    pub fn new<I: Input, O: Output, F: Reply<O>>(name: &'static str, handler: fn(Call, I) -> F) -> Self {
        Self { name, access: Access::Human, handler: on_json(handler) }
    }

    pub fn for_anyone(self) -> Self {
        Self { access: Access::Anyone, ..self }
    }

    pub async fn perform(&self, desk: &Arc<Desk>, request: Request) -> Result<JsonText, Stop> {
        let (call, input) = Call::begin(desk, "ui", self.access, request).await?;
        (self.handler)(call, input).await
    }
}

impl Handled {
    /// Every transport performs an operation through this.
    pub async fn perform(&self, desk: &Arc<Desk>, request: Request) -> Result<JsonText, Refusal> {
        let began = Instant::now();
        let client = request.address;
        let outcome = async {
            let (mut call, input) = Call::begin(desk, self.about.name, self.about.access, request).await?;
            call.winds_down = self.about.winds_down;
            let left_to_collect = call.left_to_collect.clone();
            let output = (self.handler)(call, input).await?;
            let output = match left_to_collect.as_ref().and_then(|left| left.get()) {
                Some(told) if !told.is_empty() => output.with(collect::FIELD, told),
                _ => output,
            };
            debug_assert_eq!(output.0, output.parse().to_string(), "a field is written twice");
            Ok(output)
        };
        let answer = match outcome.await {
            Ok(output) => Ok(output),
            Err(Stop::Repeated(output)) => Ok(JsonText::of(&output)),
            Err(Stop::Refused(refusal)) => Err(refusal),
        };
        // Only the code is recorded, since a refusal's message may quote the input.
        let refused = answer.as_ref().err().map(|refusal| refusal.code);
        let took = began.elapsed();
        METRICS.performed(self.about.name, refused, took);
        if desk.config.log_operations {
            let outcome = metrics::outcome(refused);
            tracing::info!(operation = self.about.name, outcome, %client, seconds = took.as_secs_f64(), "performed");
        }
        answer
    }
}
