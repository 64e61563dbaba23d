//! Removing a human or a device, naming keys, and cancelling a device link.

use crate::data::on_data;
use crate::notices::Receiver;
use crate::passkeys::Passkey;
use crate::support::*;
use crate::teams::{invite, recover};
use serde_json::{Value, json};

fn colleague(desk: &TestDesk, name: &str, capabilities: &[&str]) -> Human {
    invite(desk, &desk.ada, json!({"name": name, "capabilities": capabilities})).unwrap()
}

fn webhook_of(human: &Human) -> Receiver {
    let receiver = Receiver::start(&[]);
    human.call("notice.add", json!({"service": "webhook", "url": receiver.url})).ok();
    receiver
}

/// The receipt of a new ruling carries every change to the keys so far.
fn check_a_new_receipt(desk: &TestDesk, agent: &Agent) {
    let fork = desk.ada.rule(&agent.ask("Afterwards?"), "keep");
    desk.put("receipt.json", &agent.call("fork.receipt", json!({"id": fork["id"]})).ok().to_string());
    let verified = desk.command(&["verify", "--receipt", "receipt.json", "--root", &desk.ada.id()]).output().unwrap();
    assert!(verified.status.success(), "{}", text(&verified.stderr));
}

#[test]
fn a_human_with_no_key_gets_no_notice_however_the_keys_went() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let own = webhook_of(&desk.ada);
    let lost_in_recovery = webhook_of(&colleague(&desk, "bo", &["read", "rule"]));
    recover(&mut desk);
    let [cy, dee, eli] = ["cy", "dee", "eli"].map(|name| colleague(&desk, name, &["read", "rule"]));
    let others = [lost_in_recovery, webhook_of(&cy), webhook_of(&dee), webhook_of(&eli)];
    desk.ada.call("key.revoke", json!({"id": cy.id()})).ok();
    desk.ada.call("human.remove", json!({"name": "dee"})).ok();
    desk.ada.call("human.update", json!({"member": {"name": "eli", "capabilities": ["read"]}})).ok();

    agent.ask("Which bank?");
    assert!(own.next().body.contains("Which bank?"));
    // A notice leaves the outbox only once its receiver has it, or it is dropped.
    eventually(|| desk.rows("SELECT fork FROM outbox").is_empty().then_some(()));
    assert!(others.iter().all(|receiver| receiver.is_silent_for(0)));
}

#[test]
fn one_signature_removes_a_human_and_all_that_acts_for_them() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let member = json!({"name": "Bo", "capabilities": ["read", "rule", "manage"]});
    let link_for = |by: &Human, guest: &Value| {
        let link = desk.line.stranger();
        by.call("key.invite", json!({"public_key": link.public_key(), "guest": guest})).ok();
        link
    };
    let spare_link = link_for(&desk.ada, &member);
    let bo = invite(&desk, &desk.ada, member.clone()).unwrap();
    let (phone, browser) = (bo.add_device(), bo.sign_in());
    let links = [spare_link, bo.invite(), link_for(&bo, &json!({"name": "friend", "capabilities": ["read"]}))];
    webhook_of(&bo);
    let ruled = bo.rule(&agent.ask("Before?"), "keep");
    let open = agent.ask("Open?");
    bo.call("draft.save", json!({"id": open["id"], "basis": "", "words": "Hm."})).ok();
    bo.call("fork.snooze", json!({"id": open["id"]})).ok();
    let [_, deny] = ["allow", "deny"].map(|effect| {
        let scope = json!({"effect": effect, "agent": "builder", "tool": "Bash"});
        phone.call("standing.add", json!({"scope": scope})).ok()["rule"]["id"].take()
    });

    assert_eq!(desk.ada.call("human.remove", json!({"name": "builder"})).code(), "not_found");
    let before = desk.ledger_length();
    desk.ada.call("human.remove", json!({"name": "bo"})).ok();
    assert_eq!(desk.ledger_length(), before + 1);
    for reply in [bo.call("whoami", json!({})), phone.call("whoami", json!({})), browser.call("whoami", json!({}))] {
        assert_eq!(reply.code(), "unauthenticated");
    }
    for link in &links {
        assert_eq!(desk.line.stranger().join_with(link).code(), "unauthenticated");
    }
    for rows in ["destinations", "outbox", "drafts", "snoozes", "invites WHERE used = 0"] {
        assert_eq!(desk.value::<i64>(&format!("SELECT count(*) FROM {rows}")), 0, "{rows}");
    }
    assert_eq!(each(&desk.ada.call("standing.list", json!({})).ok()["rules"], "id"), json!([deny]));
    assert_eq!(agent.get(&ruled)["ruling"], ruled["ruling"]);
    assert!(desk.view("/keys", json!({})).contains("removed"));
    assert_eq!(desk.ada.call("human.update", json!({"member": member})).code(), "already_closed");
    assert_eq!(desk.ada.call("human.remove", json!({"name": "ada"})).code(), "last_key");
    check_a_new_receipt(&desk, &agent);

    assert_eq!(colleague(&desk, "Bo", &["read", "rule"]).rule(&open, "keep")["ruling"]["by"], "Bo");
    assert_eq!(bo.call("whoami", json!({})).code(), "unauthenticated");
}

#[test]
fn one_signature_removes_a_device_with_its_passkey() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let bo = colleague(&desk, "bo", &["read", "rule"]);
    let (phone, recovery) = (desk.ada.add_device(), desk.line.stranger());
    desk.ada.call("key.add", json!({"key": {"kind": "recovery", "public_key": recovery.public_key()}})).ok();
    let passkey = Passkey::of(&phone);
    let scope = json!({"effect": "allow", "agent": "builder", "tool": "Read"});
    passkey.call("standing.add", json!({"scope": scope})).ok();

    let both = json!({"keys": [phone.id(), passkey.id()]});
    assert_eq!(bo.call("device.remove", both.clone()).code(), "forbidden");
    assert_eq!(desk.ada.call("device.remove", both.clone()).code(), "passkey_required");
    assert_eq!(recovery.call("device.remove", json!({"keys": [bo.id()]})).code(), "forbidden");
    for keys in [json!([]), json!([passkey.id()]), json!([phone.id(), bo.id()])] {
        assert_eq!(passkey.call("device.remove", json!({"keys": keys})).code(), "invalid_input");
    }
    let all = json!({"keys": [desk.ada.id(), phone.id(), passkey.id(), recovery.id()]});
    assert_eq!(passkey.call("device.remove", all).code(), "last_key");

    recovery.call("device.remove", both).ok();
    let sign_back_in = json!({"key": {"public_key": desk.line.stranger().public_key()}});
    assert_eq!(passkey.call("key.add", sign_back_in).code(), "unauthenticated");
    assert_eq!(phone.call("whoami", json!({})).code(), "unauthenticated");
    assert_eq!(desk.ada.call("standing.list", json!({})).ok()["rules"], json!([]));
    check_a_new_receipt(&desk, &agent);
}

#[test]
fn removing_a_human_who_has_a_passkey_takes_one() {
    let desk = TestDesk::open();
    Passkey::of(&colleague(&desk, "bo", &["read"]));
    assert_eq!(desk.ada.call("human.remove", json!({"name": "bo"})).code(), "passkey_required");
    Passkey::of(&desk.ada).call("human.remove", json!({"name": "bo"})).ok();
}

#[test]
fn any_human_names_their_own_keys_and_cancels_their_own_device_link() {
    let desk = TestDesk::open();
    let bo = colleague(&desk, "bo", &["read"]);
    let rename = |by: &Human, whose: &Human, label| by.call("key.rename", json!({"id": whose.id(), "label": label}));
    assert_eq!(rename(&bo, &bo, "Old laptop").ok()["key"]["label"], "Old laptop");
    assert_eq!(rename(&bo, &desk.ada, "Mine").code(), "forbidden");
    assert_eq!(rename(&bo, &bo, "").code(), "invalid_input");
    rename(&desk.ada, &bo, "Spare laptop").ok();
    assert!(desk.view("/keys", json!({})).contains("Spare laptop"));

    let (own, adas) = (bo.invite(), desk.ada.invite());
    assert_eq!(bo.call("key.revoke", json!({"id": adas.id()})).code(), "forbidden");
    bo.call("key.revoke", json!({"id": own.id()})).ok();
    assert_eq!(desk.line.stranger().join_with(&own).code(), "unauthenticated");
    check_a_new_receipt(&desk, &desk.agent("builder"));
}

#[test]
fn keys_claims_no_passkey_once_the_last_is_revoked() {
    let desk = TestDesk::open();
    let passkey = Passkey::of(&desk.ada);
    passkey.call("human.require_passkey", json!({"always": true})).ok();
    assert!(desk.view("/keys", json!({})).contains("For every ruling"));
    passkey.call("key.revoke", json!({"id": passkey.id()})).ok();
    let page = desk.view("/keys", json!({}));
    assert!(!page.contains("every ruling") && page.contains("you have no passkey"));
}

#[test]
fn a_restore_brings_back_neither_a_human_nor_a_device() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let (bo, phone) = (colleague(&desk, "bo", &["read", "rule"]), desk.ada.add_device());
    let passkey = Passkey::of(&phone);
    webhook_of(&bo);
    bo.call("draft.save", json!({"id": agent.ask("Which?")["id"], "basis": "", "words": "Hm."})).ok();
    on_data(&desk, &["backup", "copy"]).unwrap();
    passkey.call("device.remove", json!({"keys": [phone.id(), passkey.id()]})).ok();
    desk.ada.call("human.remove", json!({"name": "bo"})).ok();

    desk.kill();
    on_data(&desk, &["restore", "copy"]).unwrap();
    desk.restart();
    for reply in [bo.call("whoami", json!({})), phone.call("whoami", json!({})), passkey.call("whoami", json!({}))] {
        assert_eq!(reply.code(), "unauthenticated");
    }
    assert!(desk.rows("SELECT human FROM drafts UNION SELECT human FROM destinations").is_empty());
}
