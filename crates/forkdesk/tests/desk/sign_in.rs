//! Signing in, against a mock of Heimdall. `tests/e2e/test_sign_in.py` uses a real OpenID provider, in Chromium.

use crate::mock;
use crate::support::*;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use forkdesk_rules::digest;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

/// It redeems any code. A code is JSON: changes to the token's `claims`, its `header`, or the reply's `returnTo`.
fn heimdall() -> String {
    let (key, own_url) = (Ed25519KeyPair::generate().unwrap(), Arc::<Mutex<String>>::default());
    let (issuer, mut return_to) = (Arc::clone(&own_url), Value::Null);
    let url = mock::serve(move |request| {
        let input: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let issuer = issuer.lock().unwrap().clone();
        let reply = match request.path.as_str() {
            "/v1/oauth/discord/start" => {
                assert_eq!([&input["appSlug"], &input["mode"]], ["desk", "sign_in"]);
                return_to = input["returnTo"].clone();
                json!({"authorizationUrl": format!("{issuer}/login?{}", return_to.as_str().unwrap().split('?').nth(1).unwrap())})
            }
            "/.well-known/jwks.json" => {
                let x = digest::encode(key.public_key());
                json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": x, "kid": "k", "alg": "EdDSA", "use": "sig"}]})
            }
            "/v1/apps/desk/auth-completions/redeem" => {
                let usual = json!({"claims": {}, "header": {}, "returnTo": return_to, "salt": ""});
                let changes = with(usual, serde_json::from_str(input["completionCode"].as_str().unwrap()).unwrap());
                let claims = json!({
                    "iss": issuer, "aud": "desk", "app": {"slug": "desk"}, "typ": "heimdall_access", "sub": "acct-bob",
                    "display_name": "Bob", "nbf": unix_now(), "exp": unix_now() + 3600, "facts": ["grant.operator"],
                });
                let header = with(json!({"alg": "EdDSA", "kid": "k", "typ": "JWT"}), changes["header"].clone());
                let signed = [header, with(claims, changes["claims"].clone())]
                    .map(|part| digest::encode(part.to_string()))
                    .join(".");
                let signature = key.sign(format!("{signed}{}", changes["salt"].as_str().unwrap()).as_bytes());
                json!({"accessToken": format!("{signed}.{}", digest::encode(signature)), "returnTo": changes["returnTo"]})
            }
            _ => return (404, String::new()),
        };
        (201, reply.to_string())
    });
    own_url.lock().unwrap().clone_from(&url);
    url
}

fn config(issuer: &str, more: &str) -> String {
    format!("[sign_in]\nissuer = '{issuer}'\nclient_id = 'desk'\nheimdall = 'discord'\n{more}")
}

struct Browser {
    one_time: Human,
    secret: String,
    state: String,
}

impl Browser {
    fn begin(desk: &TestDesk) -> Self {
        let one_time = desk.line.stranger();
        let mut browser = Self { secret: one_time.id(), one_time, state: String::new() };
        let url = browser.call("begin", &json!({"browser": browser.identity()})).ok()["url"].take();
        browser.state = url.as_str().unwrap().split("state=").nth(1).unwrap().into();
        browser
    }

    fn identity(&self) -> Value {
        json!({"secret": self.secret, "public_key": self.one_time.public_key()})
    }

    fn call(&self, step: &str, input: &Value) -> Reply {
        let line = &self.one_time.line;
        Reply::of(line.http.post(format!("{}/ui/sign-in-{step}", line.url)).json(input))
    }

    fn finish(&self, changes: Value) -> Reply {
        self.call("finish", &json!({"browser": self.identity(), "state": self.state, "code": changes.to_string()}))
    }

    fn standing(&self) -> Value {
        self.call("wait", &json!({"secret": self.secret, "timeout": 0})).ok()
    }

    fn read(&self) -> Reply {
        self.call("read", &json!({"secret": self.secret}))
    }
}

#[test]
fn a_token_that_is_wrong_in_any_way_makes_no_request() {
    let desk = TestDesk::with_config(&config(&heimdall(), "accounts = ['acct-bob']"));
    let mut browser = Browser::begin(&desk);
    let length = desk.ledger_length();
    for (changes, told) in [
        (json!({"claims": {"typ": "heimdall_refresh"}}), "not an access token"),
        (json!({"claims": {"iss": "https://other.example"}}), "another issuer"),
        (json!({"claims": {"aud": "other"}}), "another audience"),
        (json!({"claims": {"app": {"slug": "other"}}}), "another audience"),
        (json!({"claims": {"exp": unix_now() - 60}}), "expired"),
        (json!({"claims": {"nbf": unix_now() + 600}}), "not valid yet"),
        (json!({"claims": {"sub": "acct-eve", "display_name": "acct-bob"}}), "cannot ask to join"),
        (json!({"header": {"alg": "none"}}), "unknown key"),
        (json!({"salt": "x"}), "signature is wrong"),
        (json!({"returnTo": "http://localhost/sign-in?state=other"}), "another browser"),
    ] {
        let refused = browser.finish(changes).told();
        assert!(refused.starts_with("403") && refused.contains(told), "{refused}");
    }
    browser.state = Browser::begin(&desk).state;
    assert!(browser.finish(json!({})).told().contains("not begun in this browser"));
    assert_eq!(desk.ledger_length(), length);
}

#[test]
fn only_a_managers_signature_admits_someone_who_has_signed_in() {
    let mut desk = TestDesk::with_config(&config(&heimdall(), ""));
    let browser = Browser::begin(&desk);
    desk.restart();
    for _ in 0..2 {
        browser.finish(json!({})).ok();
    }
    let request = desk.next_open();
    assert_eq!(
        [&request["code"], &request["newcomer"]["account"]["subject"]],
        [&browser.standing()["code"], &json!("acct-bob")]
    );
    let bob = desk.line.stranger();
    assert_ne!(bob.join_with(&browser.one_time).status, 200);
    assert_eq!(browser.read().code(), "unauthenticated");
    assert_eq!(desk.line.bearer(&browser.secret).call("fork.list", json!({})).code(), "unauthenticated");
    assert_eq!(desk.ada.rule_with(&request, json!({"choices": ["allow"]})).code(), "not_allowed");

    let guest = json!({"name": "bob", "capabilities": ["read", "rule"]});
    let invite = json!({"public_key": request["newcomer"]["public_key"], "guest": guest});
    assert_eq!(desk.agent("builder").call("key.invite", invite.clone()).code(), "human_gesture_required");
    desk.ada.call("key.invite", invite).ok();
    assert_eq!(browser.standing(), json!({"outcome": "admitted", "name": "bob"}));
    assert_eq!(
        desk.ada.call("fork.get", json!({"id": request["id"]})).fork()["closed"]["reason"],
        "ada admitted them, as bob."
    );
    bob.join_with(&browser.one_time).ok();
    bob.rule(&desk.agent("asker").ask("Which?"), "keep");
}

#[test]
fn a_listed_account_only_reads_and_only_while_its_request_waits() {
    let issuer = heimdall();
    let mut desk = TestDesk::with_config(&config(&issuer, "readers = ['acct-bob']"));
    let browser = Browser::begin(&desk);
    browser.finish(json!({})).ok();
    let (request, question) = (desk.next_open(), desk.agent("builder").ask("Which?"));
    let reader = desk.line.bearer(browser.read().ok()["secret"].as_str().unwrap());
    assert_eq!(reader.get(&question)["title"], "Which?");
    assert_eq!(
        reader.call("draft.save", json!({"id": question["id"], "basis": "b", "words": "Hm."})).code(),
        "forbidden"
    );
    let ruling = json!({"id": question["id"], "shown": question["shown"], "choices": ["keep"]});
    assert_eq!(reader.call("fork.rule", ruling).code(), "human_gesture_required");

    desk.put("config.toml", &config(&issuer, ""));
    desk.restart();
    assert_eq!(browser.read().code(), "unauthenticated");
    desk.ada.rule(&request, "deny");
    assert_eq!(reader.call("fork.list", json!({})).code(), "unauthenticated");
    assert_eq!(browser.standing()["outcome"], "refused");
}

#[test]
fn one_account_cannot_fill_the_desk_or_keep_agents_from_pairing() {
    let desk = TestDesk::with_config(&config(&heimdall(), ""));
    let ask = |account| Browser::begin(&desk).finish(json!({"claims": {"sub": account}})).code().to_owned();
    assert_eq!(["a", "a", "a", "a", "b", "b", "b"].map(ask), ["ok", "ok", "ok", "limit_reached", "ok", "ok", "ok"]);
    desk.line.post("pairing.request", &json!({"name": "builder", "token_hash": digest::hash("t")})).ok();
}

#[test]
fn an_account_is_known_again_and_takes_no_name_that_is_promised_or_was_anothers() {
    let desk = TestDesk::with_config(&config(&heimdall(), "accounts = ['acct-bob', 'discord:42']"));
    let ask = |claims| {
        let browser = Browser::begin(&desk);
        browser.finish(json!({"claims": claims})).ok();
        browser
    };
    let admit = |browser: &Browser, name| {
        let guest = json!({"name": name, "capabilities": ["read"]});
        desk.ada.call("key.invite", json!({"public_key": browser.one_time.public_key(), "guest": guest}))
    };
    let identities = json!([{"provider": "discord", "providerUserId": "42", "username": "bobby"}]);
    let (bob, other) = (ask(json!({})), ask(json!({"sub": "acct-2", "identities": identities})));
    assert_eq!(other.standing()["account"], "bobby (discord:42)");
    admit(&bob, "bob").ok();
    assert!(admit(&other, "Bob").told().contains("is promised"));
    desk.line.stranger().join_with(&bob.one_time).ok();
    assert!(desk.view("/keys", json!({})).contains("Signed in as <bdi>acct-bob"));

    desk.ada.call("human.remove", json!({"name": "bob"})).ok();
    assert!(admit(&other, "bob").told().contains("did not join with this account"));
    let back = ask(json!({}));
    assert!(desk.view("/", json!({})).contains("was removed"));
    admit(&back, "bob").ok();
    desk.ada.call("key.revoke", json!({"id": back.one_time.id()})).ok();
    assert_eq!(back.standing()["outcome"], "lapsed");
}
