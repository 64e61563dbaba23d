//! A form's fields as inputs. `assets/js/values.js` keeps what is typed in them, and the desk reads and checks it.

use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_rules::fork::form::{Field, Format, Shape, Values, plain};
use forkdesk_rules::text::{Strictness, reveal};
use serde::Deserialize;

/// What is being typed must not be redrawn, so another form gets another id. A change of mind starts from the
/// values in force.
pub fn fields(fork: &Fork) -> Markup {
    let content = fork.content();
    let Some(form) = content.form() else { return html! {} };
    let in_force = fork.ruling.as_ref().and_then(|ruling| ruling.values.as_ref());
    let start = |field: &Field| in_force.map_or(field.default.as_ref(), |values| values.get(&field.name)).map(plain);
    let mark = digest::sha256(&[digest::canonical(&(&content.form, &content.form_order, in_force)).as_bytes()]);
    let id = format!("values-{}-{}", fork.id, digest::legible(&mark[..8]));
    html! {
        div.values id=(id) data-own {
            @for (number, field) in form.fields.iter().enumerate() { (one(&format!("{id}-{number}"), field, start(field))) }
        }
    }
}

fn one(id: &str, field: &Field, start: Option<String>) -> Markup {
    let name = html! {
        span.option-label { (said(field.label())) }
        @if !field.is_required && !matches!(field.shape, Shape::Boolean) { " " span.tag { "optional" } }
    };
    let about = format!("{id}-about");
    html! {
        div.value data-field=(field.name) data-default=[start] {
            @match &field.shape {
                Shape::Boolean => label.check { input type="checkbox" data-flag aria-describedby=(about); (name) },
                Shape::List { item, .. } if let Shape::Pick(choices) = &**item => fieldset aria-describedby=(about) {
                    legend { (name) }
                    @for (value, title) in choices { label.check { input type="checkbox" value=(plain(value)); (said(title)) } }
                },
                shape => { label for=(id) { (name) } (control(id, &about, shape, field.is_required)) }
            }
            p.muted.small id=(about) {
                @if let Some(description) = &field.description { (said(description)) " " }
                span.limits { (limits_in_words(&field.shape)) }
            }
            p.problem.small role="alert" {}
        }
    }
}

fn control(id: &str, about: &str, shape: &Shape, is_required: bool) -> Markup {
    html! {
        @match shape {
            Shape::Pick(choices) => select id=(id) aria-describedby=(about) required[is_required] {
                option value="" { "Choose" }
                @for (value, title) in choices { option value=(plain(value)) { (reveal(title, Strictness::Prose)) } }
            },
            Shape::Number { is_whole, range, .. } => {
                input id=(id) type="number" aria-describedby=(about) required[is_required] min=[range.least] max=[range.most]
                    step=(if *is_whole { "1" } else { "any" });
            }
            Shape::Text { format: Some(format), .. } => {
                @let kind = match format {
                    Format::Date => "date",
                    Format::DateTime => "datetime-local",
                    Format::Email => "email",
                    Format::Uri => "url",
                };
                input id=(id) type=(kind) aria-describedby=(about) required[is_required];
            }
            _ => textarea id=(id) rows="1" aria-describedby=(about) required[is_required] {},
        }
    }
}

fn limits_in_words(shape: &Shape) -> String {
    let (lead, bounds) = match shape {
        Shape::Number { range, .. } => ("", range.in_words()),
        Shape::Text { length, .. } => ("", length.counting("character")),
        Shape::List { item, count } if matches!(**item, Shape::Pick(_)) => ("", count.counting("item")),
        Shape::List { count, .. } => ("One on each line. ", count.counting("item")),
        Shape::Boolean | Shape::Pick(_) => return String::new(),
    };
    if bounds.is_empty() { lead.into() } else { format!("{lead}{}{}.", bounds[..1].to_uppercase(), &bounds[1..]) }
}

pub fn filled_in(fork: &Fork, values: &Values) -> Markup {
    let form = fork.content().form();
    let label = |name: &String| form.as_ref()?.fields.iter().find(|field| field.name == *name).map(Field::label);
    html! {
        dl.filled-in {
            @for (name, value) in values { dt { (said(label(name).unwrap_or(name))) } dd.reason { (said(&plain(value))) } }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Typed {
    id: ForkId,
    typed: BTreeMap<String, String>,
}

/// Gives the values to sign, as JSON text so that no number is rounded, and what is wrong with any field.
pub async fn read_values(call: Call, Typed { id, typed }: Typed) -> Result<Value, Stop> {
    call.read(move |db, who| {
        let form = visible(db, &id, who)?.content().form().ok_or_else(|| invalid("id", "has no form"))?;
        let (mut values, mut problems) = (Values::new(), BTreeMap::new());
        for field in &form.fields {
            match field.read(typed.get(&field.name).map_or("", String::as_str)) {
                Ok(value) => values.extend(value.map(|value| (field.name.clone(), value))),
                Err(why) => drop(problems.insert(&field.name, reveal(&format!("This {why}."), Strictness::Prose))),
            }
        }
        Ok(json!({"values": Value::from(values).to_string(), "problems": problems}))
    })
    .await
}
