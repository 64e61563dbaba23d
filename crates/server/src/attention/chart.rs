//! Bar charts, as SVG that needs no script and no inline style. Each says its numbers in text too.

use crate::core::prelude::*;

pub struct Column {
    pub label: String,
    /// One value for each series, from the bottom up.
    pub values: Vec<usize>,
}

/// Stacked columns. With many of them, only the first and last are labelled.
pub fn columns(title: &str, series: &[&str], columns: &[Column]) -> Markup {
    let total = |column: &Column| column.values.iter().sum::<usize>();
    let tallest = columns.iter().map(total).max().unwrap_or(0).max(1);
    let spoken = |column: &Column| {
        let parts: Vec<_> = series.iter().zip(&column.values).map(|(name, value)| format!("{value} {name}")).collect();
        format!("{}: {}", column.label, parts.join(", "))
    };
    let summary: Vec<_> = columns.iter().filter(|column| total(column) > 0).map(spoken).collect();
    let is_crowded = columns.len() > 8;
    let is_labelled = |&(index, _): &(usize, _)| !is_crowded || index == 0 || index + 1 == columns.len();
    let legend = html! { @for (layer, name) in (0..).zip(series) { span class={ "series-" (layer) } { (name) } } };
    html! {
        figure.chart {
            p.label { "most: " (tallest) }
            svg viewBox={ "0 0 " (columns.len()) " " (tallest) } preserveAspectRatio="none" role="img"
                aria-label={ (title) ". " (summary.join("; ")) } {
                @for (index, column) in columns.iter().enumerate() {
                    g { title { (spoken(column)) } (stack(column, index, tallest)) }
                }
            }
            div.axis.ends[is_crowded] aria-hidden="true" {
                @for (_, column) in columns.iter().enumerate().filter(is_labelled) { span { (column.label) } }
            }
            @if series.len() > 1 { figcaption.legend { (legend) } }
        }
    }
}

fn stack(column: &Column, index: usize, tallest: usize) -> Markup {
    const WIDTH: f64 = 0.72;
    let left = format!("{:.2}", index as f64 + (1.0 - WIDTH) / 2.0);
    html! {
        @for (layer, value) in column.values.iter().enumerate().filter(|(_, value)| **value > 0) {
            @let top = tallest - column.values[..=layer].iter().sum::<usize>();
            rect class={ "series-" (layer) } x=(left) y=(top) width=(WIDTH) height=(value) {}
        }
    }
}

/// One bar a row: its label, its length, and its value in words.
pub fn rows(rows: &[(&str, i64, String)]) -> Markup {
    let longest = rows.iter().map(|(_, length, _)| *length).max().unwrap_or(0).max(1);
    let bar = |length| {
        html! {
            svg viewBox={ "0 0 " (longest) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                rect.series-0 width=(length) height="1" {}
            }
        }
    };
    html! { dl.bars { @for (label, length, value) in rows { dt { (label) } dd { (bar(length)) span { (value) } } } } }
}
