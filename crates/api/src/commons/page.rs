//! The pages of the commons.

use super::{READER, TOOLSET, WRITER};
use crate::prelude::*;
use forkdesk_rules::commons::page::{Listed, Piece, Write};
use forkdesk_rules::identity::Capability;

operations! {
    /// Start a shared page under a name that is free.
    PAGE_CREATE: Write => OnePage = Key("page.create", WRITER).tool(TOOLSET, "page_create");
    /// Add text to the end of a page. It never overwrites anyone's.
    PAGE_APPEND: Write => OnePage = Key("page.append", WRITER).tool(TOOLSET, "page_append");
    /// Replace a page's whole text. Its history keeps the old.
    PAGE_REPLACE: Write => OnePage = Key("page.replace", Access::AgentOrSigned(Capability::Replace))
        .tool(TOOLSET, "page_replace");
    /// Read a page, as it is or at an earlier version.
    PAGE_GET: GetPage => OnePage = Read("page.get", READER).tool(TOOLSET, "page_get");
    /// Who wrote what on a page, latest first.
    PAGE_HISTORY: GetHistory => History = Read("page.history", READER).tool(TOOLSET, "page_history");
    /// List the pages, with the last to change first.
    PAGE_LIST: ListPages => Pages = Read("page.list", READER).tool(TOOLSET, "page_list");
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Page {
    pub name: String,
    /// Anyone in the commons may have written it. `page.history` says who.
    pub text: String,
    pub version: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OnePage {
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetPage {
    pub name: String,
    /// The latest unless given.
    pub version: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetHistory {
    pub name: String,
    /// The `next` of the reply before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct History {
    pub history: Vec<Piece>,
    /// Null at the page's beginning.
    pub next: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPages {
    /// The `next` of the reply before.
    pub cursor: Option<String>,
    /// 50 unless given, and at most 500.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pages {
    pub pages: Vec<Listed>,
    /// Null when there are no more.
    pub next: Option<String>,
}
