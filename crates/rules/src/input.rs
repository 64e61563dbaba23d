//! Reads what callers send. Every refusal names the field, and the limit if there is one.

use crate::refusal::invalid;
use crate::{Code, Refusal, limits, text};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Parses a request's body. An empty one is an empty object.
pub fn parse_json(bytes: &[u8]) -> Result<Value, Refusal> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.trim_ascii().is_empty() {
        return Ok(Value::Object(Default::default()));
    }
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let cause = error.inner().to_string();
        let problem = if cause.contains("surrogate") || cause.contains("end of hex escape") {
            "holds a lone surrogate; send whole Unicode characters".into()
        } else if cause.contains("recursion") {
            return invalid("input", format!("nests deeper than {} levels", limits::NESTING));
        } else {
            format!("is not valid JSON: {cause}")
        };
        invalid(&field_name(error.path()), problem)
    })?;
    reader.end().map_err(|error| invalid("input", format!("is not valid JSON: {error}")))?;
    Ok(value)
}

/// Reads an operation's input, in which `null` means absent.
pub fn read<T: DeserializeOwned>(input: Value) -> Result<T, Refusal> {
    let Value::Object(mut fields) = input else {
        return Err(invalid("input", "must be a JSON object"));
    };
    fields.retain(|_, value| !value.is_null());
    for (name, value) in &fields {
        screen(value, 1).map_err(|(path, problem)| invalid(&format!("{name}{path}"), problem))?;
    }
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        invalid(&field_name(error.path()), format!("is wrong: {}", in_json_terms(&error.inner().to_string())))
    })
}

fn in_json_terms(problem: &str) -> String {
    let (found, expected) = problem.rsplit_once(", expected ").unwrap_or((problem, ""));
    let expected = match expected {
        "" => return text::clip(problem, 400),
        "i32" => "a whole number within two billion of zero",
        "i64" | "usize" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        other if other.starts_with("struct ") => "an object",
        other => other,
    };
    format!("{}, expected {expected}", text::clip(found, 200))
}

fn field_name(path: &serde_path_to_error::Path) -> String {
    match path.to_string().as_str() {
        "." | "?" => "input".into(),
        name => text::clip(name, 200),
    }
}

/// Finds what no store or reader could take unchanged, and returns its path.
fn screen(value: &Value, depth: usize) -> Result<(), (String, String)> {
    let problem = |problem: String| Err((String::new(), problem));
    let under = |step: String, (path, problem): (String, String)| (step + &path, problem);
    match value {
        _ if depth > limits::NESTING => problem(format!("nests deeper than {} levels", limits::NESTING)),
        Value::String(text) if text.contains('\0') => problem("holds a NUL character; remove it".into()),
        // Past 64 bits the parser has already rounded it.
        Value::Number(number) if number.is_f64() && number.as_f64().is_some_and(|n| n.abs() >= 2f64.powi(63)) => {
            problem("is a number too large to keep exactly; send it as a string".into())
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| screen(item, depth + 1).map_err(|found| under(format!("[{index}]"), found))),
        Value::Object(fields) => fields.iter().try_for_each(|(name, item)| {
            if name.contains('\0') {
                return problem("has a key with a NUL character; remove it".into());
            }
            screen(item, depth + 1).map_err(|found| under(format!(".{}", text::clip(name, 40)), found))
        }),
        _ => Ok(()),
    }
}

/// Text that is not blank, of at most `limit` characters.
pub fn short(field: &str, text: &str, limit: usize) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(invalid(field, "is blank; give it some text"));
    }
    let length = text.chars().count();
    if length > limit {
        return Err(invalid(field, format!("has {length} characters, and the limit is {limit}; shorten it")));
    }
    Ok(())
}

/// Text that names something, so it must look like what it is.
pub fn name(field: &str, text: &str, limit: usize) -> Result<(), Refusal> {
    short(field, text, limit)?;
    if text.contains(['\n', '\t']) || text::reveal(text, text::Strictness::Prose) != text {
        return Err(invalid(field, "holds a line break or an invisible character; remove it"));
    }
    Ok(())
}

pub fn optional_name(field: &str, text: Option<&str>, limit: usize) -> Result<(), Refusal> {
    text.map_or(Ok(()), |text| name(field, text, limit))
}

pub fn hash(field: &str, text: &str) -> Result<(), Refusal> {
    match crate::digest::decode(text) {
        Some(hash) if hash.len() == 32 => Ok(()),
        _ => Err(invalid(field, "must be a SHA-256 hash, in base64url without padding")),
    }
}

pub fn retry_key(key: Option<&str>) -> Result<(), Refusal> {
    key.map_or(Ok(()), |key| short("key", key, limits::KEY_CHARS))
}

/// Text of at most `limit` bytes.
pub fn long(field: &str, text: &str, limit: usize) -> Result<(), Refusal> {
    let length = text.len();
    if length > limit {
        return Err(Code::TooLarge.about(field, format!("has {length} bytes, and the limit is {limit}; shorten it")));
    }
    Ok(())
}

/// What someone said: not blank, and within the limit on words.
pub fn words(field: &str, text: &str) -> Result<(), Refusal> {
    long(field, text, limits::WORDS_BYTES)?;
    short(field, text, limits::WORDS_BYTES)
}

pub fn optional_words(field: &str, text: Option<&str>) -> Result<(), Refusal> {
    text.map_or(Ok(()), |text| words(field, text))
}

pub fn at_most(field: &str, items: usize, limit: usize) -> Result<(), Refusal> {
    if items > limit { Err(invalid(field, format!("has {items} items, and the limit is {limit}"))) } else { Ok(()) }
}

pub fn within(field: &str, number: i64, range: std::ops::RangeInclusive<i64>) -> Result<(), Refusal> {
    if range.contains(&number) {
        return Ok(());
    }
    Err(invalid(field, format!("is {number}, and must be from {} to {}", range.start(), range.end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_that_is_not_a_json_object_is_refused_by_field() {
        for (body, message) in [
            (&br#"{"options": [{"text": "\ud800"}]}"#[..], "`options[0].text` holds a lone surrogate"),
            (br#"{"title": "\udc00 tail"}"#, "`title` holds a lone surrogate"),
            (b"{\"title\": \"\xff\"}", "`title` is not valid JSON"),
            (b"{} {}", "`input` is not valid JSON"),
            (b"[]", "`input` must be a JSON object"),
            (&b"[".repeat(100_000), "`input` nests deeper than 32 levels"),
        ] {
            let refusal = parse_json(body).and_then(read::<Value>).unwrap_err();
            assert!(refusal.code == Code::InvalidInput && refusal.message.starts_with(message), "{refusal}");
        }
    }

    #[test]
    fn a_blank_body_a_byte_order_mark_and_a_null_all_say_nothing() {
        for body in ["", " \n", "\u{feff}{}", r#"{"title": null}"#] {
            assert_eq!(parse_json(body.as_bytes()).and_then(read), Ok(serde_json::json!({})), "{body:?}");
        }
    }

    #[test]
    fn short_text_counts_characters_and_long_text_counts_bytes() {
        assert_eq!([3, 2].map(|limit| short("text", "ééé", limit).is_ok()), [true, false]);
        assert_eq!([6, 5].map(|limit| long("text", "ééé", limit).is_ok()), [true, false]);
    }
}
