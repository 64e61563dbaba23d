//! Reads a form from its JSON Schema. A keyword that would limit the values in some other way is refused.

use super::{Bounds, Field, Form, Shape, plain};
use crate::ledger::prelude::*;
use serde_json::Value;

const UNSUPPORTED: [&str; 6] = ["$ref", "allOf", "not", "if", "const", "properties"];
const PATTERN_BYTES: usize = 1 << 20;

impl Form {
    /// `order` names the fields in the order in which they were written, which stored JSON does not keep.
    pub fn read(schema: &Value, order: &[String]) -> Result<Self, Refusal> {
        if !schema["type"].is_null() && schema["type"] != "object" {
            return Err(invalid("form.type", r#"must be "object""#));
        }
        let example = r#"{"type": "object", "properties": {"seconds": {"type": "integer"}}}"#;
        let properties = schema["properties"].as_object().filter(|fields| !fields.is_empty());
        let properties = properties.ok_or_else(|| invalid("form", format!("must have fields, as in {example}")))?;
        input::at_most("form.properties", properties.len(), limits::FIELDS)?;
        let required = Option::<Vec<String>>::deserialize(&schema["required"]).ok().map(Option::unwrap_or_default);
        let required = required.filter(|names| names.iter().all(|name| properties.contains_key(name)));
        let required = required.ok_or_else(|| invalid("form.required", "must be a list of the fields' names"))?;
        let mut fields = Vec::new();
        for (name, schema) in properties {
            input::name("form.properties", name, limits::LABEL_CHARS)?;
            let shape = shape(schema, true).map_err(|why| invalid(&format!("form.properties.{name}"), why))?;
            let text =
                |keyword: &str| schema[keyword].as_str().filter(|text| !text.trim().is_empty()).map(String::from);
            fields.push(Field {
                name: name.clone(),
                title: text("title"),
                description: text("description"),
                is_required: required.contains(name),
                default: schema.get("default").filter(|default| shape.check(default).is_ok()).cloned(),
                shape,
            });
        }
        fields.sort_by_key(|field| order.iter().position(|name| *name == field.name));
        Ok(Self { fields })
    }
}

fn shape(schema: &Value, may_be_a_list: bool) -> Result<Shape, String> {
    if let Some(keyword) = UNSUPPORTED.iter().find(|keyword| schema.get(keyword).is_some()) {
        return Err(format!(
            "has `{keyword}`, and a form is flat: texts, numbers, booleans, choices and lists of them"
        ));
    }
    let alternatives = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    // Generators write an optional field as its type or null.
    let not_null = Vec::from_iter(alternatives.into_iter().flatten().filter(|each| each["type"] != "null"));
    if let [only] = not_null[..]
        && only.get("const").is_none()
    {
        return shape(only, may_be_a_list);
    }
    if alternatives.is_some() {
        return pick(not_null.iter().map(|each| (&each["const"], &each["title"])));
    }
    if let Some(values) = schema["enum"].as_array() {
        return pick(values.iter().enumerate().map(|(at, value)| (value, &schema["enumNames"][at])));
    }
    let number = |keyword: &str| {
        Option::<f64>::deserialize(&schema[keyword]).map_err(|_| format!("has a `{keyword}` that is not a number"))
    };
    let bounds = |least: &str, most: &str| match (number(least)?, number(most)?) {
        (Some(low), Some(high)) if low > high => Err(format!("has a `{least}` above its `{most}`")),
        (least, most) => Ok(Bounds { least, most, ..Bounds::default() }),
    };
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let types = Vec::from_iter(types.iter().filter_map(Value::as_str).filter(|kind| *kind != "null"));
    Ok(match &*types.join(" ") {
        "string" if schema["format"] == "password" => {
            return Err("asks for a password, which the desk would keep".into());
        }
        "string" => {
            let compile = |pattern| regex::RegexBuilder::new(pattern).size_limit(PATTERN_BYTES).build();
            let pattern = schema["pattern"].as_str().map(compile).transpose();
            Shape::Text {
                length: bounds("minLength", "maxLength")?,
                format: Deserialize::deserialize(&schema["format"]).ok(),
                pattern: pattern.map_err(|_| "has a `pattern` that is malformed, too large, or looks around")?,
            }
        }
        kind @ ("number" | "integer") => Shape::Number {
            is_whole: kind == "integer",
            range: Bounds {
                above: number("exclusiveMinimum")?,
                below: number("exclusiveMaximum")?,
                ..bounds("minimum", "maximum")?
            },
            step: number("multipleOf")?.filter(|step| *step > 0.0),
        },
        "boolean" => Shape::Boolean,
        "array" if may_be_a_list => {
            let item = shape(&schema["items"], false).map_err(|why| format!("has `items` that {why}"))?;
            Shape::List { item: item.into(), count: bounds("minItems", "maxItems")? }
        }
        _ => return Err("needs a `type` of string, number, integer or boolean, or an array of one of those".into()),
    })
}

/// Takes each value with its title, if it has one.
fn pick<'a>(choices: impl Iterator<Item = (&'a Value, &'a Value)>) -> Result<Shape, String> {
    let titled = |(value, title): (&Value, &Value)| (value.clone(), title.as_str().map_or(plain(value), String::from));
    let choices = Vec::from_iter(choices.map(titled));
    let is_plain = |value: &Value| {
        value.is_number()
            || value.is_boolean()
            || value.as_str().is_some_and(|text| !text.trim().is_empty() && !text.contains(['\n', '\r']))
    };
    if choices.is_empty() || !choices.iter().all(|(value, _)| is_plain(value)) {
        return Err("must offer choices that are numbers, booleans or single lines of text".into());
    }
    Ok(Shape::Pick(choices))
}
