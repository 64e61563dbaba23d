//! Long lists, a page at a time.

use crate::core::prelude::*;

/// A caller's `limit`. One above `most` is lowered, since the reply says when there is more.
pub fn page_size(limit: Option<i64>, usual: usize, most: usize) -> Result<usize, Refusal> {
    let Some(limit) = limit else { return Ok(usual) };
    input::within("limit", limit, 1..=i64::MAX).map_err(|_| invalid("limit", format!("must be from 1 to {most}")))?;
    Ok(usize::try_from(limit).map_or(most, |limit| limit.min(most)))
}

pub fn cursor(cursor: Option<String>) -> Result<i64, Refusal> {
    let Some(cursor) = cursor else { return Ok(0) };
    cursor.parse().map_err(|_| invalid("cursor", "must be the `next` of an earlier page"))
}

/// Reads the cursor of a list that has the latest first.
pub fn cursor_back(given: Option<String>) -> Result<i64, Refusal> {
    if given.is_some() { cursor(given) } else { Ok(i64::MAX) }
}

/// Loads the first `limit` of `ids`, or fewer if they make a large reply.
pub fn fill_page<I, T: Serialize>(ids: &[I], limit: usize, load: impl Fn(&I) -> Result<T>) -> Result<Vec<T>> {
    const PAGE_BYTES: usize = 8 << 20;
    let mut page = Vec::new();
    let mut bytes = 0;
    for id in ids.iter().take(limit) {
        let item = load(id)?;
        bytes += serde_json::to_vec(&item).map_or(0, |json| json.len());
        page.push(item);
        if bytes > PAGE_BYTES {
            break;
        }
    }
    Ok(page)
}
