//! Decision records as files: `import`, and `export --adr`.

mod export;
mod files;
mod huginn;
mod import;
mod known;
mod lineage;
mod madr;
mod page_desk;
mod project;
mod questions;
mod read;
mod records;
mod report;

pub use export::export;
pub use import::Import;

use forkdesk_api::precedent::{ListPrecedents, PRECEDENT_LIST};
use forkdesk_client::{Client, Failure};
use forkdesk_rules::Timestamp;
use forkdesk_rules::precedent::Precedent;

/// Every decision that the caller may read, oldest first.
pub async fn decisions(
    client: &Client,
    campaign: Option<String>,
    since: Option<Timestamp>,
) -> Result<Vec<Precedent>, Failure> {
    let mut all = Vec::new();
    let mut list = ListPrecedents { campaign, since, cursor: None, limit: Some(500) };
    loop {
        let page = client.call_patiently(PRECEDENT_LIST, &list).await?;
        all.extend(page.precedents);
        list.cursor = page.next;
        if list.cursor.is_none() {
            return Ok(all);
        }
    }
}
