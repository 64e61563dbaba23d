//! A form's values, as a human gives them at a terminal.

use crate::prelude::*;
use forkdesk_rules::fork::form::{self, Field, Form, Shape, Values};
use forkdesk_rules::text::{Strictness, reveal};

type Prompt = fn(&str) -> Result<String>;

pub fn given(form: &Form, given: &[String]) -> Result<Values> {
    let mut typed = BTreeMap::<&str, Vec<&str>>::new();
    for pair in given {
        let known = pair.split_once('=').filter(|(name, _)| form.fields.iter().any(|field| field.name == *name));
        let (name, value) =
            known.with_context(|| format!("--value {pair:?} is not NAME=VALUE for a field of the form"))?;
        typed.entry(name).or_default().push(value);
    }
    let mut values = Values::new();
    for field in &form.fields {
        let value = field.read(&match typed.get(&*field.name).map(Vec::as_slice) {
            None => field.default.as_ref().map(form::plain).unwrap_or_default(),
            Some([once]) => with_items_on_lines(field, once),
            Some(items) => items.join("\n"),
        });
        let value = value.map_err(|why| anyhow::anyhow!("{} {why}", field.name))?;
        values.extend(value.map(|value| (field.name.clone(), value)));
    }
    Ok(values)
}

/// Unless the form `is_due`, a first required field that is left blank leaves it all unanswered.
pub fn typed(form: &Form, is_due: bool, prompt: Prompt) -> Result<Option<Values>> {
    let mut values = Values::new();
    for field in &form.fields {
        loop {
            let typed = ask_for(field, prompt)?;
            match field.read(&typed) {
                Ok(value) => break values.extend(value.map(|value| (field.name.clone(), value))),
                Err(_) if typed.is_empty() && values.is_empty() && !is_due => return Ok(None),
                Err(why) => note(&format!("That {why}.")),
            }
        }
    }
    Ok(Some(values).filter(|values| is_due || !values.is_empty()))
}

fn ask_for(field: &Field, prompt: Prompt) -> Result<String> {
    let default = field.default.as_ref().map(form::plain);
    let is_a_list = matches!(field.shape, Shape::List { .. });
    let hint = default.as_ref().map(|default| format!(" [{}]", default.replace('\n', ", "))).unwrap_or_default();
    let question = format!("{}{}{hint}:", field.label(), if is_a_list { ", with commas between" } else { "" });
    let typed = prompt(&reveal(&question, Strictness::Prose))?;
    Ok(match default {
        Some(default) if typed.is_empty() => default,
        _ => with_items_on_lines(field, &typed),
    })
}

fn with_items_on_lines(field: &Field, typed: &str) -> String {
    match field.shape {
        Shape::List { .. } => Vec::from_iter(typed.split(',').map(str::trim)).join("\n"),
        _ => typed.into(),
    }
}
