//! Reads what changed in a mind. Huginn pushes nothing, so its count of receipts is polled.

use super::mirror;
use crate::core::prelude::*;
use anyhow::Result;
use forkdesk_huginn::{Document, Mind, Outcome, Ref, Resolution, Selection, View};
use forkdesk_store::{mind, setting};

/// How many documents go in one query by id, and in one turn at the writer.
const AT_ONCE: usize = 100;

/// `read_up_to` is the last batch that is mirrored. With none, as after a start, everything is read.
pub async fn changes(desk: &Arc<Desk>, mind: &Mind, receipts: u64, read_up_to: &mut Option<u64>) -> Result<()> {
    if *read_up_to == Some(receipts) {
        return Ok(());
    }
    let first_seen = first_seen(desk, mind, receipts).await?;
    // A count that fell means a store that was restored or replaced.
    let touched = match read_up_to.filter(|read| *read < receipts) {
        Some(read) => touched_since(mind, read).await?,
        None => None,
    };
    let views = match touched {
        Some(ids) => by_id(mind, ids).await?,
        None => {
            questions(desk, mind).await?;
            mind.query_all(&Selection::of(&["ruling"])).await?
        }
    };
    let answered = views.iter().filter_map(|view| match &view.document {
        Document::Ruling(ruling) => ruling.answers.clone(),
        _ => None,
    });
    let asked = by_id(mind, answered.collect()).await?.into_iter().filter_map(|view| match view.document {
        Document::Question(question) => Some((view.id.id, question)),
        _ => None,
    });
    let asked = Arc::new(BTreeMap::from_iter(asked));
    store(desk, mind, &views, move |write, instance, view| {
        mirror::question(write, instance, view)?;
        mirror::ruling(write, instance, view, &asked, first_seen)
    })
    .await?;
    *read_up_to = Some(receipts);
    Ok(())
}

/// The mind's count of receipts when this desk first saw it. Rulings up to there are history, and not suspect.
async fn first_seen(desk: &Arc<Desk>, mind: &Mind, receipts: u64) -> Result<u64> {
    let name = format!("first_seen {}", mind.instance());
    let noted = desk.store.write(move |tx| {
        let known = setting::get(tx.db, &name)?.and_then(|known| known.parse().ok());
        let first = known.unwrap_or(receipts).min(receipts);
        setting::set(tx.db, &name, Some(&first.to_string()))?;
        Ok(first)
    });
    Ok(noted.await?)
}

/// Mirrors every open question, and closes the forks of those that are open no more.
async fn questions(desk: &Arc<Desk>, mind: &Mind) -> Result<()> {
    let open = mind.query_all(&Selection::of(&["question"]).in_force()).await?;
    store(desk, mind, &open, mirror::question).await?;
    let instance = mind.instance().to_owned();
    let mut missing = BTreeSet::from_iter(desk.store.read(move |db| mind::open_questions(db, &instance)).await?);
    for view in &open {
        missing.remove(&view.id.id);
    }
    let ended = by_id(mind, missing.clone()).await?;
    store(desk, mind, &ended, mirror::question).await?;
    for view in &ended {
        missing.remove(&view.id.id);
    }
    for id in missing {
        if mind.view(&Ref::of(&id)).await?.is_none() {
            store(desk, mind, &[id], |write, instance, id| mirror::vanished(write, instance, id)).await?;
        }
    }
    Ok(())
}

/// The questions and rulings that were written or resolved after a batch. `None` if it could be any of them.
async fn touched_since(mind: &Mind, ordinal: u64) -> Result<Option<BTreeSet<String>>> {
    let mut selection = Selection::of(&["question", "ruling", "resolution"]).descending().limit(10);
    let mut touched = BTreeSet::new();
    // Past so many pages, reading everything is no more work.
    for _ in 0..20 {
        let page = mind.query(&selection).await?;
        for view in &page.views {
            match &view.document {
                _ if view.admission.ordinal <= ordinal => return Ok(Some(touched)),
                Document::Resolution(Resolution { outcome: Outcome::Moved { .. }, .. }) => return Ok(None),
                Document::Resolution(resolution) => touched.extend(final_subject(&resolution.subject.id)),
                _ => touched.extend([view.id.id.clone()]),
            }
        }
        if page.next.is_none() {
            return Ok(Some(touched));
        }
        selection = selection.cursor(page.next);
    }
    Ok(None)
}

/// The question or ruling that an id is, or that it is a resolution of, such as `demo:resolution:question.db.n1`.
fn final_subject(id: &str) -> Option<String> {
    let (root, rest) = id.split_once(':')?;
    let mut pieces = rest.split([':', '.']).skip_while(|piece| *piece == "resolution");
    let kind = pieces.next().filter(|kind| ["question", "ruling"].contains(kind))?;
    Some(format!("{root}:{kind}:{}", pieces.next()?))
}

/// The oldest come first.
async fn by_id(mind: &Mind, ids: BTreeSet<String>) -> Result<Vec<View>> {
    let mut views = Vec::new();
    for ids in Vec::from_iter(ids).chunks(AT_ONCE) {
        views.extend(mind.query_all(&Selection::of(&[]).keys(ids.into())).await?);
    }
    views.sort_by_key(|view| view.admission.ordinal);
    Ok(views)
}

async fn store<T, F>(desk: &Arc<Desk>, mind: &Mind, items: &[T], apply: F) -> Result<()>
where
    T: Clone + Send + Sync + 'static,
    F: Fn(&mut Write, &str, &T) -> forkdesk_store::Result<()> + Clone + Send + 'static,
{
    for items in items.chunks(AT_ONCE) {
        let items = items.to_vec();
        let instance = mind.instance().to_owned();
        let apply = apply.clone();
        desk.write(move |write| items.iter().try_for_each(|item| apply(write, &instance, item))).await?;
    }
    Ok(())
}
