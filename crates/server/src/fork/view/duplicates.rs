//! The open questions, to choose from when marking a duplicate.

use crate::core::prelude::*;
use crate::core::view::{Wanted, with_view};
use forkdesk_rules::text::{Strictness, clip, reveal};

/// The open questions, one line each, to choose from when marking a duplicate.
pub async fn questions(call: Call, _: Nothing) -> Result<Value, Stop> {
    let line = |fork: &Fork| {
        let line = clip(&format!("{}: {}", fork.asker, fork.content().title), 100);
        json!({"id": fork.id, "line": reveal(&line, Strictness::Prose)})
    };
    let list = move |view: &View<'_>| Ok(json!({"questions": Vec::from_iter(view.open_questions()?.iter().map(line))}));
    with_view(call, Wanted::default(), None, list).await
}
