//! Fragments: the cards and rows that a view is made of.
//!
//! Each has a stamp, and is sent only if the browser lacks that stamp. So a fragment must hold no relative time. A view
//! has room for only so many bytes of them, and one that does not fit becomes a button that loads it.

use crate::core::prelude::*;
use std::cell::Cell;

const KB: usize = 1024;
/// Up to this size a fragment is ordinary, and larger ones cannot use up its room.
const ORDINARY_BYTES: usize = 16 * KB;
/// Above this size a fragment is loaded only on demand.
const LARGEST_BYTES: usize = 256 * KB;
const ROOM_FOR_LARGER_BYTES: usize = 512 * KB;
const ROOM_BYTES: usize = 2048 * KB;
/// How many fragments a browser can have loaded on demand at once.
const MOST_LOADED: usize = 8;

/// What a view has used of its room.
#[derive(Default)]
pub struct Room {
    used: Cell<usize>,
    /// This counts those that were drawn and then found too large, so that it bounds the work too.
    used_by_larger: Cell<usize>,
}

impl View<'_> {
    pub fn stamped(&self, id: &str, fragment: Markup) -> Markup {
        let bytes = fragment.0.len();
        self.stamped_or(id, fragment, || html! { article.record { (load_button(id, bytes)) } })
    }

    /// `instead` stands in for a fragment that does not fit.
    pub fn stamped_or(&self, id: &str, fragment: Markup, instead: impl FnOnce() -> Markup) -> Markup {
        let bytes = fragment.0.len();
        let fits = self.has_room(id, bytes);
        if !self.is_loaded(id) {
            self.room.used.update(|used| used + if fits { bytes } else { 0 });
            self.room.used_by_larger.update(|used| used + if bytes > ORDINARY_BYTES { bytes } else { 0 });
        }
        self.stamped_whole(id, if fits { fragment } else { instead() })
    }

    /// Stamps a fragment that is always small, so it needs no room.
    pub fn stamped_whole(&self, id: &str, fragment: Markup) -> Markup {
        let stamp = stamp(id, fragment.0.as_bytes());
        self.unless_kept(id, &stamp, || fragment)
    }

    /// A part of the fragment `within` that depends on `source` alone. If that fragment was loaded on demand, the part
    /// may be costly, so it is drawn only when the browser lacks it.
    pub fn costly(&self, within: &str, part: &str, source: &impl Serialize, draw: impl FnOnce() -> Markup) -> Markup {
        if !self.is_loaded(within) {
            return draw();
        }
        let id = format!("{part}-of-{within}");
        self.unless_kept(&id, &stamp(&id, &serde_json::to_vec(source).unwrap_or_default()), draw)
    }

    pub fn has_room(&self, id: &str, bytes: usize) -> bool {
        let is_typed_in = self.wanted.hold.as_ref().is_some_and(|fork| id.strip_prefix("card-") == Some(fork));
        let has_a_share = bytes <= ORDINARY_BYTES || self.room.used_by_larger.get() + bytes <= ROOM_FOR_LARGER_BYTES;
        let fits = has_a_share && self.room.used.get() + bytes <= ROOM_BYTES;
        self.is_loaded(id) || (bytes <= LARGEST_BYTES && (fits || is_typed_in))
    }

    fn is_loaded(&self, id: &str) -> bool {
        self.wanted.load.iter().take(MOST_LOADED).any(|loaded| loaded == id)
    }

    fn unless_kept(&self, id: &str, stamp: &str, draw: impl FnOnce() -> Markup) -> Markup {
        html! {
            @if self.wanted.have.contains(stamp) { div id=(id) data-kept {} }
            @else { div id=(id) data-stamp=(stamp) { (draw()) } }
        }
    }
}

fn stamp(id: &str, content: &[u8]) -> String {
    digest::encode(&digest::sha256(&[id.as_bytes(), content])[..9])
}

pub fn load_button(id: &str, bytes: usize) -> Markup {
    html! { button type="button" data-load=(id) { "Load it (" (bytes.div_ceil(KB)) " KB)" } }
}
