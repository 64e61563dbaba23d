//! Notices, as the services receive them.

use crate::mock::{self, Received};
use crate::support::*;
use base64::Engine;
use serde_json::{Value, json};
use std::sync::mpsc;
use std::time::Duration;

/// Stands in for a service, on loopback.
pub struct Receiver {
    pub url: String,
    received: mpsc::Receiver<Received>,
}

impl Receiver {
    /// Answers with these statuses, and then with 200.
    pub fn start(statuses: &'static [u16]) -> Self {
        let ((sender, received), mut statuses) = (mpsc::channel(), statuses.iter());
        let url = mock::serve(move |request| {
            let _ = sender.send(request);
            (*statuses.next().unwrap_or(&200), String::new())
        });
        Self { url: format!("{url}/hooks/s3cret"), received }
    }

    pub fn added_to(self, desk: &TestDesk, service: &str) -> (Self, Value) {
        let added = desk.ada.call("notice.add", json!({"service": service, "url": self.url})).ok();
        (self, added)
    }

    pub fn next(&self) -> Received {
        self.received.recv_timeout(Duration::from_secs(50)).unwrap()
    }

    pub fn is_silent_for(&self, seconds: u64) -> bool {
        self.received.recv_timeout(Duration::from_secs(seconds)).is_err()
    }
}

#[test]
fn a_burst_is_one_digest_that_pings_nobody_and_holds_no_tool_input() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let receivers =
        ["ntfy", "slack", "discord", "webhook"].map(|service| Receiver::start(&[]).added_to(&desk, service).0);
    desk.ada.call("notice.configure", quiet_now()).ok();
    agent.ask("@everyone <!channel> <@U1> [x](https://evil.example)\u{202e}?");
    agent.raise("login hunter2", json!({"action": shell("login hunter2"), "context": "hunter2"})).ok();
    desk.ada.rule(&agent.ask("Answered already?"), "keep");
    assert!(receivers[3].is_silent_for(5), "quiet hours hold");
    desk.ada.call("notice.configure", json!({"topics": ["questions", "approvals"]})).ok();

    let received = receivers.each_ref().map(Receiver::next);
    for Received { body, .. } in &received {
        assert!(
            body.contains("2 forks need you") && body.contains("use Bash?") && body.contains(&desk.line.url),
            "{body}"
        );
        for banned in ["hunter2", "@", "<", "https://", "\u{202e}", "Answered already", &agent.token] {
            assert!(!body.contains(banned), "{banned} is in {body}");
        }
    }
    let [ntfy, _, discord, _] =
        received.each_ref().map(|received| serde_json::from_str::<Value>(&received.body).unwrap());
    assert_eq!((received[0].path.as_str(), &ntfy["topic"]), ("/hooks/", &json!("s3cret")));
    assert_eq!(discord["allowed_mentions"], json!({"parse": []}));
    assert!(received[2].path.ends_with("?wait=true") && received[1].body.contains("evil\u{2024}example"));
    assert!(received.iter().all(|received| received.headers["user-agent"].starts_with("forkdesk/")));
    assert!(receivers[0].is_silent_for(2));
}

/// Quiet hours from an hour ago until an hour from now.
fn quiet_now() -> Value {
    let hour = |offset: i64| format!("{:02}:{:02}", (unix_now() / 3600 + offset) % 24, unix_now() / 60 % 60);
    json!({"topics": ["questions", "approvals"], "quiet_from": hour(-1), "quiet_until": hour(1), "zone": "UTC"})
}

#[test]
fn a_failed_notice_outlives_a_crash_and_is_sent_again_signed_under_the_same_id() {
    let mut desk = TestDesk::open();
    let (receiver, added) = Receiver::start(&[500, 429]).added_to(&desk, "webhook");
    let fork = desk.agent("builder").ask("Which?");
    let first = receiver.next();
    let listed = eventually(|| {
        Some(desk.ada.call("notice.list", json!({})).ok().to_string()).filter(|listed| listed.contains("it answered"))
    });
    assert!(!listed.contains("s3cret") && !listed.contains("whsec_"));
    desk.restart();
    let [_, last] = [receiver.next(), receiver.next()];
    assert_eq!((&first.headers["webhook-id"], &first.body), (&last.headers["webhook-id"], &last.body));
    assert!(last.body.contains(&format!("/fork/{}", fork["id"].as_str().unwrap())));

    let standard = base64::engine::general_purpose::STANDARD;
    let key = standard.decode(added["secret"].as_str().unwrap().strip_prefix("whsec_").unwrap()).unwrap();
    let signed = format!("{}.{}.{}", last.headers["webhook-id"], last.headers["webhook-timestamp"], last.body);
    let tag = aws_lc_rs::hmac::sign(&aws_lc_rs::hmac::Key::new(aws_lc_rs::hmac::HMAC_SHA256, &key), signed.as_bytes());
    assert_eq!(last.headers["webhook-signature"], format!("v1,{}", standard.encode(tag)));
    let in_ledger: i64 = desk.value("SELECT count(*) FROM parts WHERE text LIKE '%s3cret%'");
    assert_eq!(in_ledger, 0);
}

#[test]
fn a_phone_is_silent_while_its_human_is_at_the_desk_and_so_is_what_was_switched_off() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let [(phone, _), (program, _), (off, added)] =
        ["ntfy", "webhook", "webhook"].map(|service| Receiver::start(&[]).added_to(&desk, service));
    desk.ada.call("notice.switch", json!({"id": added["id"], "enabled": false})).ok();
    desk.ada.call("notice.configure", json!({"topics": ["questions"]})).ok();
    Reply::of(desk.line.http.post(format!("{}/ui/touch", desk.line.url)).bearer_auth(desk.ada.sign_in().token)).ok();
    agent.ask_to_run("ls");
    agent.ask("Which?");
    let body = program.next().body;
    assert!(body.contains("Which?") && !body.contains("Bash"), "{body}");
    assert!(phone.is_silent_for(2) && off.is_silent_for(0));
}

#[test]
fn an_old_fork_and_an_uncollected_answer_bring_a_reminder() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    agent.ask("Forgotten?");
    desk.ada.rule(&agent.ask("Never fetched?"), "keep");
    let (receiver, _) = Receiver::start(&[]).added_to(&desk, "slack");
    crate::triage::age(&desk, 25);
    let body = receiver.next().body;
    assert!(
        body.contains("still waiting: Forgotten?") && body.contains("not collected your answer: Never fetched?"),
        "{body}"
    );
    crate::triage::age(&desk, -25);
}

#[test]
fn an_address_that_is_gone_is_switched_off_and_a_revoked_device_gets_no_push() {
    let desk = TestDesk::open();
    let gone = [("discord", &[404]), ("webhook", &[410])]
        .map(|(service, status)| Receiver::start(status).added_to(&desk, service).0);
    let (deploying, _) = Receiver::start(&[404]).added_to(&desk, "webhook");
    let (phone, pushes) = (desk.ada.add_device(), Receiver::start(&[]));
    let spki = forkdesk_rules::digest::decode(&phone.public_key()).unwrap();
    let keys = json!({"p256dh": forkdesk_rules::digest::encode(&spki[26..]), "auth": "BTBZMqHH6r4Tts7J_aSIgg"});
    let add = |keys: Value| phone.call("notice.add", json!({"service": "push", "url": pushes.url, "keys": keys}));
    assert_eq!(add(with(keys.clone(), json!({"p256dh": "BAAA"}))).code(), "invalid_input");
    add(keys).ok();
    desk.ada.call("key.revoke", json!({"id": phone.id()})).ok();

    desk.agent("builder").ask("Which?");
    gone.iter().for_each(|receiver| drop(receiver.next()));
    assert_eq!(deploying.next().body, deploying.next().body);
    assert!(gone.iter().chain([&pushes]).all(|receiver| receiver.is_silent_for(0)));
    let listed = desk.ada.call("notice.list", json!({})).ok()["destinations"].take();
    let enabled = listed.as_array().unwrap().iter().filter(|destination| destination["enabled"] == true);
    assert_eq!((listed.as_array().unwrap().len(), enabled.count()), (3, 1));
}

#[test]
fn the_public_address_is_tried_and_its_fault_named() {
    let desk = TestDesk::open();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let without_tls = desk.line.url.replace("http:", "https:");
    for (url, fault) in [(format!("https://{closed}"), "Nothing listens"), (without_tls, "No secure connection")] {
        desk.ada.call("origin.set", json!({"url": url})).ok();
        let checked = desk.ada.sign_in().call("../ui/reach", json!({})).ok();
        assert!(checked["problem"].as_str().unwrap().contains(fault), "{url}: {checked}");
    }
}
