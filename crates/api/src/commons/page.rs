//! The pages of the commons.

use super::{READER, TOOLSET, WRITER};
use crate::prelude::*;
use forkdesk_rules::commons::page::{Listed, Piece, Write};
use forkdesk_rules::identity::Capability;

operations! {
    /// Start a shared page under a name that is free.
    PAGE_CREATE: Write => OnePage = Key("page.create", WRITER).tool(TOOLSET, "page_create");
    /// Add text to the end of a page. It never overwrites anyone's text.
    PAGE_APPEND: Write => Appended = Key("page.append", WRITER).tool(TOOLSET, "page_append");
    /// Replace a page's whole text. The old text stays in its history.
    PAGE_REPLACE: Write => OnePage = Key("page.replace", Access::AgentOrSigned(Capability::Replace))
        .tool(TOOLSET, "page_replace");
    /// Read a page, as it is or at an earlier version.
    PAGE_GET: GetPage => OnePage = Read("page.get", READER).tool(TOOLSET, "page_get");
    /// List who wrote what on a page, latest first.
    PAGE_HISTORY: GetHistory => History = Read("page.history", READER).tool(TOOLSET, "page_history");
    /// List the pages, with the last to change first.
    PAGE_LIST: ListPages => Pages = Read("page.list", READER).tool(TOOLSET, "page_list");
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PageText {
    pub name: String,
    /// Anyone in the commons may have written it. `page.history` says who.
    pub text: String,
    pub version: i64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OnePage {
    pub page: PageText,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Appended {
    /// `page.get` has its text.
    pub page: Listed,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetPage {
    pub name: String,
    /// The version to read. The default is the latest.
    pub version: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetHistory {
    pub name: String,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct History {
    pub history: Vec<Piece>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPages {
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, and at most 500.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pages {
    pub pages: Vec<Listed>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
}
