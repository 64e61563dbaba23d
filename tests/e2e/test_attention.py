"""The tools that spare a human's attention, as the page offers them."""

from browsing import card, pick, press_sign, titles
from desk import eventually
from playwright.sync_api import expect


def run(agent, command):
    return agent.ask("Run a command", action={"tool": "Bash", "input": {"command": command}}, campaign="web")


def test_always_allow_lists_what_it_settles_and_follows_an_edit(agent, page):
    lib, doc, build, sly = (
        run(agent, c) for c in ["cargo test --lib", "cargo test", "cargo build", "cargo test; rm x"]
    )
    expect(card(page, sly)).to_be_visible()
    card(page, lib).get_by_text("Always allow this").click()
    listed = card(page, lib).locator(".settles code")
    expect(listed).to_have_text(["cargo test --lib", "cargo test"])
    card(page, lib).get_by_label("The command's first words").fill("cargo")
    expect(listed).to_have_count(3)
    card(page, lib).get_by_role("button", name="Sign the rule").click()
    assert [agent.ruling(fork)["authority"] for fork in (lib, doc, build)] == ["standing"] * 3
    expect(titles(page)).to_have_count(1)

    page.get_by_role("link", name="3 automatic rulings").click()
    expect(page.locator("#in-force")).to_contain_text(
        "allow builder to use Bash to run cargo with any arguments, in web"
    )
    page.get_by_role("button", name="Revoke").click()
    expect(page.locator("#in-force")).to_contain_text("0 rules in force")


def test_a_default_rule_is_made_on_its_page_and_announced_on_the_card(desk, agent, page):
    page.goto(f"{desk.url}/rules")
    form = page.locator("details", has_text="Take the recommendation")
    form.locator("summary").click()
    form.get_by_label("Campaign").fill("web")
    form.get_by_role("button", name="Sign the rule").click()
    expect(page.locator("#in-force")).to_contain_text("after 4 h, in web")
    fork = agent.ask("Which?", campaign="web", recommended="keep")
    page.goto(desk.url)
    expect(card(page, fork)).to_contain_text("this takes the recommendation in")


def test_snooze_decline_duplicate_and_pause_from_the_card(agent, page):
    later, trivial, repeat, original = (agent.ask(t, source={"session": "s1"}) for t in ["A?", "B?", "C?", "D?"])
    for fork in (later, trivial, repeat, original):
        card(page, fork).get_by_text("Snooze, decline or pause").click()
    card(page, later).get_by_role("button", name="An hour").click()
    expect(page.locator("#snoozed")).to_contain_text("wakes in")
    card(page, trivial).get_by_label("Why you decline").fill("Yours to decide.")
    card(page, trivial).get_by_role("button", name="Decline").click()
    card(page, repeat).get_by_label("The question that this repeats").select_option(label="builder: D?")
    card(page, repeat).get_by_role("button", name="Mark as a duplicate").click()
    expect(page).to_have_title("(1) Desk · forkdesk")
    assert agent.get(trivial)["closed"]["reason"] == "Yours to decide."
    assert agent.get(repeat)["closed"]["see"] == original["id"]

    card(page, original).get_by_role("button", name="Pause this session").click()
    expect(page.locator(".paused")).to_contain_text("Session s1 of builder is paused")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Wake").click()
    expect(titles(page)).to_have_text(["A?", "D?"])
    expect(page.locator(".paused")).to_have_count(0)


def test_a_human_countersigns_and_sets_a_review_date(desk, agent, page):
    fork, answer = agent.ask("Which?"), {"choices": ["drop"], "words": "For\r\nnow."}
    agent("fork.withdraw", id=fork["id"], reason="Answered.", how="answered_elsewhere", answer=answer)
    page.get_by_role("button", name="Countersign").click()
    ruling = eventually(lambda: agent.get(fork)["ruling"])
    assert {field: ruling[field] for field in answer} == answer
    page.goto(f"{desk.url}/fork/{fork['id']}")
    page.get_by_label("The date of the review").fill(page.evaluate("`${new Date().getFullYear() + 2}-06-01`"))
    page.get_by_role("button", name="Bring it back").click()
    expect(card(page, fork)).to_contain_text("Its review is due")


def test_a_plan_can_be_allowed_with_its_edits_accepted(agent, page):
    plan = {"plan": "# Plan\r\n1. **Do** it", "planFilePath": "/p.md"}
    fork = agent.ask("Approve a plan", action={"tool": "ExitPlanMode", "input": plan})
    expect(card(page, fork).locator(".call strong")).to_have_text("Do")
    pick(page, fork, "allow")
    card(page, fork).get_by_label("accept its file edits").check()
    press_sign(page, fork)
    assert agent.ruling(fork)["action"]["input"] == {**plan, "mode": "acceptEdits"}


def test_a_background_tab_shows_one_notice_for_a_burst(desk, agent, page):
    # A headless browser shows no notices and never loses focus, so those two are stood in for.
    page.add_init_script("""
        window.shown = [];
        window.Notification = class {
            static permission = "granted";
            static requestPermission = async () => "granted";
            constructor(title, { body }) { shown.push(`${title}: ${body}`); }
            close() {}
        };
        document.hasFocus = () => false;
    """)
    page.goto(f"{desk.url}/notices")
    page.get_by_label("Notify me").check()
    page.get_by_label("approvals").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_have_text("Saved.")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 30)
    agent.ask("First?")
    run(agent, "ls")
    agent.ask("Second?")
    page.clock.resume()
    shown = eventually(lambda: page.evaluate("shown"))
    assert shown == ["2 forks need you: builder asks: First?\nbuilder asks: Second?"]
