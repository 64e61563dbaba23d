//! The pages of the commons.

use super::activity::write_once;
use crate::core::paging::{cursor_back, fill_page, page_size};
use crate::core::prelude::*;
use forkdesk_api::commons::page::*;
use forkdesk_rules::commons::page::{self as rules, Edit, Listed, Piece};
use forkdesk_store::commons::page;
use forkdesk_store::ledger;

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(PAGE_CREATE, |write, who, asked| write_whole(write, who, &asked, Edit::Create)),
        handle_write(PAGE_APPEND, append),
        handle_write(PAGE_REPLACE, |write, who, asked| write_whole(write, who, &asked, Edit::Replace)),
        handle_read(PAGE_GET, get),
        handle_read(PAGE_HISTORY, history),
        handle_read(PAGE_LIST, list),
    ]
}

pub fn named(db: &dyn Db, name: &str) -> Result<Listed> {
    Ok(page::find(db, name)?.ok_or_else(|| rules::missing(name))?)
}

fn read(db: &dyn Db, name: &str, version: Option<i64>) -> Result<OnePage> {
    let listed = named(db, name)?;
    let pieces = page::pieces(db, &listed, version.unwrap_or(listed.version))?;
    let version = pieces.last().ok_or_else(|| invalid("version", "is from before the page was created"))?.version;
    Ok(OnePage { page: PageText { name: listed.name, text: rules::join(&pieces), version } })
}

fn append(write: &mut Write, who: &Identity, asked: rules::Write) -> Result<Appended> {
    write_page(write, who, &asked, Edit::Append)?;
    Ok(Appended { page: named(write.db, &asked.name)? })
}

fn write_whole(write: &mut Write, who: &Identity, asked: &rules::Write, edit: Edit) -> Result<OnePage> {
    write_page(write, who, asked, edit)?;
    read(write.db, &asked.name, None)
}

fn write_page(write: &mut Write, who: &Identity, asked: &rules::Write, edit: Edit) -> Result<()> {
    if !who.human {
        who.require(Capability::Commons)?;
    }
    let known = page::find(write.db, &asked.name)?;
    let change = asked.change(edit, known.as_ref())?;
    write_once(write, who, change, || Ok(asked.check(edit, known.as_ref())?)).map(drop)
}

fn get(Read { db, .. }: Read, GetPage { name, version }: GetPage) -> Result<OnePage> {
    read(db, &name, version)
}

fn history(Read { db, .. }: Read, GetHistory { name, cursor }: GetHistory) -> Result<History> {
    const AT_ONCE: usize = 50;
    let before = cursor_back(cursor)?;
    let versions = page::versions(db, &named(db, &name)?, before, AT_ONCE + 1)?;
    let pieces = fill_page(&versions, AT_ONCE, |seq| Ok(ledger::entry(db, *seq)?.as_ref().and_then(Piece::of)))?;
    let next = versions.get(pieces.len()).map(|next| (next + 1).to_string());
    Ok(History { history: pieces.into_iter().flatten().collect(), next })
}

fn list(Read { db, .. }: Read, ListPages { cursor, limit }: ListPages) -> Result<Pages> {
    let before = cursor_back(cursor)?;
    let limit = page_size(limit, 50, 500)?;
    let mut pages = page::list(db, before, limit + 1)?;
    let next = pages.get(limit).map(|next| (next.version + 1).to_string());
    pages.truncate(limit);
    Ok(Pages { pages, next })
}
