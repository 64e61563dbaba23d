"""Nothing that was typed is lost, and no secret is kept."""

import json

from browsing import card, catch_up, join, words
from desk import eventually
from playwright.sync_api import expect


def kept(page):
    return page.evaluate("JSON.stringify(localStorage)")


def test_two_devices_lose_neither_text(desk, agent, page, new_page):
    fork, phone = agent.ask("Which?"), new_page()
    join(phone, desk.human.device_link())
    words(page, fork).fill("Laptop.")
    expect(words(phone, fork)).to_have_value("Laptop.")
    words(phone, fork).fill("Laptop. Phone.")
    expect(words(page, fork)).to_have_value("Laptop. Phone.")
    expect(words(page, fork)).to_be_focused()

    # The laptop sleeps through the phone's next change.
    page.route("**/ui/view", lambda route: route.abort())
    with phone.expect_response("**/draft.save"):
        words(phone, fork).fill("Only after the backup.")
    page.keyboard.type(" More")
    both = "Laptop. Phone. More\n\nOnly after the backup."
    expect(words(page, fork)).to_have_value(both)
    expect(card(page, fork).locator(".status")).to_contain_text("another device")
    page.keyboard.type("!")
    expect(words(phone, fork)).to_have_value(both.replace("More", "More!"))


def test_a_draft_is_saved_only_over_the_version_that_it_grew_from(desk, agent):
    fork = agent.ask("Which?")

    def save(words, **fields):
        return desk.human("draft.save", id=fork["id"], basis=fork["shown"], words=words, **fields)

    first = save("One", replaces="")
    assert first["saved"] and save("One", replaces="") == first
    refused = save("Two", replaces="")
    assert (refused["saved"], refused["version"], refused["draft"]["words"]) == (False, first["version"], "One")
    assert save("Two", replaces=first["version"])["saved"]
    assert save("") == {"saved": True, "version": ""}


def test_a_decline_reason_outlasts_a_revision_and_a_reload_and_its_keys_are_never_shortcuts(agent, page):
    fork, other = agent.ask("Apples?"), agent.ask("Bolts?")
    for each in (fork, other):
        card(page, each).get_by_text("Snooze, decline or pause").click()
    reason = card(page, fork).get_by_label("Why you decline")
    reason.press_sequentially("Not mi")
    agent("fork.revise", id=fork["id"], title="Pears?")
    expect(card(page, fork)).to_contain_text("Pears?")
    page.keyboard.type("ne, j1")
    expect(reason).to_have_value("Not mine, j1")
    page.reload()
    expect(reason).to_have_value("Not mine, j1")

    # This time the field itself goes.
    page.clock.install()
    reason.press_sequentially("a")
    agent("fork.withdraw", id=fork["id"], reason="Moot.")
    catch_up(page)
    expect(reason).to_have_count(0)
    page.keyboard.type("j1j2")
    expect(page.locator("article.fork input[name=choice]:checked")).to_have_count(0)


def test_text_in_any_form_survives_a_reload_until_it_is_sent_and_secrets_do_not(desk, agent, page):
    page.goto(f"{desk.url}/rules")
    page.get_by_text("Allow or deny a tool").click()
    page.get_by_label("Allow or deny").select_option("deny")
    page.get_by_label("Tool, such as Bash").fill("Ba")
    desk.agent("newcomer")
    catch_up(page)
    page.keyboard.type("sh")
    page.reload()
    expect(page.get_by_label("Tool, such as Bash")).to_have_value("Bash")
    expect(page.get_by_label("Allow or deny")).to_have_value("deny")

    page.goto(f"{desk.url}/precedent")
    page.get_by_text("Record a ruling that answers no question").click()
    page.get_by_label("What it is about").fill("Spending")
    page.get_by_label("Your ruling").fill("Ask above $20.")
    page.reload()
    page.get_by_role("button", name="Sign it").click()
    expect(page.locator("#decisions")).to_contain_text("Ask above $20.")
    expect(page.get_by_label("Your ruling")).to_have_value("")
    assert "Ask above" not in kept(page)

    for path, label in [("notices", "webhook's URL"), ("notices", "Token or secret"), ("audit", "The secret")]:
        page.goto(f"{desk.url}/{path}")
        page.get_by_label(label).fill("https://hunter2.invalid/")
        assert "hunter2" not in kept(page), label


def test_erasing_a_fork_drops_what_the_browser_kept_for_it(desk, agent, page):
    fork = agent.ask("Use the password hunter2?")
    page.route("**/draft.save", lambda route: route.abort())
    card(page, fork).get_by_text("Snooze, decline or pause").click()
    card(page, fork).get_by_label("Why you decline").fill("hunter2 is leaked")
    words(page, fork).fill("Never hunter2")
    assert len([text for text in json.loads(kept(page)).values() if "hunter2" in text]) == 2
    desk.human("ledger.redact", erasures=desk.human("ledger.find", text="hunter2")["erasures"])
    eventually(lambda: "hunter2" not in kept(page))
    expect(words(page, fork)).to_have_value("")
    assert desk.human("draft.save", id=fork["id"], basis="", words="hunter2")["version"] == ""


def test_a_double_click_sends_one_remark(agent, page):
    fork = agent.ask("Which?")
    words(page, fork).fill("Who reads it?")
    button = card(page, fork).locator("[data-act=remark]")
    button.click()
    expect(button).to_have_text("Tell me more")
    # A finger's second tap counts as a first click, and a mouse's may come after the asker has replied.
    button.dispatch_event("click", {"detail": 1})
    agent("fork.remark", id=fork["id"], words="Finance.")
    expect(button).to_be_enabled()
    button.dispatch_event("click", {"detail": 2})
    catch_up(page)
    expect(button).to_be_enabled()
    assert [remark["words"] for remark in agent.get(fork)["remarks"]] == ["Who reads it?", "Finance."]
