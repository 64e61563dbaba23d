//! The pages of the commons.

use super::access::Access;
use super::commons::{READER, TOOLSET, WRITER, write_once};
use super::fork::{cursor_back, fill_page, page_size};
use super::{Call, Operation, Stop};
use forkdesk_rules::commons::page::{self as rules, Edit, Listed, Piece, Write};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::refusal::invalid;
use forkdesk_store::{Db, Result, ledger, page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::keyed(
            "page.create",
            WRITER,
            |call, input| write(call, input, Edit::Create),
            "Start a shared page under a name that is free.",
        )
        .tool(TOOLSET, "page_create"),
        Operation::keyed(
            "page.append",
            WRITER,
            |call, input| write(call, input, Edit::Append),
            "Add text to the end of a page. It never overwrites anyone's.",
        )
        .tool(TOOLSET, "page_append"),
        Operation::keyed(
            "page.replace",
            Access::AgentOrSigned(Capability::Replace),
            |call, input| write(call, input, Edit::Replace),
            "Replace a page's whole text. Its history keeps the old.",
        )
        .tool(TOOLSET, "page_replace"),
        Operation::reading("page.get", READER, get, "Read a page, as it is or at an earlier version.")
            .tool(TOOLSET, "page_get"),
        Operation::reading("page.history", READER, history, "Who wrote what on a page, latest first.")
            .tool(TOOLSET, "page_history"),
        Operation::reading("page.list", READER, list, "List the pages, with the last to change first.")
            .tool(TOOLSET, "page_list"),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
struct Page {
    name: String,
    /// Anyone in the commons may have written it. `page.history` says who.
    text: String,
    version: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct OnePage {
    page: Page,
}

fn named(db: &dyn Db, name: &str) -> Result<Listed> {
    Ok(page::find(db, name)?.ok_or_else(|| rules::missing(name))?)
}

fn read(db: &dyn Db, name: &str, version: Option<i64>) -> Result<OnePage> {
    let listed = named(db, name)?;
    let pieces = page::pieces(db, &listed, version.unwrap_or(listed.version))?;
    let version = pieces.last().ok_or_else(|| invalid("version", "is from before the page was created"))?.version;
    Ok(OnePage { page: Page { name: listed.name, text: rules::join(&pieces), version } })
}

async fn write(call: Call, asked: Write, edit: Edit) -> Result<OnePage, Stop> {
    call.write(move |write, caller| {
        let (db, known) = (write.db, page::find(write.db, &asked.name)?);
        if !caller.identity.human {
            caller.identity.require(Capability::Commons)?;
        }
        write_once(write, &caller.identity, asked.change(edit, known.as_ref())?, || {
            Ok(asked.check(edit, known.as_ref())?)
        })?;
        read(db, &asked.name, None)
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetPage {
    name: String,
    /// The latest unless given.
    version: Option<i64>,
}

async fn get(call: Call, GetPage { name, version }: GetPage) -> Result<OnePage, Stop> {
    call.read(move |db, _| read(db, &name, version)).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetHistory {
    name: String,
    /// The `next` of the reply before.
    cursor: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct History {
    history: Vec<Piece>,
    /// Null at the page's beginning.
    next: Option<String>,
}

async fn history(call: Call, GetHistory { name, cursor }: GetHistory) -> Result<History, Stop> {
    const AT_ONCE: usize = 50;
    let before = cursor_back(cursor)?;
    call.read(move |db, _| {
        let versions = page::versions(db, &named(db, &name)?, before, AT_ONCE + 1)?;
        let pieces = fill_page(&versions, AT_ONCE, |seq| Ok(ledger::entry(db, *seq)?.as_ref().and_then(Piece::of)))?;
        let next = versions.get(pieces.len()).map(|next| (next + 1).to_string());
        Ok(History { history: pieces.into_iter().flatten().collect(), next })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListPages {
    /// The `next` of the reply before.
    cursor: Option<String>,
    /// 50 unless given, and at most 500.
    limit: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Pages {
    pages: Vec<Listed>,
    /// Null when there are no more.
    next: Option<String>,
}

async fn list(call: Call, ListPages { cursor, limit }: ListPages) -> Result<Pages, Stop> {
    let (before, limit) = (cursor_back(cursor)?, page_size(limit, 50, 500)?);
    call.read(move |db, _| {
        let mut pages = page::list(db, before, limit + 1)?;
        let next = pages.get(limit).map(|next| (next.version + 1).to_string());
        pages.truncate(limit);
        Ok(Pages { pages, next })
    })
    .await
}
