//! The frame around every page. It holds nothing that needs a sign-in.

use super::cast::Presenter;
use super::{PAGES, Page};
use crate::desk::Desk;
use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

pub fn page(desk: &Desk, page: &Page) -> Html<String> {
    let menu = html! {
        nav aria-label="Pages" {
            @for other in PAGES.iter().filter(|other| other.in_menu) {
                a href=(other.path) aria-current=[(other.path == page.path).then_some("page")] {
                    (other.name) @if other.path == "/" { span #waiting {} }
                }
            }
        }
    };
    let main = html! {
        div #view { p.muted { "Opening the desk…" } }
        section #signed-out hidden {
            h1 { "This browser holds no key to the desk" }
            p #unclaimed hidden { "Nobody has claimed this desk yet. Open the link that " code { "forkdesk serve" } " printed." }
            div #claimed hidden {
                p { "In a browser that is signed in, open " strong { "Keys" } ", choose " strong { "Add a device" } ", and open its link here." }
                p.muted { "A key belongs to one address. If you claimed the desk in this browser, use the same address as then, such as "
                    a href=(desk.local_origin) { (desk.local_origin) } "." }
            }
        }
    };
    frame(desk, page.name, "main.js", &menu, &main)
}

pub fn join(desk: &Desk) -> Html<String> {
    let main = html! {
        h1 #heading { "Claim this desk" }
        p.lead { "This browser makes a key that never leaves it. Rulings are signed with that key, so no agent can make one in your name." }
        form #join .stacked {
            label #name-field { span.label { "Your name, as agents will see it" }
                input name="name" required maxlength="64" autocomplete="nickname" autofocus; }
            div.actions { button.primary { "Make my key" } }
            p.problem role="alert" {}
        }
    };
    frame(desk, "Join", "join.js", &html! {}, &main)
}

fn frame(desk: &Desk, name: &str, script: &str, menu: &Markup, main: &Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="dark";
                meta name="theme-color" content="#03070d";
                title { (name) " · forkdesk" }
                link rel="icon" href="/assets/icon.svg";
                @for sheet in ["fonts/fonts", "css/base", "css/fork", "css/chart", "css/presenter"] {
                    link rel="stylesheet" href={ "/assets/" (sheet) ".css" };
                }
                script type="module" src={ "/assets/js/" (script) } {}
            }
            body data-page=(name) data-desk=(desk.store.desk_id) {
                a.skip href="#main" { "Skip to the content" }
                div #outage role="alert" hidden { "The desk cannot be reached, so this page may be out of date. Trying again…" }
                header.top { a.brand href="/" { img src="/assets/icon.svg" alt="" width="22" height="22"; "forkdesk" } (menu) }
                div.stage {
                    (booth(desk.cast.host()))
                    main #main tabindex="-1" { noscript { p { "The desk needs JavaScript, because your key lives in this browser." } } (main) }
                }
                p #toast role="alert" {}
                div #announcer .visually-hidden role="status" {}
                (dialogs())
            }
        }
    };
    Html(page.into_string())
}

fn booth(host: &Presenter) -> Markup {
    html! {
        aside #booth aria-label="Presenter" data-presenter=(host.describe()) {
            img src={ (host.art_path()) "/neutral" } alt="" width="176" height="176";
            p.label #presenter-name { (host.name) }
            p #presenter-line {}
            button.quiet #show-keys type="button" { kbd { "?" } " Keyboard" }
        }
    }
}

fn dialogs() -> Markup {
    let keys = [
        ("j  k", "Next fork, previous fork"),
        ("1 – 8", "Pick an option; again to clear it"),
        ("w", "Write your own words"),
        ("Ctrl+Enter", "Sign (⌘ Enter on a Mac)"),
        ("u", "Undo, in the seconds after signing"),
        ("/", "Filter"),
        ("Esc", "Leave a text field"),
    ];
    html! {
        dialog #keyboard aria-labelledby="keyboard-title" {
            h2 #keyboard-title { "Keyboard" }
            dl.keys { @for (key, effect) in keys { dt { kbd { (key) } } dd { (effect) } } }
            div.actions { button type="button" data-close { "Close" } }
        }
        dialog #secret aria-labelledby="secret-title" {
            h2 #secret-title {}
            p #secret-about {}
            div.command { code #secret-text {} button.quiet type="button" data-copy { "Copy" } }
            div.actions { button type="button" data-close { "Done" } }
        }
    }
}
