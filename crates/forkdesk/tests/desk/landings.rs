//! Gating and landing commits, in real git repositories. `tests/e2e/test_board.py` takes one through Chromium.

use crate::missions::mission;
use crate::support::*;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::{Command, Output};

/// A worktree or a clone, and the agent that works in it.
struct Checkout<'a> {
    desk: &'a TestDesk,
    agent: Agent,
    folder: PathBuf,
}

impl<'a> Checkout<'a> {
    fn new(desk: &'a TestDesk, agent: &str, folder: &str) -> Self {
        let checkout = Self { desk, agent: desk.agent(agent), folder: desk.home.path().join(folder) };
        std::fs::create_dir_all(checkout.folder.join("api")).unwrap();
        checkout.git(&["init", "-b", "main"]);
        checkout.commit("api/a.txt", "one\n");
        checkout
    }

    fn worktree(&self, branch: &str) -> Self {
        let folder = self.desk.home.path().join(branch);
        self.git(&["worktree", "add", "-b", branch, folder.to_str().unwrap()]);
        Self { desk: self.desk, agent: self.desk.agent(branch), folder }
    }

    fn clone_to(&self, agent: &str) -> Self {
        let folder = self.desk.home.path().join(agent).join("shop");
        self.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
        self.git(&["clone", ".", folder.to_str().unwrap()]);
        Self { desk: self.desk, agent: self.desk.agent(agent), folder }
    }

    fn here(&self, mut command: Command) -> Command {
        command
            .env("PATH", std::env::var("PATH").unwrap())
            .env("HOME", self.desk.home.path())
            .current_dir(&self.folder);
        command.env("FORKDESK_URL", &self.desk.line.url).env("FORKDESK_TOKEN", &self.agent.token);
        command
    }

    fn command(&self, args: &[&str]) -> Command {
        self.here(self.desk.command_as(&self.agent, args))
    }

    fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    #[track_caller]
    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env_clear().args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(args);
        let output = self.here(git).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        text(&output.stdout).trim().into()
    }

    fn commit(&self, file: &str, content: &str) {
        std::fs::write(self.folder.join(file), content).unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "-m", &format!("Write {file}")]);
    }

    /// Returns the landing.
    #[track_caller]
    fn gate(&self, flags: &[&str]) -> Value {
        let output = self.run(&[&["mission", "gate"], flags, &["--", "printf", "abc"]].concat());
        assert!(output.status.success(), "{}", text(&output.stderr));
        self.agent.get(&json!({"id": text(&output.stdout).trim()}))
    }

    fn wait(&self, fork: &Value) -> (i32, String) {
        let output = self.run(&["wait", fork["id"].as_str().unwrap(), "--timeout", "0"]);
        (output.status.code().unwrap(), text(&output.stderr))
    }

    fn why_stale(&self, fork: &Value) -> String {
        self.agent.get(fork)["stale"]["reason"].as_str().unwrap_or_default().into()
    }
}

fn card(desk: &TestDesk, fork: &Value) -> String {
    desk.view(&format!("/fork/{}", fork["id"].as_str().unwrap()), json!({}))
}

#[test]
fn the_command_line_proves_only_what_is_committed() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "builder", "shop");
    shop.commit(".forkdesk.toml", "\u{feff}[blocks]\r\napi = ['.\\api\\']\r\n");
    assert_eq!(text(&shop.run(&["block", "sync"]).stdout), "shop/api  v1\n");

    let refusal = |check: &[&str]| text(&shop.run(&[&["mission", "gate", "--"], check].concat()).stderr);
    std::fs::write(shop.folder.join("api/new.txt"), "").unwrap();
    assert!(refusal(&["true"]).contains("not committed"));
    shop.commit("api/new.txt", "");
    assert!(refusal(&["rm", "api/a.txt"]).contains("changed while the check ran"));
    shop.git(&["checkout", "."]);
    assert_eq!(shop.run(&["mission", "gate", "--", "sh", "-c", "exit 7"]).status.code(), Some(7));

    let fork = shop.gate(&["--title", "Checkout"]);
    let hash = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        [&fork["title"], &fork["campaign"], &fork["evidence"]["gate"]["artifact_hash"]],
        ["Land “Checkout”?", "shop", hash]
    );
    assert_eq!(
        each(&mission(&shop.agent, "shop/main")["letters"], "phase"),
        json!(["executing", "gate", "merge_wait"])
    );
    assert!(text(&shop.run(&["mission", "show", "shop/main"]).stdout).contains("exited 7 at boundary v2"));
    shop.commit(".forkdesk.toml", "[blocks]\napi = ['API']");
    assert!(text(&shop.run(&["block", "sync"]).stderr).contains("is no file or folder at HEAD"));
}

#[test]
fn a_check_cannot_lean_on_a_file_that_its_commit_lacks() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "builder", "shop");
    shop.commit(".forkdesk.toml", "[blocks]\napi = ['api']");
    let refusal = || text(&shop.run(&["mission", "gate", "--", "true"]).stderr);
    for mark in ["assume-unchanged", "skip-worktree"] {
        shop.git(&["update-index", &format!("--{mark}"), "api/a.txt"]);
        shop.gate(&[]);
        std::fs::write(shop.folder.join("api/a.txt"), "hidden").unwrap();
        assert!(refusal().contains("first: api/a.txt"), "{mark}");
        shop.git(&["update-index", &format!("--no-{mark}"), "api/a.txt"]);
        shop.git(&["checkout", "."]);
    }
    std::fs::write(shop.folder.join("report.txt"), "Outside the block.").unwrap();
    assert!(refusal().contains("first: report.txt"));
    let fork = shop.gate(&["--attach", "report.txt", "--attach", "never-written.png"]);
    assert_eq!(each(&fork["attachments"], "name"), json!(["changes.diff", "report.txt"]));
}

#[test]
fn a_gate_that_cannot_be_posted_runs_no_check_and_a_failed_one_names_no_landing() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "builder", "shop");
    let letter = text(&shop.run(&["mission", "gate", "--", "false"]).stdout);
    assert!(shop.wait(&json!({"id": letter.trim()})).1.contains("makes no landing"));
    let other = Checkout { desk: &desk, agent: desk.agent("other"), folder: shop.folder.clone() };
    assert!(text(&other.run(&["mission", "gate", "--", "touch", "ran"]).stderr).contains("a mission of builder"));
    assert!(!shop.folder.join("ran").exists());

    let fork = shop.gate(&[]);
    shop.run(&["mission", "gate", "--", "false"]);
    desk.ada.rule(&shop.agent.get(&fork), "archive");
    assert_eq!(mission(&shop.agent, "shop/main")["letters"][4]["failed_gate"]["exit_status"], 1);
}

#[test]
fn a_landing_does_not_ship_onto_a_target_that_changed_unheard() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "keeper", "shop");
    shop.commit(".forkdesk.toml", "[blocks]\napi = ['api']");
    let work = shop.worktree("work");
    work.commit("api/b.txt", "");
    let fork = work.gate(&[]);
    shop.commit("README", "Outside the block.");
    desk.ada.rule(&fork, "land");
    assert_eq!(work.wait(&fork).0, 0);
    shop.commit("api/a.txt", "two\n");
    let told = work.run(&["wait", fork["id"].as_str().unwrap()]);
    assert_eq!((told.status.code(), text(&told.stdout).trim()), (Some(7), ""));
    assert!(text(&told.stderr).contains("shop/api changed on main"));
    shop.git(&["merge", "--no-edit", "work"]);
    assert_eq!(work.wait(&fork).0, 0);
}

#[test]
fn a_renamed_branch_leaves_no_landing_behind_that_can_land() {
    let desk = TestDesk::open();
    let work = Checkout::new(&desk, "keeper", "shop").worktree("work");
    work.commit("api/b.txt", "");
    let fork = work.gate(&[]);
    work.git(&["branch", "-m", "renamed"]);
    assert_eq!(work.why_stale(&work.gate(&[])), "");
    assert_eq!(work.why_stale(&fork), "The branch work was renamed or deleted after the check.");
}

#[test]
fn a_commit_after_the_gate_never_ships_on_its_pass() {
    let desk = TestDesk::open();
    let work = Checkout::new(&desk, "keeper", "shop").worktree("work");
    work.commit("api/a.txt", "two\n");
    let fork = work.gate(&[]);
    let waiting = work.command(&["wait", fork["id"].as_str().unwrap()]).spawn().unwrap();
    eventually(|| card(&desk, &fork).contains(">blocked<").then_some(()));
    work.commit("README", "Untested.");
    let told = waiting.wait_with_output().unwrap();
    assert!(told.status.code() == Some(7) && text(&told.stderr).contains("The branch work moved on"));
    assert_eq!(desk.ada.rule_with(&fork, json!({"choices": ["land"]})).code(), "stale_scope");
    assert_eq!(each(&work.agent.call("news", json!({})).ok()["stale"], "fork"), json!([fork["id"]]));

    // Nothing is watching this time, so the desk does not hear of the commit.
    let fresh = work.gate(&[]);
    work.commit("README", "Untested again.");
    desk.ada.rule(&fresh, "land");
    let (code, told) = work.wait(&fresh);
    assert!(code == 7 && told.contains("but HEAD is"), "{told}");
    assert_eq!(work.gate(&[])["evidence"]["mission"], "shop/work~2");
    work.git(&["reset", "--hard", "HEAD~"]);
    assert_eq!(work.wait(&fresh).0, 0);
}

#[test]
fn evidence_goes_stale_when_its_block_changes_on_its_target_and_never_for_a_sibling() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "keeper", "shop");
    shop.commit(".forkdesk.toml", "[blocks]\napi = ['api']\nnotes = ['.forkdesk.toml']");
    shop.git(&["branch", "release"]);
    assert!(shop.run(&["block", "hook"]).status.success());
    let [one, two, fix] = ["one", "two", "fix"].map(|branch| shop.worktree(branch));
    let gate = |checkout: &Checkout, file, flags: &[&str]| {
        checkout.commit(file, "new\n");
        checkout.gate(&[&["--block", "api"], flags].concat())
    };
    let forks =
        [gate(&one, "api/1.txt", &[]), gate(&two, "api/2.txt", &[]), gate(&fix, "api/3.txt", &["--onto", "release"])];
    let stale = || {
        forks
            .each_ref()
            .map(|fork| shop.desk.ada.call("fork.get", json!({"id": fork["id"]})).fork()["stale"].is_object())
    };

    let unrelated = Checkout::new(&desk, "outsider", "elsewhere/shop");
    unrelated.commit(".forkdesk.toml", "[blocks]\napi = ['api']");
    unrelated.commit("api/a.txt", "other");
    assert!(text(&unrelated.run(&["block", "sync"]).stdout).starts_with("shop~"));
    shop.commit("README", "Outside the block.");
    assert_eq!(stale(), [false; 3]);

    desk.ada.rule(&forks[0], "land");
    shop.git(&["merge", "--no-edit", "one"]);
    assert_eq!(stale(), [false, true, false]);
    assert_eq!(two.why_stale(&forks[1]), "The block shop/api changed on main after the check.");
    assert!(card(&desk, &two.gate(&[])).contains("has changes to the block that this commit lacks"));
    two.git(&["rebase", "main"]);
    let rebased = two.gate(&[]);
    assert!(!card(&desk, &rebased).contains("this commit lacks"));
    desk.ada.rule(&rebased, "land");

    shop.git(&["branch", "-f", "release", "main"]);
    assert_eq!(fix.wait(&forks[2]).0, 7);
    assert_eq!(fix.why_stale(&forks[2]), "The block shop/api@release changed on release after the check.");
}

#[test]
fn a_clone_that_lags_changes_nothing_and_one_that_leads_does() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "keeper", "shop");
    let lagging = shop.clone_to("lagging");
    shop.commit("api/a.txt", "two\n");
    let (work, leading) = (shop.worktree("work"), shop.clone_to("leading"));
    work.commit("api/b.txt", "");
    let fork = work.gate(&[]);
    lagging.git(&["branch", "work"]);
    assert_eq!(text(&lagging.run(&["block", "sync"]).stdout), "shop  v1\n");
    assert_eq!(work.why_stale(&fork), "");
    leading.commit("api/a.txt", "three\n");
    assert_eq!(text(&leading.run(&["block", "sync"]).stdout), "shop  v1\n", "it has not pushed that");
    leading.git(&["push"]);
    assert_eq!(text(&leading.run(&["block", "sync"]).stdout), "shop  v2\n");
    assert!(work.why_stale(&fork).contains("changed on main"));
}

#[test]
fn what_a_clone_has_not_pushed_outdates_only_its_own_work_and_hides_no_push() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "keeper", "shop");
    let [first, private, pushing] = ["first", "private", "pushing"].map(|agent| shop.clone_to(agent));
    let sync = |clone: &Checkout| assert!(clone.run(&["block", "sync"]).status.success());
    pushing.commit("api/pushed.txt", "");
    private.commit("api/private.txt", "");
    sync(&private);
    let (work, beside) = (first.worktree("work"), private.worktree("beside"));
    work.commit("api/b.txt", "");
    beside.commit("api/c.txt", "");
    let (fork, own) = (work.gate(&[]), beside.gate(&[]));
    assert!([&fork, &own].iter().all(|fork| !card(&desk, fork).contains("this commit lacks")));
    assert!(card(&desk, &own).contains("builds on 1 earlier commit on main"));

    private.commit("api/private.txt", "more");
    sync(&private);
    assert!(work.why_stale(&fork).is_empty() && beside.why_stale(&own).contains("changed on main"));
    pushing.git(&["push"]);
    sync(&pushing);
    assert!(work.why_stale(&fork).contains("changed on main"));
}

#[test]
fn work_on_the_trunk_lists_all_since_the_last_landing_and_says_what_it_cannot_know() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "builder", "shop");
    shop.commit("api/b.txt", "");
    let first = shop.gate(&[]);
    assert!(card(&desk, &first).contains("builds on 1 earlier commit"));
    desk.ada.rule(&first, "land");
    shop.commit("api/drop.sql", "DROP TABLE orders;\n");
    shop.commit("api/typo.txt", "");
    let second = card(&desk, &shop.gate(&[]));
    assert!(["2 commits", "Write api/drop.sql", "2 files"].iter().all(|part| second.contains(part)));
    assert!(!second.contains("builds on"));
}

#[test]
fn a_branch_cannot_redraw_a_block_for_its_siblings_or_stray_from_it_unseen() {
    let desk = TestDesk::open();
    let shop = Checkout::new(&desk, "keeper", "shop");
    shop.commit("notes.md", "");
    shop.commit(".forkdesk.toml", "[blocks]\napi = ['api']\nnotes = ['notes.md']");
    let [one, two] = ["one", "two"].map(|branch| shop.worktree(branch));
    one.commit("api/b.txt", "");
    let fork = one.gate(&["--block", "api"]);
    two.commit(".forkdesk.toml", "[blocks]\napi = ['api', 'notes.md']\nnotes = ['notes.md']");
    two.commit("notes.md", "More.");
    assert!(card(&desk, &two.gate(&["--block", "api"])).contains("It also changes notes"));
    assert!(one.why_stale(&fork).is_empty() && !card(&desk, &fork).contains("It also changes"));

    std::fs::write(one.folder.join("notes.md"), "ok").unwrap();
    assert!(text(&one.run(&["mission", "gate", "--", "true"]).stderr).contains("first: notes.md"));
}

#[test]
fn erasing_its_evidence_lets_no_commit_ship() {
    let desk = TestDesk::open();
    let work = Checkout::new(&desk, "keeper", "shop").worktree("work");
    work.commit("api/a.txt", "two\n");
    let erase = |text: &str| crate::redaction::erase(&desk, json!({"text": text}));
    let fork = work.gate(&["--summary", "It uses hunter2."]);
    erase("hunter2");
    assert_eq!((work.wait(&fork).0, &*work.why_stale(&fork)), (7, "Its evidence was erased."));
    assert_eq!(desk.ada.rule_with(&work.agent.get(&fork), json!({"choices": ["land"]})).code(), "stale_scope");

    let fresh = work.gate(&["--summary", "It uses swordfish."]);
    desk.ada.rule(&fresh, "land");
    assert_eq!(work.wait(&fresh).0, 0);
    erase("swordfish");
    assert_eq!(work.wait(&fresh).0, 7);
}

#[test]
fn the_card_shows_the_work_and_keeps_its_summary_through_failures_and_rework() {
    let desk = TestDesk::open();
    let work = Checkout::new(&desk, "keeper", "shop").worktree("work");
    work.commit("api/a.txt", "one\nDROP TABLE orders;\n");
    let about = [
        "--summary",
        "Drops the legacy orders table",
        "--link",
        "https://example.com/pr/1",
        "--verdict",
        "approve",
        "--why",
        "It is small.",
    ];
    let fork = work.gate(&about);
    let shows = |fork: &Value, parts: &[&str]| {
        parts.iter().for_each(|part| assert!(card(&desk, fork).contains(part), "{part}"))
    };
    let commit = work.git(&["rev-parse", "HEAD"]);
    let lasting = ["Drops the legacy orders table", "example.com/pr/1", "changes.diff", "Write api/a.txt"];
    shows(&fork, &[&lasting[..], &["It is small.", &commit[..8], "<pre>abc</pre>"]].concat());

    work.run(&["mission", "gate", "--", "sh", "-c", "printf '\\033[31m10%%\\rtest_cart failed\\n'; exit 1"]);
    shows(&fork, &[&lasting[..], &["A later gate exited 1", "<pre>test_cart failed</pre>", "gate failed"]].concat());
    assert!(desk.view("/board", json!({})).contains("gate failed"));
    assert_eq!(desk.ada.rule_with(&fork, json!({"choices": ["land"]})).code(), "stale_fork");

    let comment = json!({"on": "changes.diff", "line": 7, "words": "Archive it first."});
    desk.ada.rule_with(&work.agent.get(&fork), json!({"choices": ["rework"], "comments": [comment]})).ok();
    let (code, told) = work.wait(&fork);
    assert!(
        code == 3
            && ["On api/a.txt:2,", "+DROP TABLE orders;", "Archive it first."].iter().all(|part| told.contains(part)),
        "{told}"
    );

    work.commit("api/a.txt", "one\n-- Archived.\n");
    let again = work.gate(&[]);
    shows(&again, &[&lasting[..], &["2 commits", "Archive it first.", "since-rework.diff"]].concat());
    assert!(["A later gate", "gate failed", "It is small."].iter().all(|gone| !card(&desk, &again).contains(gone)));
    assert!(!desk.view("/board", json!({})).contains("gate failed"));
}
