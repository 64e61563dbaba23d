//! The pages of the commons.

use super::activity::write_once;
use crate::core::paging::{cursor_back, fill_page, page_size};
use crate::core::prelude::*;
use forkdesk_api::commons::page::{Page, *};
use forkdesk_rules::commons::page::{self as rules, Edit, Listed, Piece};
use forkdesk_store::commons::page;
use forkdesk_store::ledger;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(PAGE_CREATE, |call, input| write(call, input, Edit::Create)),
        handle(PAGE_APPEND, |call, input| write(call, input, Edit::Append)),
        handle(PAGE_REPLACE, |call, input| write(call, input, Edit::Replace)),
        handle(PAGE_GET, get),
        handle(PAGE_HISTORY, history),
        handle(PAGE_LIST, list),
    ]
}

pub fn named(db: &dyn Db, name: &str) -> Result<Listed> {
    Ok(page::find(db, name)?.ok_or_else(|| rules::missing(name))?)
}

fn read(db: &dyn Db, name: &str, version: Option<i64>) -> Result<OnePage> {
    let listed = named(db, name)?;
    let pieces = page::pieces(db, &listed, version.unwrap_or(listed.version))?;
    let version = pieces.last().ok_or_else(|| invalid("version", "is from before the page was created"))?.version;
    Ok(OnePage { page: Page { name: listed.name, text: rules::join(&pieces), version } })
}

async fn write(call: Call, asked: rules::Write, edit: Edit) -> Result<OnePage, Stop> {
    call.write(move |write, who| {
        if !who.human {
            who.require(Capability::Commons)?;
        }
        let known = page::find(write.db, &asked.name)?;
        let change = asked.change(edit, known.as_ref())?;
        write_once(write, who, change, || Ok(asked.check(edit, known.as_ref())?))?;
        read(write.db, &asked.name, None)
    })
    .await
}

async fn get(call: Call, GetPage { name, version }: GetPage) -> Result<OnePage, Stop> {
    call.read(move |db, _| read(db, &name, version)).await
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

async fn list(call: Call, ListPages { cursor, limit }: ListPages) -> Result<Pages, Stop> {
    let before = cursor_back(cursor)?;
    let limit = page_size(limit, 50, 500)?;
    call.read(move |db, _| {
        let mut pages = page::list(db, before, limit + 1)?;
        let next = pages.get(limit).map(|next| (next.version + 1).to_string());
        pages.truncate(limit);
        Ok(Pages { pages, next })
    })
    .await
}
