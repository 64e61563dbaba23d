//! The frame around every page. It holds nothing that needs a sign-in.

use super::{assets, public};
use crate::core::prelude::*;
use crate::core::view::parts::{checkbox, home_screen_steps};
use crate::features::FEATURES;
use crate::presenter::Presenter;
use crate::transport::http::guard;
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
use forkdesk_embed::files::MEGABYTES;
use maud::{DOCTYPE, PreEscaped};

const MAIN_SCRIPT: &str = "main.js";

pub fn page(desk: &Desk, page: &Page) -> Response {
    let menu = html! {
        nav aria-label="Pages" {
            @for other in FEATURES.pages().filter(|other| !matches!(other.menu, Menu::Never)) {
                @let is_optional = matches!(other.menu, Menu::OnceUsed(_));
                a href=(other.path) aria-current=[(other.path == page.path).then_some("page")]
                    data-once-used[is_optional] hidden[is_optional] {
                    (other.name) @if other.path == "/" { span.count #waiting {} } @else if is_optional { span.count {} }
                }
            }
        }
    };
    frame(desk, page.name, MAIN_SCRIPT, &menu, &html! { div #view { (opening()) } (signed_out(desk)) })
}

/// What shows until the page's script has something better. `assets/js/start.js` reveals the second part.
fn opening() -> Markup {
    html! {
        div #opening {
            p.muted #opening-line { "Opening the desk…" }
            div #stalled role="alert" hidden {
                h1 { "The desk could not open" }
                p #stalled-why {}
                p.muted { "Forks may be waiting for you. Nothing is lost." }
                div.actions { button.primary #reload type="button" { "Reload" } }
            }
        }
    }
}

fn signed_out(desk: &Desk) -> Markup {
    html! {
        section #signed-out hidden {
            h1 { "This browser holds no key to the desk" }
            p #unclaimed hidden {
                "Nobody has claimed this desk yet. Run " code { "forkdesk up" } " in a terminal, or open the link that "
                code { "forkdesk serve" } " printed."
            }
            div #claimed hidden {
                @if let Some(provider) = &desk.config.sign_in {
                    p.lead { "New here? " a #use-provider href={ (desk.origin()) "/sign-in" } { "Sign in with " (provider.name()) }
                        ", and a manager can admit you." }
                }
                div.actions { button.primary[desk.config.sign_in.is_none()] #use-passkey type="button" { "Sign in with a passkey" } }
                p.after {
                    "Or use a link: your recovery link, an invitation, or one from "
                    strong { "Keys → Add a device" } " in a browser that is signed in."
                }
                p { "With no key at all, stop the desk and run " code { "forkdesk recover" } "." }
                p.muted {
                    "A key belongs to one address, port included. If you claimed the desk in this browser, use the "
                    "same address as then. On its own machine the desk is now at "
                    a href=(desk.local_origin) { (desk.local_origin) } "."
                }
            }
            form.inline #paste-link autocomplete="off" {
                input.wide name="link" required aria-label="Paste a link" placeholder="Paste a link"
                    spellcheck="false" autocapitalize="off";
                button { "Open the link" }
                p.problem role="alert" {}
            }
        }
    }
}

/// `assets/js/join.js` removes the fields that its link does not need. `offered` is what `forkdesk up` has to
/// choose from, and the name of whoever ran it.
pub fn join(desk: &Desk, offered: Option<(Markup, Option<String>)>) -> Response {
    let (choices, user) = offered.unzip();
    let check = |name, text: &str| checkbox(name, "on", false, html! { span { (text) } });
    let main = html! {
        (opening())
        div #joining hidden {
            h1 #heading { "Claim this desk" }
            p.lead {
                "This browser makes a key that never leaves it. "
                "Rulings are signed with that key, and no agent's token can stand in for it."
            }
            (home_screen_steps(html! { button.primary #copy-link type="button" { "Copy this link" } }))
            button.quiet #join-here type="button" hidden { "Use this browser instead, with no notices" }
            form #join .stacked {
                label {
                    span.label { "Your name, as agents will see it" }
                    input name="name" required maxlength="64" autocomplete="nickname" value=[user.flatten()];
                }
                label {
                    span.label { "What to call this device" }
                    input name="label" maxlength=(limits::LABEL_CHARS) autocomplete="off";
                }
                (check("passkey", "Also add a passkey. It signs you back in, and high stakes and changes to keys, \
                    agents and rules will need you in person."))
                (check("recovery", "Also make a recovery link, to keep somewhere safe. A browser can delete its key: \
                    Safari does after a week without a visit."))
                (check("model", &format!("Also find my earlier rulings by meaning, so that I am not asked twice. The \
                    desk downloads a {MEGABYTES} MB model from Hugging Face, and no text leaves it.")))
                (check("push", "Notify this device when something needs me, even with the desk closed."))
                (check("lost", "Revoke my other devices and passkeys, which are lost."))
                @if let Some(choices) = &choices { (choices) }
                div.actions { button.primary { "Make my key" @if choices.is_some() { " and connect" } } }
                p.problem role="alert" {}
            }
        }
    };
    frame(desk, "Join", "join.js", &html! {}, &main)
}

/// `assets/js/sign-in.js` goes to the provider from here, comes back, and waits for a manager.
pub fn sign_in(desk: &Desk) -> Response {
    let main = html! {
        (opening())
        div #request hidden {
            h1 { "A manager must admit you" }
            p.lead { "You signed in as " strong #account {} ". Tell a manager of this desk that your code is:" }
            p.pairing-code #code {}
            p.muted { "This page goes on by itself once they have. You can also come back in this browser, within three days." }
            p #read-meanwhile hidden { a href="/" { "Read the desk meanwhile" } }
            p.muted.small {
                "If you have a key in another browser already, you need no manager: use " strong { "Keys → Add a device" } " there."
            }
        }
        div #not-signed-in role="alert" hidden {
            h1 { "You are not signed in" }
            p.lead #why-not {}
            div.actions { button.primary #again type="button" { "Sign in again" } }
        }
    };
    frame(desk, "Sign in", "sign-in.js", &html! {}, &main)
}

/// A page that anyone may read, so it has no script and says nothing of the desk.
pub fn plain(name: &str, main: &Markup) -> Html<String> {
    Html(html! { (DOCTYPE) html lang="en" { head { (head(name)) } body { main.plain { (main) } } } }.into_string())
}

fn head(name: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta name="color-scheme" content="dark";
        meta name="theme-color" content="#03070d";
        title { (name) " · forkdesk" }
        link rel="icon" href=(assets::link("icon.svg"));
        link rel="apple-touch-icon" href="/assets/icons/180.png";
        link rel="manifest" href="/manifest.webmanifest";
        link rel="stylesheet" href=(assets::link("fonts/fonts.css"));
        @for sheet in ["base", "fork", "approval", "enclosures", "session", "chart", "presenter"] {
            link rel="stylesheet" href=(assets::link(&format!("css/{sheet}.css")));
        }
    }
}

fn frame(desk: &Desk, name: &str, script: &str, menu: &Markup, main: &Markup) -> Response {
    let ahead = if script == MAIN_SCRIPT { assets::text("js/ahead.js") } else { String::new() };
    let inline = assets::text("js/start.js") + &ahead;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                // This script comes first, because a script waits for every style sheet above it.
                script data-desk=(desk.store.desk_id) { (PreEscaped(&inline)) }
                (head(name))
                script type="module" src=(assets::link(&format!("js/{script}"))) {}
            }
            body data-page=(name) data-desk=(desk.store.desk_id) {
                a.skip href="#main" { "Skip to the content" }
                div #outage role="alert" hidden {
                    "The desk cannot be reached, so this page may be out of date. Trying again…"
                }
                header.top {
                    a.brand href="/" { img src=(assets::link("icon.svg")) alt="" width="22" height="22"; span { "forkdesk" } }
                    (menu)
                }
                div.stage {
                    (booth(desk.cast().host()))
                    main #main tabindex="-1" { div #news {} (warnings(desk)) (main) }
                }
                p #toast role="alert" {}
                div #announcer .visually-hidden role="status" {}
                (dialogs())
            }
        }
    };
    ([(header::CONTENT_SECURITY_POLICY, guard::policy_allowing(&inline))], Html(page.into_string())).into_response()
}

fn warnings(desk: &Desk) -> Markup {
    html! {
        @if let Some(at) = desk.store.recoveries.last() {
            p.aside.caution #recovered {
                "This desk was recovered " (when(*at)) ". "
                "Its keys were all given up, and no earlier key vouches for its present root."
            }
        }
        div.aside.alarm #alarm role="alert" hidden {
            p {
                strong { "The ledger no longer holds what this browser last saw." }
                " It was restored from a backup, or tampered with, and rulings may be missing."
                " You cannot sign until you have looked into it with " code { "forkdesk verify" } "."
            }
            div.actions { button #accept-history type="button" { "I know why: accept this history" } }
        }
        noscript { p { "The desk needs JavaScript, because your key lives in this browser." } }
    }
}

fn booth(host: &Presenter) -> Markup {
    // A picture that the browser has kept leaves the one open connection free for the first view.
    let portrait = match host.folder {
        None => assets::link(&public::built_in_art(host, "neutral")),
        Some(_) => format!("{}/neutral", host.art_path()),
    };
    html! {
        aside #booth aria-label="Presenter" data-presenter=(host.describe()) {
            img src=(portrait) alt="" width="176" height="176";
            p.label { a #presenter-name { (host.name) } }
            p #presenter-line {}
            button.quiet #show-keys type="button" { kbd { "?" } " Keyboard" }
        }
    }
}

fn dialogs() -> Markup {
    let shortcuts = [
        ("j  k", "Next fork, previous fork"),
        ("n", "Go to the new forks, and sort the queue"),
        ("a  d", "Allow or deny an approval, and go to the next"),
        ("1 – 8", "Pick an option; again to clear it"),
        ("w", "Write your own words"),
        ("c", "Comment on a line: arrows, then Enter"),
        ("Shift+G", "Make it a guideline; again to undo that"),
        ("Ctrl+Enter", "Sign (⌘ Enter on a Mac)"),
        ("u", "Undo, in the seconds after signing"),
        ("/", "Filter"),
        ("Esc", "Leave a text field"),
    ];
    let cancel = html! { button type="button" data-close autofocus { "Cancel" } };
    html! {
        dialog #keyboard aria-labelledby="keyboard-title" {
            h2 #keyboard-title { "Keyboard" }
            dl.keys { @for (shortcut, effect) in shortcuts { dt { kbd { (shortcut) } } dd { (effect) } } }
            div.actions { button type="button" data-close { "Close" } }
        }
        dialog #comment aria-labelledby="comment-title" {
            p.label #comment-title { "Your comment on" }
            blockquote {}
            textarea rows="2" aria-label="Your comment" autofocus {}
            div.actions {
                button.primary type="button" data-close { "Keep it" }
                button.quiet #remove-comment type="button" { "Remove" }
            }
            p.muted.small { "It is a draft until you sign it, with your ruling or a remark." }
        }
        button.primary #comment-on-selection type="button" hidden { "Comment on this passage" }
        dialog #zoom aria-label="An image" {
            div.actions {
                span.file-name {}
                button #zoom-closer type="button" { "Zoom in" }
                button type="button" data-close autofocus { "Close" }
            }
            div.viewer tabindex="0" { img alt=""; }
        }
        dialog #redaction aria-labelledby="redaction-title" {
            h2 #redaction-title { "Erase for good?" }
            p { "Your signature will vouch for these entries in place of the text that goes. "
                "An open fork that loses its wording is closed." }
            ul #erasures {}
            p.muted.small #other-copies {
                "If an agent repeated a secret elsewhere, find it by its text on the "
                a href="/audit" { "audit page" } "."
            }
            div.actions { button.danger #sign-redaction type="button" { "Sign and erase" } (cancel) }
        }
        dialog #archive aria-labelledby="archive-title" {
            h2 #archive-title {}
            p #archive-comparison {}
            p #archive-words .own-words {}
            p.muted { "The block was last synced " time #archive-synced {} ". "
                "Archiving is final, and the history keeps the receipt." }
            div.actions { button #sign-archive type="button" { "Sign and archive" } (cancel) }
        }
        dialog #secret aria-labelledby="secret-title" {
            h2 #secret-title {}
            p #secret-about {}
            div #secret-code {}
            div.command { code #secret-text {} button.quiet type="button" data-copy { "Copy" } }
            div.actions { button type="button" data-close { "Done" } }
        }
    }
}
