//! Reads the `questions` and `answers` of a page-local desk as forks to raise. Nothing here touches a file or the desk.

use super::read::one_line;
use crate::prelude::*;
use forkdesk_rules::fork::{Choice, Flag, Lines, Raise, Reported};
use forkdesk_rules::text::clip;

#[derive(Debug, Default)]
pub struct Collections {
    /// Each with its qid.
    pub questions: Vec<(String, Value)>,
    /// Each with the qid of its question.
    pub answers: Vec<(String, Value)>,
}

pub struct Question {
    pub raise: Raise,
    /// Its status, if that says that it needs no answer any more.
    pub dropped: Option<String>,
}

/// The file's name says what a bare collection holds.
pub fn collections(path: &Path, written: &str) -> serde_json::Result<Collections> {
    let json: Value = serde_json::from_str(written)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let whole = json.get("collections").unwrap_or(&json);
    let collection = |called: &str, id: &str| {
        let is_bare = whole.get("questions").is_none() && whole.get("answers").is_none();
        let items: Vec<(&str, &Value)> = match if is_bare { whole } else { &whole[called] } {
            Value::Array(items) => items.iter().map(|item| ("", item)).collect(),
            Value::Object(items) => items.iter().map(|(key, item)| (key.as_str(), item)).collect(),
            _ => Vec::new(),
        };
        let is_telling = |item: &Value| item.get(id).is_some() && (id == "qid" || item.get("choice").is_some());
        if is_bare && !name.to_lowercase().contains(called) && !items.iter().any(|(_, item)| is_telling(item)) {
            return Vec::new();
        }
        let identified = |(key, item): (&str, &Value)| {
            // A database's export wraps each document as `{id, data}`.
            let document = item.get("data").filter(|data| data.is_object()).unwrap_or(item);
            (text(&document[id]).or_else(|| text(&item["id"])).unwrap_or(key.into()), document.clone())
        };
        items.into_iter().map(identified).collect()
    };
    Ok(Collections { questions: collection("questions", "qid"), answers: collection("answers", "question") })
}

/// Of several answers to one question, the latest counts.
pub fn answer_to<'a>(qid: &str, answers: &'a [(String, Value)]) -> Option<&'a Value> {
    let when = |answer: &&Value| {
        let at = &answer["updatedAt"];
        let parsed = at.as_str().and_then(|at| at.parse::<jiff::Timestamp>().ok()).map(jiff::Timestamp::as_millisecond);
        (parsed.or(at.as_i64()), text(at))
    };
    answers.iter().filter(|answer| answer.0 == qid).map(|answer| &answer.1).max_by_key(when)
}

pub fn question(qid: &str, question: &Value, answer: Option<&Value>) -> Result<Question, &'static str> {
    if qid.is_empty() {
        return Err("it has no qid");
    }
    let title = text(&question["title"]).ok_or("it has no title")?;
    let options = options(&question["options"]);
    let label_of = |name: &str| {
        let exactly = options.iter().find(|(key, _)| key == name);
        let is_like = |known: &str| known.eq_ignore_ascii_case(name);
        let loosely = |(key, option): &&(String, Choice)| is_like(key) || is_like(&option.label);
        exactly.or_else(|| options.iter().find(loosely)).map(|(_, option)| option.label.clone())
    };
    // Whatever a fork has no field for is kept in its context.
    let mut notes = vec![format!("Imported question: {qid}")];
    let renamed = options.iter().filter(|(key, option)| *key != option.label);
    notes.extend(renamed.map(|(key, option)| format!("Option {key}: {}", option.label)));
    let mut pick = |what: &str, name: Option<String>| {
        let label = label_of(name.as_ref()?);
        notes.extend(name.filter(|_| label.is_none()).map(|name| format!("{what}: {name}")));
        label
    };
    let recommended = pick("Recommended", text(&question["rec"]));
    let lean = pick("Lean", text(&question["lean"]));
    let answer = answer.unwrap_or(&Value::Null);
    let ruling = &question["ruling"];
    let picked = list(&answer["choice"]).into_iter();
    let mut imported = Reported {
        choices: picked.filter_map(|name| pick("Answered, unsigned", Some(name))).collect(),
        words: answer["note"].as_str().filter(|note| !note.trim().is_empty()).map(String::from),
    };
    if imported == Reported::default() {
        imported.choices.extend(text(ruling.get("choice").unwrap_or(ruling)).and_then(|name| label_of(&name)));
        let said = ["note", "words", "text"].iter().find_map(|field| ruling[field].as_str());
        imported.words = said.or(ruling.as_str().filter(|_| imported.choices.is_empty())).map(String::from);
        imported.words.take_if(|words| words.trim().is_empty());
    }
    let kept = [("Status", &question["status"]), ("Ruling, unsigned", ruling), ("Answered at", &answer["updatedAt"])];
    notes.extend(kept.iter().filter_map(|(what, value)| Some(format!("{what}: {}", text(value)?))));
    let notes = notes.iter().map(|note| format!("- {}", note.replace('\n', "\n  "))).collect::<Vec<_>>().join("\n");

    let line = |text: &String| clip(&one_line(text), limits::LINE_CHARS);
    let flag = &question["flag"];
    let raise = Raise {
        title,
        context: Some(text(&question["body"]).map_or(notes.clone(), |body| format!("{body}\n\n---\n\n{notes}"))),
        recommended,
        lean,
        flag: flag.as_bool().map(Flag::Set).or(text(flag).map(|why| Flag::Explained(line(&why)))),
        depends: Some(Lines::Many(list(&question["depends"]).iter().map(line).collect())),
        order: text(&question["order"]).and_then(|order| order.parse::<f64>().ok()).map(|order| order as i32),
        multi: imported.choices.len() > 1,
        imported: Some(imported).filter(|imported| *imported != Reported::default()),
        options: options.into_iter().map(|(_, option)| option).collect(),
        ..Raise::default()
    };
    let endings = ["withdrawn", "dropped", "moot", "cancelled", "canceled", "obsolete", "superseded", "duplicate"];
    let is_dropped = |status: &String| raise.imported.is_none() && endings.contains(&status.to_lowercase().as_str());
    Ok(Question { dropped: text(&question["status"]).filter(is_dropped), raise })
}

/// Each option with the key that answers know it by.
fn options(written: &Value) -> Vec<(String, Choice)> {
    let mut options: Vec<(String, Choice)> = Vec::new();
    for (number, option) in (1..).zip(written.as_array().into_iter().flatten()) {
        let name = text(&option["label"]).or(option.as_str().map(String::from));
        let key = text(&option["key"]).or(name.clone()).unwrap_or(format!("{number}"));
        let is_free = |label: &String| options.iter().all(|(_, old)| old.label.to_lowercase() != label.to_lowercase());
        let names = [name.clone().unwrap_or_default(), key.clone()];
        let label = names.iter().filter_map(|name| source::name(name, limits::LABEL_CHARS)).find(is_free);
        let text = text(&option["text"]).or(name).unwrap_or(key.clone());
        options.push((key, Choice::new(label.unwrap_or(format!("option {number}")), text)));
    }
    // A fork needs two options, and a page could ask for words alone.
    let spares =
        [("in my words", "None that is listed: the answer is in my words."), ("drop it", "Drop the question.")];
    for (label, text) in spares.into_iter().take(limits::OPTIONS.start().saturating_sub(options.len())) {
        options.push((label.into(), Choice::new(label, text)));
    }
    options
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Array(_) => Some(list(value).join("\n\n")).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

fn list(value: &Value) -> Vec<String> {
    value.as_array().map_or_else(|| Vec::from_iter(text(value)), |items| items.iter().filter_map(text).collect())
}
