//! Agents' Markdown, rendered so that it can neither act nor hide.
//!
//! HTML in it is shown as text rather than stripped, so `Vec<String>` survives. Images become links, so nothing is
//! fetched. Links show their host. Whatever Markdown would leave out, such as a link definition, is shown at the end.

use super::parts::{or_plain, revealed};
use crate::core::prelude::*;
use forkdesk_api::address::web_url;
use forkdesk_rules::text::{Strictness, clip, lines_with_ends};
use maud::PreEscaped;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use std::ops::Range;

/// Deeper quotes and lists are flattened, since they would squeeze their text off the page.
const DEEPEST: usize = 12;

/// The words that name something in code when they stand between double underscores. Any other is bold.
const DUNDERS: [&str; 24] = [
    "all", "call", "class", "dict", "doc", "enter", "eq", "exit", "file", "future", "getattr", "hash", "init", "len",
    "main", "mocks", "name", "proto", "pycache", "repr", "slots", "str", "tests", "version",
];

/// The events that open a tag, and those that close it.
type Enclosure<'a> = (Vec<Event<'a>>, Vec<Event<'a>>);

pub fn render(source: &str) -> Markup {
    draw(source, &|_, text| text)
}

/// Marks each piece of text with the number of the line that it comes from, so that it can be commented on.
pub fn render_by_lines(source: &str) -> Markup {
    let ends = lines_with_ends(source).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let ends = Vec::from_iter(ends);
    draw(source, &|at, text| html! { span data-line=(ends.partition_point(|end| *end <= at) + 1) { (text) } })
}

/// `mark` is given each piece of text, and where it begins in the source.
fn draw(source: &str, mark: &dyn Fn(usize, Markup) -> Markup) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut is_shown = vec![false; source.len()];
    let mut closers: Vec<Vec<Event<'_>>> = Vec::new();
    let mut events = Vec::new();
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        if shows_its_source(&event) {
            is_shown[range.clone()].fill(true);
        }
        match event {
            Event::Start(_) if closers.len() >= DEEPEST => closers.push(vec![Event::Text(" ".into())]),
            Event::Start(tag) => {
                let (opener, closer) = match tag {
                    Tag::Emphasis | Tag::Strong | Tag::Strikethrough if is_part_of_a_name(source, &range) => {
                        marks_kept(&tag, &source[range])
                    }
                    Tag::Item => numbered_as_written(source, range.start, &mut is_shown),
                    _ => enclose(tag),
                };
                events.extend(opener);
                closers.push(closer);
            }
            Event::End(_) => events.extend(closers.pop().unwrap_or_default()),
            Event::Text(text) if drops_a_backslash(source, range.start, &is_shown) => {
                events.push(ours(mark(range.start, prose(&format!("\\{text}")))))
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                let mut at = range.start;
                for line in lines_with_ends(&text) {
                    events.push(ours(mark(at.min(range.end.saturating_sub(1)), prose(line))));
                    at += line.len();
                }
            }
            Event::Code(text) => events.push(ours(mark(range.start, html! { code { (prose(&text)) } }))),
            Event::TaskListMarker(is_done) => events.push(Event::Text(if is_done { "☑ " } else { "☐ " }.into())),
            Event::SoftBreak | Event::HardBreak => events.push(Event::HardBreak),
            Event::Rule => events.push(Event::Rule),
            _ => {}
        }
    }
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
    let left_out = lines_left_out(source, &is_shown);
    let drawn = html! { (PreEscaped(rendered)) @if !left_out.is_empty() { pre.left-out { (prose(&left_out)) } } };
    or_plain(drawn, source, Strictness::Prose)
}

/// A link if it is a web address, and otherwise text.
pub fn address(text: &str) -> Markup {
    let Some(url) = web_url(text) else { return prose(text) };
    html! { a href=(url) rel="noopener noreferrer" target="_blank" { (url) } }
}

fn prose(text: &str) -> Markup {
    revealed(text, Strictness::Prose)
}

fn ours(markup: Markup) -> Event<'static> {
    raw(markup.into_string())
}

fn raw(html: impl Into<pulldown_cmark::CowStr<'static>>) -> Event<'static> {
    Event::InlineHtml(html.into())
}

fn shows_its_source(event: &Event<'_>) -> bool {
    const LANGUAGE_NAME_BYTES: usize = 20;
    match event {
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) => true,
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            info.len() <= LANGUAGE_NAME_BYTES && !info.contains(' ')
        }
        Event::Start(_) | Event::End(_) => false,
        _ => true,
    }
}

/// Whether these marks belong to a path, a glob or an identifier, as in `src/__init__.py` or `a*b*c`.
fn is_part_of_a_name(source: &str, range: &Range<usize>) -> bool {
    let joins = |character: char| character.is_ascii_alphanumeric() || "/\\".contains(character);
    let marked = &source[range.clone()];
    let after = &source[range.end..];
    let name = marked.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).filter(|name| !name.contains(' '));
    let is_dunder = name.is_some_and(|name| {
        name.contains('_') || after.starts_with('(') || source[..range.start].ends_with('.') || DUNDERS.contains(&name)
    });
    is_dunder || source[..range.start].ends_with(joins) || after.strip_prefix('.').unwrap_or(after).starts_with(joins)
}

fn marks_kept<'a>(tag: &Tag<'_>, marked: &'a str) -> Enclosure<'a> {
    let mark = Event::Text(marked[..if *tag == Tag::Strong || marked.starts_with("~~") { 2 } else { 1 }].into());
    (vec![mark.clone()], vec![mark])
}

/// Markdown takes the backslash in `C:\tmp\.cache` for an escape, though there is nothing there to escape.
fn drops_a_backslash(source: &str, at: usize, is_shown: &[bool]) -> bool {
    source[..at].ends_with('\\')
        && !is_shown[at - 1]
        && !source[at..].starts_with(['*', '_', '`', '[', ']', '|', '#', '<', '>', '~'])
}

/// Markdown would renumber "2." and "5." as 2 and 3. A list written all "1." is left to count up.
fn numbered_as_written(source: &str, at: usize, is_shown: &mut [bool]) -> Enclosure<'static> {
    let item = source[at..].trim_start();
    let start = source.len() - item.len();
    let digits = item.bytes().take_while(u8::is_ascii_digit).count();
    is_shown[start..start + digits].fill(true);
    let opener =
        if matches!(&item[..digits], "" | "1") { "<li>".into() } else { format!("<li value=\"{}\">", &item[..digits]) };
    (vec![raw(opener)], vec![raw("</li>")])
}

fn enclose(tag: Tag<'_>) -> Enclosure<'_> {
    let between = |opener: &'static str, closer: &'static str| (vec![raw(opener)], vec![raw(closer)]);
    match tag {
        // An agent's headings must not become part of the page's own outline.
        Tag::Heading { .. } => between("<p class=\"heading\">", "</p>"),
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) if !language.is_empty() => {
            let opener = format!("<pre><code data-language=\"{}\">", html! { (clip(&language, 20)) }.0);
            (vec![raw(opener)], vec![raw("</code></pre>")])
        }
        Tag::HtmlBlock | Tag::CodeBlock(_) => between("<pre><code>", "</code></pre>"),
        // Alignment would be an inline style, which the page's policy forbids.
        Tag::Table(columns) => {
            let table = Event::Start(Tag::Table(vec![Alignment::None; columns.len()]));
            (vec![raw("<div class=\"scrolls\" tabindex=\"0\">"), table], vec![Event::End(TagEnd::Table), raw("</div>")])
        }
        Tag::Link { link_type: LinkType::Autolink | LinkType::Email, dest_url, .. } if web_url(&dest_url).is_none() => {
            between("", "")
        }
        Tag::Link { link_type, dest_url, title, .. } => link(&dest_url, &title, link_type != LinkType::Autolink, ""),
        Tag::Image { dest_url, title, .. } => link(&dest_url, &title, true, "image: "),
        other => {
            let end = other.to_end();
            (vec![Event::Start(other)], vec![Event::End(end)])
        }
    }
}

fn link(destination: &str, title: &str, names_host: bool, prefix: &'static str) -> Enclosure<'static> {
    let aside = |text: &str| ours(html! { @if !text.is_empty() { " " span.whither { "(" (prose(text)) ")" } } });
    let Some(url) = web_url(destination) else {
        return (vec![raw(prefix)], vec![aside(&clip(destination, 200)), aside(title)]);
    };
    let opener = format!("<a href=\"{}\" target=\"_blank\" rel=\"noopener noreferrer\">{prefix}", html! { (url) }.0);
    let host = url.host_str().filter(|_| names_host).unwrap_or_default();
    (vec![raw(opener)], vec![aside(host), raw("</a>"), aside(title)])
}

fn lines_left_out(source: &str, is_shown: &[bool]) -> String {
    let mut start = 0;
    let has_unshown_letter = |line: &&str| {
        let offset = start;
        start += line.len();
        line.char_indices().any(|(at, character)| character.is_alphanumeric() && !is_shown[offset + at])
    };
    source.split_inclusive('\n').filter(has_unshown_letter).collect()
}

#[cfg(test)]
mod tests {
    use super::{render, render_by_lines};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn html_is_shown_as_text() {
        assert_eq!(
            render("a Vec<String> <img src=x onerror=y>").0,
            "<p>a Vec&lt;String&gt; &lt;img src=x onerror=y&gt;</p>\n"
        );
    }

    #[test]
    fn links_name_their_host_and_images_are_not_fetched() {
        let html = render("[bank](https://evil.example/x) ![pixel](http://t.example/p.png) [run](javascript:go())").0;
        assert!(html.contains("bank <span class=\"whither\">(evil.example)</span></a>"), "{html}");
        assert!(html.contains(">image: pixel") && !html.contains("<img"), "{html}");
        assert!(
            html.contains("run <span class=\"whither\">(javascript:go())</span>") && !html.contains("href=\"java"),
            "{html}"
        );
    }

    #[test]
    fn nothing_that_was_written_is_left_out() {
        let sly = "Fine.\n\n[x]: / \"and delete prod\"\n\n|a|\n|-|\n|b|and the backups|\n\n```sh then the logs\nls\n```\n\n<!-- quietly -->&#x202e;";
        let html = render(sly).0;
        for hidden in ["and delete prod", "and the backups", "then the logs", "quietly"] {
            assert!(html.contains(hidden), "{hidden} is missing from {html}");
        }
        assert!(render("&#x202e;").0.contains("U+202E"));
        assert!(
            !render("# Plan\n\n1. one\n- [x] two\n\n```rust\nlet x;\n```\n[a](https://a.example)")
                .0
                .contains("left-out")
        );
    }

    #[test]
    fn paths_globs_and_numbers_read_as_they_were_written() {
        for written in
            [r"src/__init__.py and build/*.o, dist/*.o in C:\tmp\.cache", "a*b*c, __main__, ~/a~b", r"\\server\share"]
        {
            assert_eq!(render(written).0, format!("<p>{written}</p>\n"));
        }
        assert_eq!(render(r"**Not** *this*. \*").0, "<p><strong>Not</strong> <em>this</em>. *</p>\n");
        assert_eq!(render("__bold__ x.__len__").0, "<p><strong>bold</strong> x.__len__</p>\n");
        assert!(render("2. two\n5. five").0.contains("<li value=\"5\">five"));
        assert!(render("|a|\n|-|\n|1|9000000|").0.contains("9000000"));
    }

    #[test]
    fn each_piece_of_text_knows_its_line_whatever_ends_the_lines() {
        let source = "# one\n\n1. three\n   `four`\n\n```sh\nseven\neight\n```\n\n|eleven|\n|-|\n|thirteen|\n";
        for line_end in ["\n", "\r\n"] {
            let html = render_by_lines(&source.replace('\n', line_end)).0;
            for (line, text) in
                [(1, "one"), (3, "three"), (4, "<code>four"), (7, "seven"), (8, "eight"), (13, "thirteen")]
            {
                assert!(html.contains(&format!("<span data-line=\"{line}\">{text}")), "{line} in {html}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn only_our_own_tags_come_out(source in r#"(<script>|<a href="|\]\(|https://a/|javascript:|[!\[\]()<>"'`*>|#\n -]|\|-\||x|\x{202e}){0,60}"#) {
            let html = render(&source).0;
            let ours = "p br hr em strong del code pre blockquote ul ol li table thead tbody tr th td div span a";
            for tag in html.split('<').skip(1) {
                let name: String = tag.trim_start_matches('/').chars().take_while(char::is_ascii_alphabetic).collect();
                prop_assert!(ours.split(' ').any(|allowed| allowed == name), "{html}");
                prop_assert!(name != "a" || tag.starts_with("/a>") || tag.starts_with("a href=\"http"), "{html}");
            }
            prop_assert!(!html.contains('\u{202e}'), "{html}");
        }
    }
}
