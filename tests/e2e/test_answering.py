"""From a pick to a ruling: drafts, signing, undoing, and what can go wrong between."""

import re

import pytest
from browsing import UNDO_MS, card, catch_up, join, pick, press_sign, words
from playwright.sync_api import expect


def status(page, fork):
    return card(page, fork).locator(".status")


def test_a_draft_is_not_sent_and_survives_a_reload_and_a_change_of_device(desk, agent, page, new_page):
    fork = agent.ask("Which?", recommended="keep")
    expect(card(page, fork).locator("input:checked")).to_have_count(0)
    pick(page, fork, "drop")
    expect(status(page, fork)).to_have_text("Draft saved, not sent.")
    words(page, fork).fill("Typed just before")
    page.reload()
    expect(words(page, fork)).to_have_value("Typed just before")
    expect(status(page, fork)).to_have_text("Draft saved, not sent.")

    phone = new_page()
    join(phone, desk.human.device_link())
    expect(words(phone, fork)).to_have_value("Typed just before")
    expect(card(phone, fork).locator("input:checked")).to_have_value("drop")
    assert agent.get(fork)["status"] == "open" and "Typed" not in str(agent.get(fork))


def test_words_are_saved_only_once_typing_stops(agent, page):
    fork = agent.ask("Which?")
    expect(card(page, fork)).to_be_visible()
    saves = []
    page.on("request", lambda request: request.url.endswith("draft.save") and saves.append(request))
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    for letter in "abc":
        words(page, fork).press(letter)
        page.clock.run_for(890)
    expect(status(page, fork)).to_have_text("Draft, not sent.")
    assert not saves
    page.clock.run_for(20)
    expect(status(page, fork)).to_have_text("Draft saved, not sent.")
    assert len(saves) == 1


def test_undo_sends_nothing_and_a_double_click_does_not_undo(agent, page):
    fork = agent.ask("Which?")
    pick(page, fork, "drop")
    press_sign(page, fork)
    card(page, fork).get_by_role("button", name="Undo").click()
    page.wait_for_timeout(UNDO_MS + 500)
    assert agent.get(fork)["status"] == "open"

    pick(page, fork, "keep")
    card(page, fork).locator("[data-act=sign]").dblclick()
    assert agent.ruling(fork)["choices"] == ["keep"]


def test_leaving_after_signing_sends_the_ruling(agent, page):
    fork = agent.ask("Which?")
    words(page, fork).fill(" Neither,\nthanks. ")
    press_sign(page, fork)
    page.wait_for_timeout(300)
    page.goto("about:blank")
    ruling = agent.ruling(fork)
    assert (ruling["choices"], ruling["words"]) == ([], " Neither,\nthanks. ")


def test_a_ruling_left_while_the_desk_is_down_is_not_confirmed_and_is_sent_again(desk, agent, page):
    fork = agent.ask("Which?")
    expect(card(page, fork)).to_be_visible()
    desk.kill()
    pick(page, fork, "drop")
    expect(status(page, fork)).to_contain_text("kept in this browser only")
    expect(page.locator("#booth")).to_have_attribute("data-mood", "concerned")
    press_sign(page, fork)
    page.goto("about:blank")
    page.wait_for_timeout(500)
    desk.start()
    held = []
    page.route("**/v1/fork.rule", lambda route: held.append(route))
    for _ in range(2):
        page.goto(desk.url)
        expect(status(page, fork)).to_contain_text("not confirmed yet")
        expect(card(page, fork).locator("input:checked")).to_have_value("drop")
    assert [route.request.post_data for route in held] == [held[0].request.post_data] * 2
    held[1].continue_()
    expect(card(page, fork)).to_have_count(0)
    assert agent.ruling(fork)["choices"] == ["drop"]
    assert not page.evaluate("Object.keys(localStorage).filter((name) => name.includes('draft '))")


@pytest.mark.parametrize("is_live", [True, False])
def test_a_fork_that_changed_shows_how_and_must_be_read_again(agent, page, is_live):
    fork = agent.ask("Drop the column?")
    pick(page, fork, "drop")
    words(page, fork).fill("Go ahead.")
    expect(status(page, fork)).to_have_text("Draft saved, not sent.")
    if not is_live:
        # The page hears nothing of the change until the desk refuses its ruling.
        page.route("**/ui/view", lambda route: route.abort())
    press_sign(page, fork)
    agent("fork.revise", id=fork["id"], title="Drop the database?")
    if not is_live:
        expect(status(page, fork)).to_contain_text("Not sent")
        page.unroute("**/ui/view")

    expect(card(page, fork).locator("del")).to_contain_text("column")
    expect(words(page, fork)).to_have_value("Go ahead.")
    card(page, fork).locator("[data-act=sign]").click()
    expect(card(page, fork).locator("ins")).to_be_visible()
    expect(card(page, fork).get_by_role("button", name="Undo")).to_be_hidden()
    assert agent.get(fork)["status"] == "open"
    card(page, fork).get_by_role("button", name="I have read it").click()
    press_sign(page, fork)
    assert agent.ruling(fork)["words"] == "Go ahead."


def test_a_fork_that_ends_in_mid_answer_keeps_the_words(desk, agent, page):
    withdrawn, raced = agent.ask("Soon moot?"), agent.ask("Ruled elsewhere?")
    words(page, withdrawn).press_sequentially("Half a tho")
    agent("fork.withdraw", id=withdrawn["id"], reason="Never mind.")
    expect(status(page, withdrawn)).to_contain_text("ended before you signed")
    page.keyboard.type("ught")
    expect(words(page, withdrawn)).to_have_value("Half a thought")
    card(page, withdrawn).get_by_role("button", name="Discard").click()
    expect(card(page, withdrawn)).to_have_count(0)

    words(page, raced).press_sequentially("Mine")
    desk.human.rule(raced, "keep")
    expect(card(page, raced)).to_contain_text("Signing now would supersede")
    expect(words(page, raced)).to_have_value("Mine")


def test_a_remark_leaves_the_fork_open(agent, page):
    fork = agent.ask("Which?")
    words(page, fork).fill("Who reads it?")
    card(page, fork).get_by_role("button", name="Send as a remark").click()
    woken = agent("fork.wait", id=fork["id"], timeout=20)["fork"]
    assert (woken["status"], woken["remarks"][0]["words"]) == ("open", "Who reads it?")
    expect(words(page, fork)).to_have_value("")
    agent("fork.remark", id=fork["id"], words="Only **finance**.")
    expect(card(page, fork).locator(".remark strong")).to_have_text("finance")


def test_a_human_changes_their_mind_from_the_recorded_list(desk, agent, page):
    fork = desk.human.rule(agent.ask("Which?"), "keep")
    expect(page.locator("#recorded")).to_contain_text("not collected yet")
    agent.get(fork)
    expect(page.locator("#recorded .collected")).to_be_visible()
    page.get_by_role("link", name="Change my mind").click()
    for label in ("drop", "keep"):
        pick(page, fork, label)
        press_sign(page, fork)
        fork, before = agent("fork.wait", id=fork["id"], after=fork["seq"], timeout=20)["fork"], fork
        assert (fork["ruling"]["choices"], fork["ruling"]["supersedes"]) == ([label], before["ruling"]["id"])
        expect(card(page, fork).locator(".aside.success")).to_contain_text(fork["ruling"]["id"])


def test_the_keyboard_is_enough_and_an_ime_enter_signs_nothing(agent, page):
    first, second = agent.ask("First?"), agent.ask("Second?", multi=True)
    expect(card(page, second)).to_be_visible()
    for key in ("j", "2", "w"):
        page.keyboard.press(key)
    page.keyboard.type("jk 12")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        words(page, first).dispatch_event("keydown", {"key": "Enter", "ctrlKey": True, **composing})
    expect(card(page, first).locator("form.answer")).to_have_attribute("data-stage", "drafting")
    page.keyboard.press("Control+Enter")
    ruling = agent.ruling(first)
    assert (ruling["choices"], ruling["words"]) == (["drop"], "jk 12")

    expect(card(page, second)).to_be_focused()
    for key in ("1", "2", "Control+Enter"):
        page.keyboard.press(key)
    assert agent.ruling(second)["choices"] == ["keep", "drop"]


def test_an_approval_shows_the_exact_call_and_can_be_edited(agent, page):
    action = {"tool": "Bash", "input": {"command": "sudo rm -r /srv\u202e\u00a0tmp", "job": 2**53 + 1}}
    fork = agent.ask("Clean up", action=action)
    expect(card(page, fork).locator(".brief")).to_contain_text(re.compile(r"/srvU\+202EU\+00A0tmp.*9007199254740993"))
    card(page, fork).get_by_text("Words or edit").click()
    card(page, fork).get_by_text("Edit the command").click()
    card(page, fork).locator("[name=edit]").fill('ls "/srv/tmp" $&')
    card(page, fork).get_by_role("button", name="Allow…").click()
    expect(card(page, fork).locator("[data-act=sign]")).to_have_text("Sign: allow, as edited")
    press_sign(page, fork)
    assert agent.ruling(fork)["action"]["input"] == {"command": 'ls "/srv/tmp" $&', "job": 2**53 + 1}


def test_a_change_while_reading_or_a_warning_while_signing_stops_the_ruling(agent, page):
    fork = agent.ask("Drop the column?")
    expect(page.locator("#booth")).to_have_attribute("data-mood", "thinking")
    agent("fork.revise", id=fork["id"], title="Drop the database?")
    expect(card(page, fork)).to_contain_text("Drop the database?")
    pick(page, fork, "drop")
    card(page, fork).get_by_role("button", name="I have read it").click()
    press_sign(page, fork)
    agent("fork.remark", id=fork["id"], words="Wait: this loses data.")
    expect(status(page, fork)).to_contain_text("the asker added a remark")
    page.wait_for_timeout(UNDO_MS)
    assert agent.get(fork)["status"] == "open"


def test_a_pick_can_be_cleared_and_two_devices_share_one_draft(desk, agent, page, new_page):
    fork, phone = agent.ask("Which?"), new_page()
    join(phone, desk.human.device_link())
    pick(page, fork, "keep")
    expect(card(phone, fork).locator("input:checked")).to_have_value("keep")
    words(phone, fork).fill("From the phone")
    expect(words(page, fork)).to_have_value("From the phone")
    page.keyboard.press("1")
    expect(card(page, fork).locator("[data-act=sign]")).to_have_text("Sign my words")

    expect(card(phone, fork).locator("input:checked")).to_have_count(0)
    words(page, fork).focus()
    pick(phone, fork, "drop")
    expect(status(page, fork)).to_have_text("Your pick was changed on another device.")
    for key in ("!", "Control+Enter"):
        page.keyboard.press(key)
    expect(status(page, fork)).to_contain_text("Not signed")
    press_sign(page, fork)


def test_a_withdrawal_stops_a_signed_ruling_and_leaves_no_button_where_sign_was(agent, page):
    fork = agent.ask("Drop the table?")
    pick(page, fork, "drop")
    words(page, fork).fill("Only after the backup")
    expect(status(page, fork)).to_have_text("Draft saved, not sent.")
    sign = card(page, fork).locator("[data-act=sign]").bounding_box()
    page.clock.install()
    press_sign(page, fork)
    agent("fork.withdraw", id=fork["id"], reason="Moot.")
    expect(status(page, fork)).to_have_text("Not sent: the fork ended just now.")
    discard = card(page, fork).get_by_role("button", name="Discard").bounding_box()
    assert discard["x"] >= sign["x"] + sign["width"]
    expect(words(page, fork)).to_have_value("Only after the backup")


def test_a_second_tab_does_not_call_a_ruling_in_its_undo_time_unsent(desk, agent, page):
    fork = agent.ask("Drop the table?")
    pick(page, fork, "drop")
    press_sign(page, fork)
    second = page.context.new_page()
    second.goto(f"{desk.url}/fork/{fork['id']}")
    expect(card(second, fork)).to_contain_text("in force")
    page.close()
    catch_up(second)
    assert "page closed" not in status(second, fork).text_content()


def test_a_revision_above_the_screen_is_shown_before_it_can_be_confirmed(agent, page):
    lines = "\n\n".join(f"Line {number}." for number in range(12))
    fork = agent.ask("Drop the table?", context=f"It is empty.\n\n{lines}")
    agent.ask("Another?", context=lines)
    page.set_viewport_size({"width": 1280, "height": 500})
    pick(page, fork, "drop")
    card(page, fork).locator(".choices").evaluate("choices => choices.scrollIntoView()")
    agent("fork.revise", id=fork["id"], context=f"It holds all invoices.\n\n{lines}")
    confirm = card(page, fork).locator("[data-act=acknowledge]")
    confirm.click()
    expect(card(page, fork).locator(".changes")).to_be_in_viewport()
    confirm.click()
    expect(confirm).to_be_hidden()
