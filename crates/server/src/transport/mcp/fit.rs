//! Keeps a tool's result to a size that a client can take.
//!
//! The largest values are shortened first, so small ones stay whole. Each ends in a note that names its `part`: a JSON
//! pointer and a byte offset, such as `/page/text@80000`. The same call with that `part` returns the next of the value.

use crate::core::prelude::*;

const RESULT_BYTES: usize = 256 * 1024;
/// A part is smaller than a result, since it is for a model to read.
const PART_BYTES: usize = 64 * 1024;
/// Room for the note on a shortened value, less its pointer.
const NOTE_BYTES: usize = 160;

fn size(value: &Value) -> usize {
    value.to_string().len()
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// The longest beginning of `text` that takes no more than `room` bytes as JSON.
fn beginning(text: &str, mut room: usize) -> &str {
    for (at, character) in text.char_indices() {
        let bytes = match character {
            '"' | '\\' | '\n' => 2,
            ..' ' => 6,
            _ => character.len_utf8(),
        };
        let Some(left) = room.checked_sub(bytes) else { return &text[..at] };
        room = left;
    }
    text
}

/// `can_read_on` is false for a tool that writes, which must not be called again to see more.
pub fn fit(result: &mut Value, can_read_on: bool) {
    shorten(result, RESULT_BYTES, "", can_read_on);
    if !result.is_object() {
        *result = json!({"text": result.take()});
    }
}

fn shorten(value: &mut Value, room: usize, pointer: &str, can_read_on: bool) {
    if size(value) <= room || shorten_within(value, room, pointer, can_read_on) {
        return;
    }
    let text = text_of(value);
    let kept = beginning(&text, room.saturating_sub(NOTE_BYTES + 6 * pointer.len()));
    let mut note = format!("{} more bytes are left out", text.len() - kept.len());
    if can_read_on {
        note += &format!(". To read on, make this call again with `part` set to: {pointer}@{}", kept.len());
    }
    *value = format!("{kept}… [{note}]").into();
}

/// Shares `room` among the items of a list or an object. False if there are too many for each to keep a useful part.
fn shorten_within(value: &mut Value, room: usize, pointer: &str, can_read_on: bool) -> bool {
    let whole = size(value);
    let items: Vec<(String, &mut Value)> = match value {
        Value::Array(items) => items.iter_mut().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter_mut().map(|(name, item)| (name.replace('~', "~0").replace('/', "~1"), item)).collect()
        }
        _ => return false,
    };
    let mut items = Vec::from_iter(items.into_iter().map(|(step, item)| (size(item), step, item)));
    items.sort_by_key(|(bytes, ..)| *bytes);
    let frame = whole - items.iter().map(|(bytes, ..)| bytes).sum::<usize>();
    let Some(mut left) = room.checked_sub(frame) else { return false };
    let mut large = &mut items[..];
    while let Some((bytes, ..)) = large.first().filter(|(bytes, ..)| *bytes <= left / large.len()) {
        left -= bytes;
        large = &mut large[1..];
    }
    let share = left / large.len().max(1);
    if large.iter().any(|(_, step, _)| share < 2 * NOTE_BYTES + 6 * (pointer.len() + 1 + step.len())) {
        return false;
    }
    for (_, step, item) in large {
        shorten(item, share, &format!("{pointer}/{step}"), can_read_on);
    }
    true
}

/// The piece of a whole result that `part` names, and the `part` that follows it.
pub fn read_on(result: &Value, part: &str) -> Result<Value, Refusal> {
    let piece = || {
        let (pointer, from) = part.rsplit_once('@')?;
        let text = text_of(result.pointer(pointer)?);
        let from = from.parse().ok()?;
        let piece = beginning(text.get(from..)?, PART_BYTES);
        let end = from + piece.len();
        Some(json!({"text": piece, "next_part": (end < text.len()).then(|| format!("{pointer}@{end}"))}))
    };
    piece()
        .ok_or_else(|| invalid("part", "names nothing in this result; copy it from a shortened value, or leave it out"))
}
