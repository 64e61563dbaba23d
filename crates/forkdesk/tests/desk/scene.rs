//! A desk on which every operation has an input that would succeed, for the tests that go through all of them.

use crate::attachments::file;
use crate::missions::post;
use crate::personas::{decide, propose};
use crate::support::*;
use serde_json::{Value, json};

const POLICY: &str = "[types]
deploy = { effect = 'lease', ttl_minutes = 120, cooldown_minutes = 5, weight = 2.0, risk = 0.0 }";

pub struct Scene {
    pub desk: TestDesk,
    pub asker: Agent,
    /// Who may answer the question that is made for `fork.answer`.
    pub delegate: &'static str,
    receiver: crate::notices::Receiver,
    made: usize,
    choice: Option<Value>,
}

impl Scene {
    pub fn new() -> Self {
        let mut desk = TestDesk::with_config(
            "residents = [{name = 'lodger', provider = 'ollama'}]\n[limits]\nopen_forks_per_agent = 0",
        );
        desk.put("policy.toml", POLICY);
        desk.restart();
        Self {
            asker: desk.agent("asker"),
            desk,
            delegate: "asker",
            receiver: crate::notices::Receiver::start(&[]),
            made: 0,
            choice: None,
        }
    }

    /// A proposal that waits for an executor.
    fn approved(&mut self) -> Value {
        let persona = self.desk.agent(&format!("persona-{}", self.made));
        self.made += 1;
        let proposal = propose(&persona, "deploy", json!({})).ok()["proposal"].take();
        decide(&self.desk, &proposal, "approve");
        proposal["id"].clone()
    }

    fn fresh_name(&mut self) -> String {
        self.made += 1;
        format!("made-{}", self.made)
    }

    fn fresh_agent(&mut self) -> String {
        let name = self.fresh_name();
        self.desk.agent(&name);
        name
    }

    /// The hash of a file on a new question.
    pub fn attached(&self) -> Value {
        self.asker.raise("Which?", json!({"attachments": [file("a.txt", "a")]})).fork()["attachments"][0]["hash"].take()
    }

    /// `None` for an operation that this test has not been taught.
    pub fn input_for(&mut self, op: &str) -> Option<Value> {
        let (ada, asker) = (self.desk.ada.clone(), self.asker.clone());
        let id = || asker.ask("Which?")["id"].clone();
        Some(match op {
            "fork.raise" | "fork.preview" => json!({"title": "Which?", "options": options()}),
            "fork.revise" => json!({"id": id(), "title": "Which, then?"}),
            "fork.withdraw" => json!({"id": id(), "reason": "Moot."}),
            "fork.remark" => json!({"id": id(), "words": "More?"}),
            "fork.rule" => {
                let fork = asker.ask("Which?");
                json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"]})
            }
            "fork.redeem" => json!({"id": ada.rule(&asker.ask_to_run("ls"), "allow")["id"], "action": shell("ls")}),
            "fork.collect" => json!({"forks": [{"id": id(), "seq": 1}]}),
            "fork.get" => json!({"id": id()}),
            "fork.wait" => json!({"id": id(), "timeout": 0}),
            "attachment.get" => json!({"hash": self.attached()}),
            "attachment.upload" => json!({"attachment": file("a.txt", "a")}),
            "draft.save" => json!({"id": id(), "basis": "b", "words": "Hm."}),
            "precedent.search" => json!({"query": "table"}),
            "agent.add" => json!({"name": self.fresh_name()}),
            "agent.update" => json!({"name": self.fresh_agent(), "capabilities": ["ask"]}),
            "agent.rotate" | "agent.revoke" => json!({"name": self.fresh_agent()}),
            "pairing.request" => json!({"name": "newcomer", "token_hash": forkdesk_rules::digest::hash("t")}),
            "setup.offer" => crate::setup::offer(&self.fresh_name(), json!([])),
            "setup.choose" | "setup.wait" | "setup.report" => {
                // Offers are limited by address, so these share one.
                let choice = self.choice.get_or_insert_with(|| {
                    let choice =
                        json!({"id": crate::setup::put(&self.desk, "up"), "choices": crate::setup::choices(&[])});
                    ada.call("setup.choose", choice.clone()).ok();
                    choice
                });
                match op {
                    "setup.choose" => choice.clone(),
                    "setup.wait" => json!({"secret": "up", "timeout": 0}),
                    _ => json!({"secret": "up", "lines": []}),
                }
            }
            "pairing.wait" => {
                let request = self.input_for("pairing.request")?;
                json!({"id": self.desk.line.post("pairing.request", &request).ok()["id"], "timeout": 0})
            }
            "human.join" => {
                json!({"invite": self.desk.invite, "name": "eve", "public_key": self.desk.line.stranger().public_key()})
            }
            "key.invite" => json!({"public_key": self.desk.line.stranger().public_key()}),
            "key.rename" => json!({"id": ada.add_device().id(), "label": "Phone"}),
            "device.remove" => json!({"keys": [ada.add_device().id()]}),
            "human.remove" => {
                let guest = json!({"name": self.fresh_name(), "capabilities": ["read"]});
                crate::teams::invite(&self.desk, &ada, guest.clone()).unwrap();
                json!({"name": guest["name"]})
            }
            "key.revoke" => json!({"id": ada.add_device().id()}),
            "browser.sign_in" => json!({"secret_hash": self.fresh_name()}),
            "fork.decline" => {
                let fork = asker.ask("Which?");
                json!({"id": fork["id"], "shown": fork["shown"], "reason": "Yours."})
            }
            "fork.review" => json!({"id": ada.rule(&asker.ask("Which?"), "keep")["id"], "at": unix_now() + 900}),
            "guideline.set" => with(self.input_for("precedent.get")?, json!({"guideline": "everywhere"})),
            "fork.reopen" => {
                let settled =
                    json!({"id": id(), "reason": "Decided.", "settled_by": self.input_for("precedent.get")?["id"]});
                json!({"id": asker.call("fork.withdraw", settled).fork()["id"]})
            }
            "fork.snooze" | "fork.wake" => json!({"id": id()}),
            "fork.answer" => {
                let scope = json!({"effect": "delegate", "agent": self.delegate, "campaign": "c"});
                ada.call("standing.add", json!({"scope": scope})).ok();
                let name = self.fresh_name();
                let fork = self.desk.agent(&name).raise("Which?", json!({"campaign": "c"})).fork();
                json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"]})
            }
            "standing.add" | "standing.preview" => {
                json!({"scope": {"effect": "allow", "agent": "asker", "tool": "Read"}})
            }
            "fork.clear" => {
                ada.call("standing.add", self.input_for("standing.add")?).ok();
                json!({"title": "Read a file", "action": {"tool": "Read", "input": {"file_path": "/srv/a"}}})
            }
            "standing.explain" => json!({"action": shell("ls")}),
            "standing.revoke" => {
                json!({"id": ada.call("standing.add", self.input_for("standing.add")?).ok()["rule"]["id"]})
            }
            "pause.set" => json!({"agent": self.fresh_agent(), "paused": true}),
            "session.list" => json!({}),
            "session.report" | "session.wait" => json!({"session": self.fresh_name()}),
            "session.dismiss" => {
                let session = self.input_for("session.report")?;
                asker.call("session.report", session.clone()).ok();
                with(session, json!({"agent": "asker"}))
            }
            "session.tell" => with(self.input_for("session.dismiss")?, json!({"words": "Go on."})),
            "instruction.take_back" => {
                json!({"id": ada.call("session.tell", self.input_for("session.tell")?).ok()["instruction"]["id"]})
            }
            "instruction.receive" => {
                with(self.input_for("instruction.take_back")?, json!({"step": {"taken": {"starts_a_turn": false}}}))
            }
            "notice.add" => json!({"service": "slack", "url": self.receiver.url}),
            "notice.remove" | "notice.test" => {
                json!({"id": ada.call("notice.add", self.input_for("notice.add")?).ok()["id"]})
            }
            "notice.switch" => with(self.input_for("notice.test")?, json!({"enabled": false})),
            "notice.configure" => json!({"topics": []}),
            "key.add" => json!({"key": {"public_key": self.desk.line.stranger().public_key()}}),
            "passkey.find" => json!({"credential": "unknown"}),
            "human.update" => json!({"member": {"name": "reader", "capabilities": ["read"]}}),
            "human.require_passkey" => json!({"always": false}),
            "origin.set" => json!({"url": "https://desk.example.com"}),
            "fork.receipt" => json!({"id": ada.rule(&asker.ask("Which?"), "keep")["id"]}),
            "ledger.find" => json!({"fork": id()}),
            "ledger.redact" => json!({"erasures": ada.call("ledger.find", json!({"fork": id()})).ok()["erasures"]}),
            "precedent.get" => json!({"id": ada.rule(&asker.ask("Which?"), "keep")["ruling"]["id"]}),
            "precedent.import" => {
                json!({"record": {"source": self.fresh_name(), "title": "T", "in_force": true, "text": ""}})
            }
            "precedent.vouch" => json!({"id": "m-unknown", "shown": "", "stands": true}),
            "block.set" => json!({"block": "api", "boundary": "a"}),
            "mission.post" => json!({"mission": self.fresh_name(), "seq": 1, "phase": "executing", "block": "api"}),
            "mission.get" | "mission.acknowledge" => {
                let name = self.fresh_name();
                ["executing", "failed"].iter().for_each(|phase| drop(post(&asker, &name, phase, json!({})).ok()));
                json!({"mission": name})
            }
            "mission.fail" => {
                let name = self.fresh_name();
                json!({"mission": name, "prev": post(&asker, &name, "executing", json!({})).ok()["letter"]["id"]})
            }
            "persona.get" | "persona.card" | "asset.list" | "bond.list" | "thought.list" => json!({"name": "asker"}),
            "persona.update" => json!({"mood": "glad"}),
            "persona.publish" => json!({"public": true}),
            "persona.configure" => json!({"name": "asker", "photos": true}),
            "bond.react" => json!({"event": "praise"}),
            "bond.group" => json!({"with": [self.fresh_agent()], "event": "praise"}),
            "bond.relate" => json!({"toward": self.fresh_agent(), "change": 1, "reason": "Kind."}),
            "thought.post" => json!({"text": "Hm."}),
            "memory.search" => json!({"query": "lake", "name": "asker"}),
            "memory.propose" => json!({"summary": "A lake"}),
            "proposal.open" => json!({"type": "dream", "summary": "A lake"}),
            "governance.express" => json!({"type": "celebration", "summary": "A lake"}),
            "governance.show" => json!({"type": "draft_discord_message", "summary": "A lake"}),
            "proposal.get" | "proposal.dismiss" => {
                json!({"id": propose(&asker, "review_card", json!({"key": "k"})).ok()["proposal"]["id"]})
            }
            "proposal.claim" => json!({"id": self.approved()}),
            "proposal.report" => {
                let id = self.approved();
                // This succeeds only where the asker has been given `execute`.
                asker.call("proposal.claim", json!({"id": id}));
                json!({"id": id, "outcome": "failed"})
            }
            "asset.get" => json!({"id": "1"}),
            "mission.list"
            | "persona.context"
            | "persona.dream_context"
            | "persona.distil_context"
            | "persona.expression"
            | "proposal.list"
            | "proposal.ready"
            | "gacha.pull" => json!({}),
            "ruling.record" => json!({"title": "T", "words": "W"}),
            "precedent.list" | "brief" | "human.list" | "standing.list" | "pause.list" | "notice.list"
            | "fork.list" | "news" | "agent.list" | "key.list" | "whoami" => json!({}),
            "agent.revive" => {
                json!({"name": ada.call("agent.revoke", json!({"name": self.fresh_agent()})).ok()["agent"]["name"]})
            }
            "commons.publish" => json!({"public": false}),
            "commons.timeline" => json!({}),
            "repository.sync" => json!({"name": "shop", "id": "1", "checkout": "here"}),
            "memory.forget" => {
                let name = self.fresh_name();
                let memory = propose(&self.desk.agent(&name), "memory_candidate", json!({})).ok()["proposal"].take();
                decide(&self.desk, &memory, "approve");
                json!({"id": memory["id"]})
            }
            "resident.cancel" => {
                ada.call("resident.run", self.input_for("resident.run")?).ok();
                json!({"id": ada.call("resident.runs", json!({})).ok()["runs"][0]["id"]})
            }
            "door.set" => json!({"open": false}),
            "bell.set" => json!({"live": false}),
            "arrive" => json!({"name": self.fresh_name()}),
            "watch" => json!({"proposals": true}),
            "model.fetch" | "attach" | "leave" | "page.list" | "ticket.list" | "resident.runs" => json!({}),
            "summon" => json!({"name": self.fresh_agent(), "reason": "Look."}),
            "page.create" => json!({"name": self.fresh_name(), "text": "Hm."}),
            "page.get" | "page.history" => {
                json!({"name": asker.call("page.create", self.input_for("page.create")?).ok()["page"]["name"]})
            }
            "page.append" | "page.replace" => with(self.input_for("page.get")?, json!({"text": "More."})),
            "ticket.open" => json!({"type": "defect", "title": "A typo", "body": "Here."}),
            "ticket.get" | "ticket.escalate" => json!({"id": crate::commons::open(&asker, "defect", "A typo")}),
            "ticket.reply" => with(self.input_for("ticket.get")?, json!({"body": "Yes."})),
            "ticket.decide" => with(self.input_for("ticket.get")?, json!({"status": "resolved", "reason": "Mended."})),
            "resident.watch" | "resident.run" | "roundtable.start" => {
                // A cap of 0 stops the run before its first call.
                self.desk.put("providers/ollama.env", "MODEL=m\nDAILY_TOKEN_CAP=0");
                ada.call("agent.add", json!({"name": "lodger", "tenure": "role"}));
                match op {
                    "resident.watch" => json!({"name": "lodger", "proposals": true}),
                    "resident.run" => json!({"name": "lodger", "goal": "Look."}),
                    _ => json!({"ticket": self.input_for("ticket.get")?["id"], "residents": ["lodger"]}),
                }
            }
            _ => return None,
        })
    }
}
