//! The declaration of a page.

use super::Wanted;
use crate::core::feature::State;
use crate::core::prelude::*;
use forkdesk_api::{Access, Operation};
use futures_util::future::BoxFuture;

type Prepare = for<'a> fn(&'a Desk, &'a Wanted) -> BoxFuture<'a, Option<State>>;

pub struct Page {
    /// A path that ends in `{id}` matches any id.
    pub path: &'static str,
    pub name: &'static str,
    pub menu: Menu,
    pub access: Access,
    pub render: fn(&View) -> Result<Markup>,
    /// Slow work that is done before the store is read. Its result is [`View::prepared`].
    pub prepare: Option<Prepare>,
}

pub enum Menu {
    Never,
    Always,
    /// The link is hidden until this gives a count for it, which may be 0.
    OnceUsed(fn(&View) -> Result<Option<i64>>),
}

impl Page {
    pub fn new(path: &'static str, name: &'static str, menu: Menu, render: fn(&View) -> Result<Markup>) -> Self {
        Self { path, name, menu, access: Access::Human, render, prepare: None }
    }

    /// Shows the page only to those who could call this operation.
    pub fn needs<I, O>(self, operation: Operation<I, O>) -> Self {
        Self { access: operation.about.access, ..self }
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.path.strip_suffix("{id}").map_or(self.path == path, |start| path.starts_with(start))
    }
}
