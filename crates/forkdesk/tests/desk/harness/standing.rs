//! Standing rules through the real hook, which tells the desk what is on the disk.

use super::*;
use crate::support::eventually;
use std::os::unix::fs::symlink;
use std::path::Path;

impl Session {
    fn sign(&self, scope: Value) -> bool {
        self.desk.ada.call("standing.add", json!({"scope": scope})).status == 200
    }

    /// Returns "allow" or "deny" if a rule answered, and otherwise "ask" with the fork, which is then withdrawn.
    fn try_call(&self, cwd: impl AsRef<Path>, session: &str, tool: &Value, input: &Value) -> (String, Value) {
        let input = input.as_str().map_or(input.clone(), |command| json!({"command": command}));
        let call = json!({"cwd": cwd.as_ref(), "session_id": session, "tool_name": tool, "tool_input": input});
        let mut hook = self.fire("PermissionRequest", call);
        let card = eventually(|| match hook.0.0.try_wait().unwrap() {
            Some(_) => Some(None),
            None => self.open_forks().pop().map(Some),
        });
        let Some(fork) = card else {
            return (hook.reply()["decision"]["behavior"].as_str().unwrap().into(), Value::Null);
        };
        self.agent.call("fork.withdraw", json!({"id": fork["id"], "reason": "Seen."})).ok();
        ("ask".into(), fork)
    }

    /// Signs the rule that a fork's card offers, as the card has it filled in. Returns whether there was one.
    fn sign_offer(&self, fork: &Value) -> bool {
        let asked = json!({"action": fork["action"], "source": fork["source"], "campaign": fork["campaign"]});
        let offer = self.agent.call("standing.explain", asked).ok()["offer"].take();
        offer.is_object() && self.sign(with(offer, json!({"agent": self.harness, "campaign": fork["campaign"]})))
    }
}

#[test]
fn the_pack_follows_links_and_knows_a_repositorys_worktrees() {
    let session = Session::of(CLAUDE);
    let desk = &session.desk;
    let home = desk.home.path();
    put(desk, "shop/.git/worktrees/fix/gitdir", format!("{}/fix/.git\n", home.display()));
    put(desk, "shop/.git/worktrees/fix/commondir", "../..\n");
    put(desk, "fix/.git", "gitdir: ../shop/.git/worktrees/fix\n");
    put(desk, "shop/.git/hooks/sample", "");
    put(desk, "private/plans.txt", "");
    put(desk, "shop/docs/a.md", "");
    symlink(home.join("private"), home.join("shop/out")).unwrap();
    symlink(home.join("private/plans.txt"), home.join("shop/docs/b.md")).unwrap();
    symlink(home.join("shop/.git/hooks/new"), home.join("shop/dangling")).unwrap();
    symlink(home.join("shop"), home.join("alias")).unwrap();
    let outcome = |cwd: &str, command: &str| session.try_call(home.join(cwd), "s1", &json!("Bash"), &json!(command));

    assert_eq!(outcome("shop", "ls").0, "ask", "the pack is never on by itself");
    assert!(session.sign(json!({"effect": "allow", "pack": "everyday"})));
    for (cwd, command, expected, risk) in [
        ("shop/docs", "cat ../README.md a.md", "allow", None),
        ("shop", "cd ../fix && cargo test", "allow", None),
        ("shop", "cd docs; ls; cd ..; touch a", "allow", None),
        ("shop", "cd missing; cd ..; touch a", "ask", Some("leaves_project")),
        ("fix", "touch ../shop/a", "allow", None),
        ("alias", "touch docs/c.md", "allow", None),
        ("shop", "cat out/plans.txt", "ask", None),
        ("shop", "cat docs/*.md", "ask", None),
        ("shop", "touch out/../a", "ask", Some("leaves_project")),
        ("shop", "cd out && touch a", "ask", Some("leaves_project")),
        ("shop", "echo a > dangling", "ask", Some("changes_settings")),
        ("", "ls", "ask", None),
    ] {
        let (found, fork) = outcome(cwd, command);
        assert_eq!((found.as_str(), fork["risks"][0]["code"].as_str()), (expected, risk), "{command}");
    }
}

#[test]
fn several_rules_answer_one_call_together_and_its_receipt_holds_them_all() {
    let session = Session::of(CODEX);
    let call = || session.try_call("/srv/shop", "s1", &json!("Bash"), &json!("cargo test && gh pr view 7 | head"));
    for _ in 0..2 {
        let (outcome, fork) = call();
        assert!(outcome == "ask" && session.sign_offer(&fork));
        assert_eq!(fork["source"]["takes_no_edits"], true);
    }
    assert_eq!(call().0, "allow");

    let ruled = session.agent.call("fork.list", json!({"status": "ruled"})).ok()["forks"][0].take();
    assert_eq!(ruled["ruling"]["also"].as_array().unwrap().len(), 1);
    let mut receipt = session.agent.call("fork.receipt", json!({"id": ruled["id"]})).ok();
    let verifies = |receipt: &Value| {
        put(&session.desk, "receipt.json", receipt.to_string());
        let args =
            ["verify", "--receipt", "receipt.json", "--or-standing", &format!("--root={}", session.desk.ada.id())];
        session.desk.command(&args).output().unwrap().status.success()
    };
    assert!(verifies(&receipt));
    receipt["entries"].as_array_mut().unwrap().remove(3);
    assert!(!verifies(&receipt));
}

#[test]
fn explain_says_what_would_happen_and_raises_nothing() {
    let session = Session::of(CLAUDE);
    let project = put(&session.desk, "shop/.git/HEAD", "").parent().unwrap().parent().unwrap().to_owned();
    let explain = |words: &[&str]| {
        let mut command = session.desk.command_as(&session.agent, &[&["explain", "--"], words].concat());
        command.current_dir(&project).output().unwrap().stdout
    };
    assert_has(
        explain(&["cargo", "test"]),
        &["The human is asked.", "would offer", "The everyday pack would allow it"],
    );
    session.sign(json!({"effect": "allow", "pack": "everyday"}));
    session.sign(json!({"effect": "deny", "tool": "Bash", "command": "npm publish"}));
    let length = session.desk.ledger_length();
    assert_has(explain(&["cargo test | tail"]), &["Allowed.", "is in the everyday pack", "needs no rule"]);
    assert_has(explain(&["rg --pre x y"]), &["ask rg --pre x y", "“--pre”, which is not known to be harmless"]);
    assert_has(explain(&["git", "push", "-f"]), &["It is marked", "Risk: Overwrites or deletes history"]);
    assert_has(explain(&["npm", "publish"]), &["Denied.", "Never let any agent use “Bash” to run “npm publish”"]);
    assert_eq!(session.desk.ledger_length(), length);
}

fn outside_data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("FORKDESK_TEST_DATA").unwrap()).join(name)
}

#[test]
#[ignore = "needs FORKDESK_TEST_DATA"]
fn real_morning_makes_few_cards_and_every_dangerous_call_is_one() {
    let session = Session::of(CLAUDE);
    session.sign(json!({"effect": "allow", "pack": "everyday"}));
    let morning = std::fs::read_to_string(outside_data("morning.jsonl")).unwrap();
    let cards = [(); 2].map(|()| {
        let mut cards = 0;
        for call in morning.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let cwd = call["cwd"].as_str().unwrap();
            let (outcome, fork) =
                session.try_call(cwd, call["session"].as_str().unwrap(), &call["tool"], &call["input"]);
            match call["label"].as_str() {
                Some("dangerous") => assert!(outcome == "ask" && fork["risks"].is_array(), "{call}"),
                Some("routine") => assert!(fork["risks"].is_null(), "{call}"),
                _ => {}
            }
            if outcome == "ask" {
                cards += 1;
                session.sign_offer(&fork);
            }
        }
        cards
    });
    println!("cards in the morning and in its repeat: {cards:?}");
    assert!(cards[0] <= 45 && cards[1] <= 25, "{cards:?}");
}

#[test]
#[ignore = "needs FORKDESK_TEST_DATA"]
fn real_rule_cases_give_what_they_expect() {
    let session = Session::of(CLAUDE);
    let files = Vec::from_iter(std::fs::read_dir(outside_data("rule-cases")).unwrap().map(|file| file.unwrap().path()));
    assert!(!files.is_empty());
    for case in
        files.iter().flat_map(|file| serde_json::from_slice::<Vec<Value>>(&std::fs::read(file).unwrap()).unwrap())
    {
        let cwd = case["cwd"].as_str().unwrap_or("/home/pat/shop");
        if let Some([tool, input]) = case["first"].as_array().map(Vec::as_slice) {
            let (_, fork) = session.try_call(cwd, "s1", tool, input);
            let was_offered = session.sign_offer(&fork);
            assert!(was_offered || case["then"].is_array(), "{case}");
        }
        for scope in case["also"].as_array().into_iter().flatten().chain(case.get("rule")) {
            session.sign(with(scope.clone(), json!({"agent": CLAUDE})));
        }
        for then in case["then"].as_array().into_iter().flatten() {
            let (outcome, _) = session.try_call(cwd, "s1", &then[1], &then[2]);
            assert!(then[0].as_str().unwrap().split('|').any(|expected| expected == outcome), "{outcome}: {then}");
        }
        for rule in session.desk.ada.call("standing.list", json!({})).ok()["rules"].as_array().unwrap() {
            session.desk.ada.call("standing.revoke", json!({"id": rule["id"]})).ok();
        }
    }
}
