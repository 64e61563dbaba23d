//! Forms: the typed values that a question asks for. One is a flat JSON Schema object, as in MCP's elicitation.

mod schema;
#[cfg(test)]
mod tests;

use crate::ledger::prelude::*;
use crate::text;
use jiff::civil::Date;
use serde_json::{Map, Number, Value};

pub type Values = Map<String, Value>;

#[derive(Debug)]
pub struct Form {
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub is_required: bool,
    pub default: Option<Value>,
    pub shape: Shape,
}

#[derive(Debug)]
pub enum Shape {
    Text {
        length: Bounds,
        format: Option<Format>,
        pattern: Option<regex::Regex>,
    },
    Number {
        is_whole: bool,
        range: Bounds,
        step: Option<f64>,
    },
    Boolean,
    /// One of these values, each with its title.
    Pick(Vec<(Value, String)>),
    List {
        item: Box<Shape>,
        count: Bounds,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Date,
    DateTime,
    Email,
    Uri,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    pub least: Option<f64>,
    pub most: Option<f64>,
    pub above: Option<f64>,
    pub below: Option<f64>,
}

impl Bounds {
    fn hold(self, number: f64) -> bool {
        self.least.is_none_or(|least| number >= least)
            && self.most.is_none_or(|most| number <= most)
            && self.above.is_none_or(|above| number > above)
            && self.below.is_none_or(|below| number < below)
    }

    /// Such as `at least 1 and at most 60`. It is empty if there are none.
    pub fn in_words(self) -> String {
        let named = [("at least", self.least), ("above", self.above), ("at most", self.most), ("below", self.below)];
        Vec::from_iter(named.iter().filter_map(|(words, bound)| Some(format!("{words} {}", (*bound)?)))).join(" and ")
    }

    /// The same for a count of something, such as `at least 1 item`.
    pub fn counting(self, noun: &str) -> String {
        match self.most.or(self.least) {
            Some(last) => format!("{} {noun}{}", self.in_words(), if last == 1.0 { "" } else { "s" }),
            None => String::new(),
        }
    }
}

impl Format {
    /// What a text must be, unless it is that.
    fn unmet_by(self, text: &str) -> Option<&'static str> {
        let is_an_address = |(user, host): (&str, &str)| !user.is_empty() && !host.is_empty() && !host.contains('@');
        let (is_met, wanted) = match self {
            Self::Date => (text.parse::<Date>().is_ok_and(|day| day.to_string() == text), "a date such as 2027-01-31"),
            Self::DateTime => (text.parse::<jiff::Timestamp>().is_ok(), "a time such as 2027-01-31T09:00:00Z"),
            Self::Email => (
                !text.contains(char::is_whitespace) && text.split_once('@').is_some_and(is_an_address),
                "an email address",
            ),
            Self::Uri => (url::Url::parse(text).is_ok(), "a whole address such as https://example.com"),
        };
        (!is_met).then_some(wanted)
    }
}

impl Shape {
    /// Such as `a whole number; at least 1`.
    pub fn in_words(&self) -> String {
        let (what, bounds) = match self {
            Self::Text { length, format, pattern } => {
                let what = format.and_then(|format| format.unmet_by("")).unwrap_or("text");
                let matching = pattern.iter().map(|pattern| format!(" that matches {pattern}"));
                (format!("{what}{}", String::from_iter(matching)), length.counting("character"))
            }
            Self::Number { is_whole, range, .. } => {
                (if *is_whole { "a whole number" } else { "a number" }.into(), range.in_words())
            }
            Self::Boolean => ("yes or no".into(), String::new()),
            Self::Pick(choices) => {
                let named = |(value, title): &(Value, String)| match plain(value) {
                    value if value == *title => value,
                    value => format!("{value} ({title})"),
                };
                (format!("one of {}", Vec::from_iter(choices.iter().map(named)).join(", ")), String::new())
            }
            Self::List { item, count } => (format!("a list, each {}", item.in_words()), count.counting("item")),
        };
        if bounds.is_empty() { what } else { format!("{what}; {bounds}") }
    }

    /// The error follows the field's name in a sentence.
    fn check(&self, value: &Value) -> Result<(), String> {
        let must = |holds: bool, what: String| if holds { Ok(()) } else { Err(format!("must {what}")) };
        match self {
            Self::Text { length, format, pattern } => {
                let text = value.as_str().ok_or("must be text")?;
                must(length.hold(text.chars().count() as f64), format!("have {}", length.counting("character")))?;
                format
                    .and_then(|format| format.unmet_by(text))
                    .map_or(Ok(()), |what| Err(format!("must be {what}")))?;
                pattern.iter().try_for_each(|pattern| must(pattern.is_match(text), format!("match {pattern}")))
            }
            Self::Number { is_whole, range, step } => {
                let number = value.as_f64().ok_or("must be a number, such as 45 or 1.5")?;
                must(!is_whole || number.fract() == 0.0, "be a whole number".into())?;
                must(range.hold(number), format!("be {}", range.in_words()))?;
                // Decimal fractions are not exact, and 0.3 must count as a multiple of 0.1.
                let divides = |step: f64| (number / step - (number / step).round()).abs() < 1e-9;
                step.iter().try_for_each(|step| must(divides(*step), format!("be a multiple of {step}")))
            }
            Self::Boolean => must(value.is_boolean(), "be true or false".into()),
            Self::Pick(choices) => {
                let listed = Vec::from_iter(choices.iter().map(|(choice, _)| choice.to_string())).join(", ");
                must(
                    choices.iter().any(|(choice, _)| choice == value),
                    format!("be one of {}", text::clip(&listed, 300)),
                )
            }
            Self::List { item, count } => {
                let items = value.as_array().ok_or("must be a list")?;
                must(count.hold(items.len() as f64), format!("have {}", count.counting("item")))?;
                let repeats = BTreeSet::from_iter(items.iter().map(Value::to_string)).len() < items.len();
                must(!(repeats && matches!(**item, Self::Pick(_))), "not repeat an item".into())?;
                items.iter().try_for_each(|each| item.check(each).map_err(|why| format!("has an item that {why}")))
            }
        }
    }

    /// The value that a person means by a text. What cannot be read stays text, and so fails its check.
    fn read(&self, typed: &str) -> Value {
        let trimmed = typed.trim();
        let read = match self {
            Self::Text { format: None, .. } => None,
            Self::Text { .. } => Some(trimmed.into()),
            Self::Number { is_whole, .. } => number(trimmed, *is_whole).map(Value::from),
            Self::Boolean => match trimmed.to_lowercase().as_str() {
                "true" | "yes" | "y" => Some(true.into()),
                "false" | "no" | "n" => Some(false.into()),
                _ => None,
            },
            Self::Pick(choices) => {
                choices.iter().map(|(choice, _)| choice).find(|choice| plain(choice) == typed).cloned()
            }
            Self::List { item, .. } => {
                Some(typed.lines().filter(|line| !line.trim().is_empty()).map(|line| item.read(line)).collect())
            }
        };
        read.unwrap_or_else(|| typed.into())
    }
}

fn number(typed: &str, is_whole: bool) -> Option<Number> {
    const EXACT_UP_TO: f64 = 9e15;
    if let Ok(whole) = typed.parse::<i64>() {
        return Some(whole.into());
    }
    let number = typed.parse::<f64>().ok().filter(|number| number.abs() < EXACT_UP_TO)?;
    if is_whole && number.fract() == 0.0 { Some((number as i64).into()) } else { Number::from_f64(number) }
}

/// A value as a person would type it: a text without quotes, and a list with an item on each line.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join("\n"),
        other => other.to_string(),
    }
}

/// Such as `seconds = 45, region = "eu"`.
pub fn in_a_line(values: &Values) -> String {
    Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

impl Field {
    pub fn label(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }

    /// The error follows the field's name in a sentence.
    fn check(&self, value: Option<&Value>) -> Result<(), String> {
        match value {
            Some(value) => self.shape.check(value),
            None if self.is_required => Err("needs a value".into()),
            None => Ok(()),
        }
    }

    /// Reads and checks what a person typed. A blank field has no value, unless it is a list that must be given.
    pub fn read(&self, typed: &str) -> Result<Option<Value>, String> {
        let is_given = !typed.trim().is_empty() || (self.is_required && matches!(self.shape, Shape::List { .. }));
        let value = is_given.then(|| self.shape.read(typed));
        self.check(value.as_ref()).map(|()| value)
    }
}

impl Form {
    pub fn check(&self, values: &Values) -> Result<(), Refusal> {
        input::long("values", &digest::canonical(values), limits::ANSWER_BYTES)?;
        if let Some(unknown) = values.keys().find(|name| self.fields.iter().all(|field| field.name != **name)) {
            return Err(invalid("values", format!("has {:?}, which is not in the form", text::clip(unknown, 60))));
        }
        let check = |field: &Field| {
            field.check(values.get(&field.name)).map_err(|why| invalid(&format!("values.{}", field.name), why))
        };
        self.fields.iter().try_for_each(check)
    }
}
