"""The page says what went wrong in its own words, and a mistyped address gets a page."""

import json

import pytest
from browsing import axe_findings, card, join, overflows_sideways
from playwright.sync_api import expect

HTML = {"Accept": "text/html,*/*"}


def assert_refused(page, message, field):
    expect(page.locator("#toast")).to_have_text(message)
    expect(field).to_be_focused()


def colleague_page(desk, new_page, **member):
    """The desk, in the browser of a second human who cannot manage it."""
    colleague = desk.human.colleague("bo")
    desk.human("human.update", member={"name": "bo", "capabilities": ["read", "rule"], **member})
    page = new_page()
    join(page, colleague.device_link())
    return page


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"Command's first words": " "}, "“Command's first words” is blank; give it some text."),
        (
            {"Command's first words": "a;b"},
            "“Command's first words” must be the plain first words of one command.",
        ),
        (
            {"Command's first words": "ls", "Or a directory": "/tmp"},
            "“Or a directory” does not go with the rest of this rule; make one rule for each thing.",
        ),
        ({"Or a directory": "/a"}, "“Or a directory” does not work with Bash. Name a command or a domain instead."),
        (
            {"Tool, such as Bash": "Read", "Or a directory": "/a/../b"},
            "“Or a directory” must be an absolute path, with no “..” or “*”.",
        ),
    ],
)
def test_a_refused_field_goes_by_its_label_and_takes_the_focus(desk, agent, page, typed, message):
    page.goto(f"{desk.url}/rules")
    page.get_by_text("Allow or deny a tool").click()
    form = page.locator("#new-call-form")
    form.get_by_label("Agent").select_option("builder")
    for label, text in {"Tool, such as Bash": "Bash", **typed}.items():
        form.get_by_label(label).fill(text)
    form.get_by_role("button", name="Sign the rule").click()
    assert_refused(page, message, form.get_by_label([*typed][-1]))


def test_the_forms_on_a_card_use_their_labels(agent, page):
    fork = card(page, agent.ask("Run it", action={"tool": "Bash", "input": {"command": "cargo test"}}))
    fork.get_by_text("Always allow this").click()
    fork.get_by_label("The command's first words").fill(" ")
    expect(fork.locator(".settles")).to_have_text("“The command's first words” is blank; give it some text.")

    fork.get_by_text("Background and more").click()
    until = fork.get_by_label("Snooze until")
    until.fill("2020-01-01T09:00")
    fork.get_by_role("button", name="Snooze until then").click()
    assert_refused(page, "“Snooze until” must be in the future.", until)


def test_the_join_page_uses_its_labels(unclaimed, new_page):
    page = new_page()
    page.goto(unclaimed.claim_link)
    page.get_by_label("Your name").fill(" ")
    page.get_by_role("button", name="Make my key").click()
    expect(page.locator("#join .problem")).to_contain_text("“Your name, as agents will see it” is blank")
    expect(page.get_by_label("Your name")).to_be_focused()


def test_a_field_can_bring_its_own_sentence(desk, page):
    page.goto(f"{desk.url}/keys")
    page.get_by_label("Their name").fill("Bo")
    page.get_by_label("Can rule").uncheck()
    page.get_by_label("Can manage").check()
    page.get_by_role("button", name="Make a link").click()
    message = "“Can manage” needs “Can rule” as well. Tick both, or untick “Can manage”."
    assert_refused(page, message, page.get_by_label("Can rule"))


def test_advice_for_programs_is_left_out_and_a_name_stays_text(desk, page):
    name = "<b>plans</b>"
    desk.human("page.create", name=name, text="First")
    page.goto(f"{desk.url}/commons")
    form = page.locator("form[data-op='page.create']")
    page.locator("details", has=form).locator("summary").click()
    form.get_by_label("Its name").fill(name)
    form.get_by_label("Its text").fill("Second")
    form.get_by_role("button").click()
    expect(page.locator("#toast")).to_have_text(f'The page "{name}" exists already.')


@pytest.mark.parametrize(
    ("for_programs", "shown"),
    [
        ("ada lacks the `manage` capability.", "ada lacks the “Can manage” permission."),
        (
            "The ledger does not contain the `head` that you saw. Run `forkdesk verify`.",
            "The ledger does not contain the last entry that you saw. Run forkdesk verify.",
        ),
        ("A mission in `merge_wait` cannot be failed.", "A mission in “merge wait” cannot be failed."),
        ('`choices` repeats "a `b` c"', 'Your pick repeats "a `b` c".'),
    ],
)
def test_a_button_with_no_fields_names_nothing_of_the_api(desk, page, for_programs, shown):
    refusal = json.dumps({"error": {"code": "forbidden", "message": for_programs}})
    page.route("**/v1/pause.set", lambda route: route.fulfill(status=403, body=refusal))
    page.goto(f"{desk.url}/agents")
    page.get_by_role("button", name="Pause every agent").click()
    expect(page.locator("#toast")).to_have_text(shown)


def test_a_page_that_cannot_be_shown_says_why_in_plain_words(desk, page, new_page):
    limited = colleague_page(desk, new_page, campaigns=["web"])
    refused = "You do not have permission to see this page."
    for reader, path, message in [
        (limited, "/audit", refused),
        (limited, "/commons", refused),
        (page, "/page?name=nothing", "There is nothing here by that name. Check the link."),
    ]:
        reader.goto(desk.url + path)
        expect(reader.locator("#view .lead")).to_have_text(message)


@pytest.mark.parametrize("path", ["/histroy", "/card/nobody", "/v1x/deeper"])
def test_a_mistyped_address_gets_a_page_that_leads_to_the_desk(desk, page, path):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.goto(desk.url + path).status == 404
    expect(page.get_by_role("heading")).to_have_text("There is no such page")
    assert not overflows_sideways(page)
    assert not axe_findings(page)
    page.get_by_role("link", name="go to the desk").click()
    expect(page.locator("#headline")).to_be_visible()


def test_programs_still_get_json(desk, new_page):
    requests = new_page().request
    for reply in [
        requests.get(f"{desk.url}/histroy"),
        requests.get(f"{desk.url}/card/nobody"),
        requests.post(f"{desk.url}/histroy", headers=HTML),
        *(requests.get(desk.url + path, headers=HTML) for path in ["/v1/a/b", "/ui/nothing", "/mcp/nothing"]),
    ]:
        assert (reply.status, reply.json()["error"]["code"]) == (404, "not_found")
    assert requests.get(f"{desk.url}/assets/nothing.js", headers=HTML).body() == b""
