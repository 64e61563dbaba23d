//! What offers have found among the decisions. It outlasts a new ruling, and is dropped when an earlier one changes.

use super::library::Loaded;
use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_rules::precedent::terms::terms;
use forkdesk_store::precedent::{self, Scope, Versions};
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

/// How many of the latest documents an offer looks at for each word, on a large desk.
pub const HOLDERS: i64 = 100;
/// A desk with this many documents is large. An offer stops counting there, so a word seems no rarer as the desk grows.
pub const COUNTED: i64 = 2000;
/// Roughly the most that each part of the memory holds.
const BYTES: usize = 8 << 20;
/// Past this many new rulings, it is quicker to start again.
const MOST_TO_CATCH_UP: usize = 32;

/// As of one version of the decisions.
#[derive(Default)]
pub struct Memory {
    version: i64,
    pub totals: Memo<Scope, i64>,
    pub holders: Memo<(Scope, String), Vec<i64>>,
    documents: Memo<i64, Loaded>,
}

pub struct Memo<K, V>(Mutex<Held<K, V>>);

struct Held<K, V> {
    found: HashMap<K, Arc<V>>,
    bytes: usize,
}

impl<K, V> Default for Held<K, V> {
    fn default() -> Self {
        Self { found: HashMap::new(), bytes: 0 }
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub fn get(&self, key: K, find: impl FnOnce() -> Result<V>, bytes: fn(&V) -> usize) -> Result<Arc<V>> {
        if let Some(known) = lock(&self.0).found.get(&key) {
            return Ok(Arc::clone(known));
        }
        let found = Arc::new(find()?);
        let mut held = lock(&self.0);
        if held.bytes > BYTES {
            *held = Held::default();
        }
        held.bytes += 160 + bytes(&found);
        held.found.insert(key, Arc::clone(&found));
        Ok(found)
    }

    /// Whoever still reads this one finds it empty, so nothing from a later snapshot reaches them.
    fn take(&self) -> Held<K, V> {
        std::mem::take(&mut *lock(&self.0))
    }
}

/// How many holders of a word an offer looks at, among `total` documents.
pub fn most_holders(total: i64) -> i64 {
    if total < COUNTED { COUNTED } else { HOLDERS }
}

impl Memory {
    /// The memory that suits the snapshot of `db`. It becomes the shared one, unless that is newer.
    pub fn shared(db: &dyn Db, shared: &Mutex<Arc<Self>>) -> Result<Arc<Self>> {
        let Versions { latest, revised } = precedent::versions(db)?;
        let mut shared = lock(shared);
        if latest < shared.version {
            return Ok(Arc::default());
        }
        if latest > shared.version {
            let kept = if revised <= shared.version { shared.with_new_rulings(db)? } else { Self::default() };
            *shared = Arc::new(Self { version: latest, ..kept });
        }
        Ok(Arc::clone(&shared))
    }

    pub fn document(&self, db: &dyn Db, doc: i64) -> Result<Arc<Loaded>> {
        let bytes = |loaded: &Loaded| 2000 + 4 * (loaded.text.answer.len() + loaded.text.body.len());
        self.documents.get(doc, || Loaded::read(db, doc), bytes)
    }

    /// Moves all that is known to a new memory, and adds the rulings that have been made since.
    fn with_new_rulings(&self, db: &dyn Db) -> Result<Self> {
        let next = Self { documents: Memo(self.documents.take().into()), ..Self::default() };
        let (mut totals, mut holders) = (self.totals.take(), self.holders.take());
        // The indexes ignore accents, each in its own way, so they are asked again about any word that may have one.
        holders.found.retain(|(scope, term), _| term.is_ascii() && totals.found.contains_key(scope));
        for (scope, total) in &mut totals.found {
            let new = precedent::changed_after(db, scope, self.version, MOST_TO_CATCH_UP + 1)?;
            let most = most_holders(**total);
            *total = COUNTED.min(**total + new.len() as i64).into();
            if new.len() > MOST_TO_CATCH_UP || most != most_holders(**total) {
                return Ok(next);
            }
            for doc in new {
                let Loaded { text, gist, .. } = &*next.document(db, doc)?;
                let mut held =
                    BTreeSet::from_iter([&text.title, &text.answer, &text.body].map(|text| terms(text)).concat());
                if !held.iter().all(|term| term.is_ascii()) {
                    return Ok(next);
                }
                held.insert(gist.clone());
                holders.bytes += 8 * held.len();
                for term in held {
                    if let Some(docs) = holders.found.get_mut(&(scope.clone(), term)).map(Arc::make_mut) {
                        docs.insert(docs.partition_point(|other| *other > doc), doc);
                        docs.truncate(most as usize);
                    }
                }
            }
        }
        Ok(Self { totals: Memo(totals.into()), holders: Memo(holders.into()), ..next })
    }
}
