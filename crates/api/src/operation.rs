//! The declaration of an operation. The route, the OpenAPI document, the MCP tool and a client's call all come from it.

use crate::Access;
use forkdesk_rules::identity::Identity;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;
use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

/// Declares a constant for each operation. Its doc comment is the description that callers and models read.
macro_rules! operations {
    ($(
        $(#[doc = $line:literal])+
        $constant:ident: $input:ty => $output:ty =
            $retry:ident($name:literal, $access:expr) $(.$also:ident($($with:expr),*))*;
    )*) => {$(
        $(#[doc = $line])+
        pub const $constant: $crate::Operation<$input, $output> =
            $crate::Operation::new($name, $access, $crate::Retry::$retry, concat!($($line),+)) $(.$also($($with),*))*;
    )*};
}

/// An operation that takes an `I` and returns an `O`.
pub struct Operation<I, O> {
    pub about: About,
    types: PhantomData<fn(I) -> O>,
}

/// All that is declared of an operation, apart from its types.
#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub description: &'static str,
    pub access: Access,
    pub retry: Retry,
    /// Whether it only ends something that the agent began. No pause or quota stands in the way of that.
    pub winds_down: bool,
    /// Whether its input can hold attachments, and so may be far larger than any other.
    pub takes_files: bool,
    pub tool: Option<Tool>,
    pub input_schema: fn(&mut SchemaGenerator) -> Schema,
    pub output_schema: fn(&mut SchemaGenerator) -> Schema,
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

impl<I: JsonSchema, O: JsonSchema> Operation<I, O> {
    pub(crate) const fn new(name: &'static str, access: Access, retry: Retry, description: &'static str) -> Self {
        let about = About {
            name,
            description: description.trim_ascii_start(),
            access,
            retry,
            winds_down: false,
            takes_files: false,
            tool: None,
            input_schema: I::json_schema,
            output_schema: O::json_schema,
        };
        Self { about, types: PhantomData }
    }

    pub(crate) const fn tool(mut self, toolset: &'static str, name: &'static str) -> Self {
        self.about.tool = Some(Tool { toolset, name });
        self
    }

    pub(crate) const fn takes_files(mut self) -> Self {
        self.about.takes_files = true;
        self
    }

    pub(crate) const fn winds_down(mut self) -> Self {
        self.about.winds_down = true;
        self
    }
}

impl<I, O> Operation<I, O> {
    /// Whether `who` could call it, with a signature if it takes one.
    pub fn allows(&self, who: &Identity) -> bool {
        self.about.access.check(who, who.human).is_ok()
    }
}

impl<I, O> Display for Operation<I, O> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.about.name)
    }
}

impl Retry {
    /// Gives `input` a retry key, if it needs one and has none.
    pub fn ensure_retry_key(self, input: &mut Value, key: impl FnOnce(&Value) -> String) {
        if self == Self::Key && input.is_object() && input["key"].is_null() && input["statement"].is_null() {
            input["key"] = key(input).into();
        }
    }
}
