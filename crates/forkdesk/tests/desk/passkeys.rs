//! When a passkey must sign, and what counts as its signature. Chromium's own authenticator is in `tests/e2e`.

use crate::support::*;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use forkdesk_rules::digest;
use serde_json::{Value, json};

const ORIGIN: &str = "https://desk.example.com";

type Sign = dyn Fn(&[u8]) -> Vec<u8>;

/// An authenticator in software.
pub struct Passkey {
    owner: Human,
    spki: Vec<u8>,
    sign: Box<Sign>,
}

impl Passkey {
    pub fn of(owner: &Human) -> Self {
        let key = EcdsaKeyPair::generate(&signature::ECDSA_P256_SHA256_ASN1_SIGNING).unwrap();
        let spki = key.public_key().as_der().unwrap().as_ref().to_vec();
        Self {
            owner: owner.clone(),
            spki,
            sign: Box::new(move |bytes| key.sign(&SystemRandom::new(), bytes).unwrap().as_ref().into()),
        }
        .added()
    }

    fn added(self) -> Self {
        let key = json!({"kind": "passkey", "public_key": digest::encode(&self.spki), "origin": ORIGIN, "credential": self.id()});
        self.owner.call("key.add", json!({"key": key})).ok();
        self
    }

    pub fn id(&self) -> String {
        digest::hash(&self.spki)
    }

    fn call_with(&self, op: &str, input: Value, party: &str, flags: u8, client: Value) -> Reply {
        let statement = self.owner.sign(op, input)["statement"].take();
        let honest =
            json!({"type": "webauthn.get", "challenge": digest::hash(statement.as_str().unwrap()), "origin": ORIGIN});
        let client = with(honest, client).to_string();
        let authenticator = [digest::sha256(&[party.as_bytes()]), vec![flags, 0, 0, 0, 0]].concat();
        let signature = (self.sign)(&[authenticator.clone(), digest::sha256(&[client.as_bytes()])].concat());
        let envelope = json!({
            "statement": statement, "key": self.id(), "signature": digest::encode(signature),
            "authenticator_data": digest::encode(authenticator), "client_data_json": digest::encode(client),
        });
        self.owner.line.post(op, &envelope)
    }

    pub fn call(&self, op: &str, input: Value) -> Reply {
        self.call_with(op, input, "desk.example.com", 0b101, json!({}))
    }
}

pub fn keep(fork: &Value) -> Value {
    json!({"id": fork["id"], "shown": fork["shown"], "choices": [fork["options"][0]["label"]]})
}

#[test]
fn once_a_human_has_a_passkey_a_device_key_does_only_ordinary_things() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.raise("Before?", json!({"stakes": "high"})).fork(), "keep");
    let (spare, passkey) = (desk.ada.add_device(), Passkey::of(&desk.ada));
    let high = || agent.raise("Publish?", json!({"stakes": "high"})).fork();
    desk.line.post("pairing.request", &json!({"name": "new", "token_hash": digest::hash("t")})).ok();
    let (pairing, declined) = (desk.next_open(), high());
    let fresh_key = || desk.line.stranger().public_key();
    for (op, input) in [
        ("fork.rule", keep(&high())),
        ("fork.rule", keep(&pairing)),
        ("fork.decline", json!({"id": declined["id"], "shown": declined["shown"], "reason": "No."})),
        ("agent.add", json!({"name": "more"})),
        ("agent.update", json!({"name": "more", "capabilities": []})),
        ("agent.rotate", json!({"name": "more"})),
        ("key.invite", json!({"public_key": fresh_key()})),
        ("key.add", json!({"key": {"public_key": fresh_key()}})),
        ("key.revoke", json!({"id": spare.id()})),
        ("standing.add", json!({"scope": {"effect": "allow", "agent": "builder", "tool": "Read"}})),
        ("human.require_passkey", json!({"always": false})),
        ("origin.set", json!({"url": ORIGIN})),
    ] {
        let before = desk.ledger_length();
        assert_eq!(
            desk.ada.call(op, input.clone()).told(),
            "403 passkey_required: This takes a passkey of yours. Sign it in a browser that has one.",
            "{op}"
        );
        assert_eq!(desk.ledger_length(), before);
        passkey.call(op, input).ok();
    }
    assert_eq!(desk.ada.call("key.revoke", json!({"id": passkey.id()})).code(), "passkey_required");
    desk.ada.rule(&agent.ask("Ordinary?"), "keep");
    desk.ada.call("pause.set", json!({"agent": "more", "paused": true})).ok();

    passkey.call("human.require_passkey", json!({"always": true})).ok();
    assert_eq!(desk.ada.call("fork.rule", keep(&agent.ask("Ordinary?"))).code(), "passkey_required");
}

#[test]
fn an_assertion_must_be_for_this_statement_at_its_origin_with_its_user_verified() {
    let desk = TestDesk::open();
    let fork = desk.agent("builder").ask("Which?");
    let passkey = Passkey::of(&desk.ada);
    for (party, flags, client) in [
        ("desk.example.com", 0b001, json!({})),
        ("desk.example.com", 0b100, json!({})),
        ("example.com", 0b101, json!({})),
        ("desk.example.com", 0b101, json!({"origin": "https://desk.example.com:8443"})),
        ("desk.example.com", 0b101, json!({"challenge": digest::hash("another statement")})),
        ("desk.example.com", 0b101, json!({"type": "webauthn.create"})),
        ("desk.example.com", 0b101, json!({"crossOrigin": true})),
    ] {
        assert_eq!(
            passkey.call_with("fork.rule", keep(&fork), party, flags, client.clone()).code(),
            "unauthenticated",
            "{party} {flags} {client}"
        );
    }
    assert_eq!(passkey.call("fork.rule", keep(&fork)).fork()["ruling"]["key"], passkey.id());
}

#[test]
fn rsa_and_ed25519_passkeys_sign_too() {
    let (edwards, rsa) =
        (Ed25519KeyPair::generate().unwrap(), RsaKeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap());
    let (edwards_spki, rsa_spki) = (
        edwards.public_key().as_der().unwrap().as_ref().to_vec(),
        rsa.public_key().as_der().unwrap().as_ref().to_vec(),
    );
    let sign_rsa = move |bytes: &[u8]| {
        let mut signed = vec![0; rsa.public_modulus_len()];
        rsa.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), bytes, &mut signed).unwrap();
        signed
    };
    let (one, other) = (TestDesk::open(), TestDesk::open());
    for passkey in [
        Passkey {
            owner: one.ada.clone(),
            spki: edwards_spki,
            sign: Box::new(move |bytes| edwards.sign(bytes).as_ref().into()),
        },
        Passkey { owner: other.ada.clone(), spki: rsa_spki, sign: Box::new(sign_rsa) },
    ] {
        passkey.added().call("agent.add", json!({"name": "builder"})).ok();
    }
}

#[test]
fn policy_raises_the_stakes_and_an_agent_cannot_lower_them() {
    let desk = TestDesk::with_config("[high_stakes]\nagents = ['release-*']\ntools = ['mcp__bank__*']");
    let (agent, releaser) = (desk.agent("builder"), desk.agent("Release-Bot"));
    let pay = json!({"tool": "mcp__bank__pay", "input": {}});
    let raise = || releaser.raise("Which?", json!({"stakes": "normal", "key": "k"})).fork();
    assert_eq!((&raise()["stakes"], raise()), (&json!("high"), raise()));
    assert_eq!(releaser.call("fork.revise", json!({"id": raise()["id"], "stakes": "normal"})).fork()["stakes"], "high");
    desk.ada
        .call("standing.add", json!({"scope": {"effect": "allow", "agent": "builder", "tool": "mcp__bank__pay"}}))
        .ok();
    assert_eq!(agent.raise("Pay", json!({"action": pay})).fork()["status"], "open");
    let harmless = agent.ask_to_run("ls");
    assert_eq!(harmless["stakes"], "normal");
    assert_eq!(agent.call("fork.revise", json!({"id": harmless["id"], "action": pay})).fork()["stakes"], "high");
}

#[test]
fn a_recovery_key_replaces_a_lost_passkey_and_does_nothing_else() {
    let desk = TestDesk::open();
    let fork = desk.agent("builder").raise("Publish?", json!({"stakes": "high"})).fork();
    let (recovery, laptop) = (desk.line.stranger(), desk.line.stranger());
    desk.ada.call("key.add", json!({"key": {"kind": "recovery", "public_key": recovery.public_key()}})).ok();
    let lost = Passkey::of(&desk.ada);
    for (op, input) in
        [("fork.rule", keep(&fork)), ("fork.list", json!({})), ("browser.sign_in", json!({"secret_hash": "h"}))]
    {
        assert_eq!(recovery.call(op, input).code(), "forbidden", "{op}");
    }
    recovery.call("key.add", json!({"key": {"public_key": laptop.public_key()}})).ok();
    recovery.call("key.revoke", json!({"id": lost.id()})).ok();
    assert_eq!(laptop.rule(&fork, "keep")["ruling"]["by"], "ada");
}
