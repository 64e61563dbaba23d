"""Approvals: one tap or key each, marks, offers and the everyday pack."""

import re
import time

import pytest
from browsing import PHONE, axe_findings, card, catch_up, join, overflows_sideways, skip_undo, words
from desk import eventually
from playwright.sync_api import expect


def call(agent, command, tool="Bash", session="s1", **source):
    """Raises an approval as a hook does."""
    fields = command if isinstance(command, dict) else {"command": command}
    return agent(
        "fork.raise",
        title={"Edit": "Edit a file"}.get(tool, "Run a command"),
        action={"tool": tool, "input": fields},
        campaign="shop",
        source={"session": session, "repository": "shop", "branch": "main", "directory": "/srv/shop", **source},
        background={"prompt": "Round the cart's totals in cents, and keep the old tests passing"},
    )["fork"]


def button(page, fork, name):
    return card(page, fork).get_by_role("button", name=name, exact=True)


def picked(agent, fork):
    return (agent.get(fork)["ruling"] or {}).get("choices")


@pytest.fixture
def phone(desk, new_page):
    page = new_page(**PHONE)
    join(page, desk.human.device_link())
    return page


def test_three_approvals_fit_a_phone_and_each_takes_one_tap(agent, phone):
    change = {"file_path": "/srv/shop/src/total.ts", "old_string": "sum * 1.2", "new_string": "cents(sum)"}
    forks = [
        call(agent, {"command": "git push -u origin fix/cart-rounding", "description": "Push the branch"}),
        call(agent, change, tool="Edit"),
        call(agent, {"command": "npm install react@19 react-dom@19", "description": "Upgrade React"}),
    ]
    phone.clock.install()
    phone.reload()
    expect(card(phone, forks[1]).locator(".title")).to_have_text("Edit src/total.ts")
    expect(card(phone, forks[0]).locator(".byline")).to_contain_text("Round the cart")
    assert phone.locator("header.top").bounding_box()["height"] < 50
    expect(phone.locator("#filters")).to_be_hidden()
    assert axe_findings(phone) == [] and not overflows_sideways(phone)

    places = [button(phone, fork, "Deny").bounding_box() for fork in forks]
    assert places[2]["y"] + places[2]["height"] < 844
    button(phone, forks[0], "Deny").tap()
    button(phone, forks[0], "Undo").tap()
    expect(card(phone, forks[0]).locator(".status")).to_be_empty()
    phone.wait_for_timeout(500)  # A second tap on the same spot would count as a double tap.
    for fork, place, name in zip(forks, places, ["Allow", "Deny", "Allow"], strict=True):
        assert button(phone, fork, "Deny").bounding_box() == place
        button(phone, fork, name).tap()
        skip_undo(phone, fork)
        eventually(lambda fork=fork, name=name: picked(agent, fork) == [name.lower()])


def test_filters_unfold_on_a_phone(agent, phone):
    call(agent, "make a")
    phone.get_by_role("button", name="Filter").tap()
    phone.get_by_label("Filter the queue").fill("nothing")
    expect(phone.locator("#filtered")).to_contain_text("Showing 0 of 1")


def test_keys_answer_one_after_another_and_a_marked_call_takes_a_second_step(agent, page):
    first, second, marked = [call(agent, command) for command in ["make a", "make b", "ls; git push -f | tail"]]
    expect(card(page, marked).locator(".risks")).to_have_text("Overwrites or deletes history on the remote")
    expect(card(page, marked).locator("mark")).to_have_text("git push -f")
    page.keyboard.press("j")
    for key, following in [("a", second), ("d", marked)]:
        page.keyboard.press(key)
        expect(card(page, following)).to_be_focused()
        page.wait_for_timeout(200)  # Any faster would count as typing.
    page.keyboard.press("a")
    expect(button(page, marked, "Allow it despite the risk")).to_be_visible()
    eventually(lambda: [picked(agent, fork) for fork in (first, second)] == [["allow"], ["deny"]])
    assert picked(agent, marked) is None
    page.keyboard.press("Control+Enter")
    eventually(lambda: picked(agent, marked) == ["allow"])


def type_briskly(page, text):
    """Stamps each key with its time, as a keyboard does, so that a busy machine does not slow the typist."""
    browser, began = page.context.new_cdp_session(page), time.time()
    for place, key in enumerate(text):
        stroke = {"key": key, "timestamp": began + place * 0.02}
        browser.send("Input.dispatchKeyEvent", {"type": "keyDown", "text": key, **stroke})
        browser.send("Input.dispatchKeyEvent", {"type": "keyUp", **stroke})
        page.wait_for_timeout(20)


@pytest.mark.parametrize("sentence", ["that is bad", "add a test and deploy", "do we need it", "add", "a?"])
def test_a_sentence_typed_in_the_wrong_window_signs_nothing(agent, page, sentence):
    forks = [call(agent, f"make {task}") for task in "abc"]
    expect(card(page, forks[2])).to_be_visible()
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("Press j")
    page.keyboard.press("j")
    type_briskly(page, sentence)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert [picked(agent, fork) for fork in forks] == [None] * 3


def test_the_first_step_on_a_marked_call_signs_and_saves_nothing(agent, page):
    marked = call(agent, "rm -rf src")
    button(page, marked, "Allow…").dblclick()
    expect(button(page, marked, "Allow it despite the risk")).to_be_in_viewport()
    page.reload()
    expect(card(page, marked).locator(".status")).to_be_empty()
    expect(card(page, marked).locator("[data-act=sign]")).to_be_hidden()


def edit(page, fork, command):
    if not card(page, fork).locator("[name=edit]").is_visible():
        button(page, fork, "Words or edit").click()
        card(page, fork).get_by_text("Edit the command").click()
    card(page, fork).locator("[name=edit]").fill(command)


def allow_as_edited(page, fork):
    button(page, fork, "Allow…").click()
    button(page, fork, "Sign: allow, as edited").click()


def test_an_edit_is_checked_and_marked_before_it_is_signed_and_codex_is_offered_none(agent, page):
    fork, fixed = call(agent, "make a"), call(agent, "make b", takes_no_edits=True)
    expect(button(page, fixed, "Add words")).to_be_visible()
    expect(card(page, fixed).locator("[name=edit]")).to_have_count(0)
    for command, problem in [("make 'b", "is not a whole shell command"), ("sudo make b", "is marked: Runs as")]:
        edit(page, fork, command)
        allow_as_edited(page, fork)
        expect(card(page, fork).locator(".status")).to_contain_text(f"Not signed. Your edit {problem}")
    allow_as_edited(page, fork)
    assert agent.ruling(fork)["action"]["input"] == {"command": "sudo make b"}


def test_an_edit_from_another_device_moves_no_button_and_is_shown_before_it_is_signed(agent, page, phone):
    fork, _ = call(agent, "make a"), call(agent, "make b")
    place = button(phone, fork, "Deny").bounding_box()
    edit(page, fork, "make other")
    expect(button(phone, fork, "Allow…")).to_be_visible()
    assert button(phone, fork, "Deny…").bounding_box() == place
    button(phone, fork, "Allow…").tap()
    expect(card(phone, fork).locator("[name=edit]")).to_be_in_viewport(ratio=1)
    expect(phone.get_by_role("button", name="Undo")).to_have_count(0)


def test_the_desk_hears_of_an_edit_at_its_first_letter(desk, agent, page):
    fork = call(agent, "make a")
    page.clock.install()
    button(page, fork, "Words or edit").click()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    words(page, fork).fill("N")
    page.clock.run_for(10)
    scope = {"effect": "allow", "tool": "Bash", "command": "make a"}
    eventually(lambda: desk.human("standing.preview", scope=scope)["forks"] == [])


def test_a_call_that_needs_two_rules_offers_one_after_the_other(agent, phone):
    fork = call(agent, "gh run list && docker compose ps")
    card(phone, fork).get_by_text("Always allow this").tap()
    card(phone, fork).get_by_label("Whom the rule is for").select_option(label="This session")
    for command in ["gh run list", "docker compose ps"]:
        expect(card(phone, fork).locator(".sentence")).to_contain_text(re.compile(f"one session.*{command}"))
        button(phone, fork, "Sign the rule").tap()
    assert len(agent.ruling(fork)["also"]) == 1


def test_an_offer_says_what_it_allows_and_spares_a_card_that_is_being_answered(agent, page):
    fork, other, written_on = [call(agent, f"cd web && gh run view {number} | tail") for number in (1, 2, 3)]
    elsewhere = call(agent, "gh run view 4", session="s2")
    card(page, fork).get_by_text("Always allow this").click()
    card(page, fork).get_by_label("Whom the rule is for").select_option(label="This session")
    expect(card(page, fork).locator(".sentence")).to_contain_text(
        "Allow one session of builder to use “Bash” to run “gh run view”"
    )
    expect(card(page, fork).locator(".settles")).to_contain_text("3 open calls")
    page.route("**/v1/draft.save", lambda route: route.abort())
    button(page, written_on, "Words or edit").click()
    words(page, written_on).fill("Not this one")
    expect(card(page, fork).locator(".settles")).to_contain_text("2 open calls")
    button(page, fork, "Sign the rule").click()
    eventually(lambda: picked(agent, fork) and picked(agent, other))
    assert [picked(agent, each) for each in (written_on, elsewhere)] == [None, None]


def test_a_card_that_no_rule_could_cover_says_why(agent, page):
    fork = call(agent, "cat $(mytool)\nls")
    card(page, fork).get_by_text("Why no rule?").click()
    expect(card(page, fork)).to_contain_text("not known until it runs")


def test_the_pack_is_offered_at_pairing_and_under_rules_and_is_one_signature(desk, agent, page):
    pairing = desk.request("/v1/pairing.request", {"name": "newcomer", "token_hash": "A" * 43})
    expect(card(page, pairing)).to_contain_text("Running tests runs the agent's code.")
    desk.human.rule(desk.human.open_forks()[0], "allow")
    expect(page.locator("#newcomer").get_by_label("Whom the pack is for")).to_have_value("newcomer")
    waiting = call(agent, "cargo test")
    page.get_by_role("link", name="Rules", exact=True).click()
    expect(page.locator("#everyday .settles")).to_contain_text("cargo test")
    page.get_by_role("button", name="Sign the everyday pack").click()
    eventually(lambda: picked(agent, waiting) == ["allow"])
    assert len(desk.human("standing.list")["rules"][0]["scope"]["edition"]) == 43
    assert call(agent, "npm test 2>&1 | tail")["status"] == "ruled"
    page.get_by_role("link", name="What the pack holds").click()
    expect(page.get_by_text("git status", exact=True)).to_be_visible()
    assert axe_findings(page) == []


def test_any_input_by_hand_takes_a_second_look(desk, agent, page):
    page.get_by_role("link", name="Rules", exact=True).click()
    page.get_by_text("Allow or deny a tool").click()
    page.get_by_label("Tool, such as Bash").fill("WebFetch")
    questions = []
    page.once("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
    page.locator("#new-call-form").get_by_role("button").click()
    catch_up(page)
    assert "with any input" in questions[0] and desk.human("standing.list")["rules"] == []


def test_after_a_notice_the_next_approval_is_at_hand_and_stays_put(desk, agent, phone):
    noticed, following = call(agent, "make a"), call(agent, "make b")
    phone.goto(f"{desk.url}/fork/{noticed['id']}")
    place = button(phone, following, "Allow").bounding_box()
    assert place["y"] < 800
    button(phone, noticed, "Allow").tap()
    expect(card(phone, noticed).locator(".byline")).to_contain_text("allowed")
    assert button(phone, following, "Allow").bounding_box() == place
