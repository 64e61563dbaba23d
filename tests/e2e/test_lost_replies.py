"""The desk stores what was signed and its reply is lost. The page must tell the truth, and record nothing twice."""

from browsing import card, pick, press_sign, skip_undo, words
from desk import Agent, eventually
from playwright.sync_api import expect


class LostReplies:
    """Lets each request for one operation reach the desk, and drops its reply until `mend` is called."""

    def __init__(self, page, op):
        self.page, self.sent, self.is_losing = page, [], True
        page.route(f"**/v1/{op}", self.handle)

    def handle(self, route):
        self.sent.append(route.request.post_data_json)
        if not self.is_losing:
            return route.continue_()
        route.fetch()
        route.abort()

    def mend(self):
        expect(self.page.locator("#toast")).to_contain_text("not confirmed yet")
        assert "not sent" not in self.page.locator("#toast").inner_text()
        self.is_losing = False

    def was_one_statement(self):
        return len(self.sent) > 1 and all(envelope == self.sent[0] for envelope in self.sent)


def test_a_remark_and_a_ruling_are_never_called_unsent(agent, page):
    fork = agent.ask("Which?")
    remarks = LostReplies(page, "fork.remark")
    words(page, fork).fill("Who reads it?")
    button = card(page, fork).locator("[data-act=remark]")
    button.click()
    expect(card(page, fork).locator(".remark")).to_contain_text("Who reads it?")
    button.dispatch_event("click")
    expect(card(page, fork).locator(".status")).not_to_contain_text("not sent", ignore_case=True)
    remarks.mend()
    expect(page.locator("#toast")).to_be_empty()
    assert remarks.was_one_statement() and len(agent.get(fork)["remarks"]) == 1

    page.clock.install()
    page.goto(f"{agent.desk.url}/fork/{fork['id']}")
    rulings = LostReplies(page, "fork.rule")
    pick(page, fork, "drop")
    press_sign(page, fork)
    skip_undo(page, fork)
    eventually(lambda: page.clock.fast_forward(3000) or len(rulings.sent) > 8)
    expect(card(page, fork).locator(".status")).to_have_text("Sending…")
    rulings.mend()
    expect(page.locator("#toast")).to_be_empty()
    expect(card(page, fork).locator(".status")).to_be_empty()
    assert rulings.was_one_statement() and agent.get(fork)["superseded"] == []


def test_a_form_records_once_through_a_second_press_and_a_reload(desk, page):
    page.goto(f"{desk.url}/precedent")
    lost = LostReplies(page, "ruling.record")
    page.get_by_text("Record a ruling that answers no question").click()
    page.get_by_label("What it is about").fill("Spending")
    page.get_by_label("Your ruling").fill("Ask above $20.")
    for _ in range(2):
        page.get_by_role("button", name="Sign it").click()
        expect(page.locator("#toast")).to_contain_text("not confirmed yet")
    page.reload()
    page.get_by_role("button", name="Sign it").click()
    lost.mend()
    expect(page.get_by_label("Your ruling")).to_have_value("")
    expect(page.locator(".record-title")).to_have_text(["Spending"])
    assert lost.was_one_statement() and "Ask above" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_value_that_is_said_once_is_reported_lost_with_the_way_to_get_another(desk, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{desk.url}/agents")
    lost = LostReplies(page, "agent.add")
    page.get_by_label("The new agent's name").fill("ci")
    page.get_by_role("button", name="Make a token").click()
    lost.mend()
    expect(page.locator("#toast")).to_contain_text("Choose New token for ci")
    page.get_by_role("button", name="New token").click()
    expect(page.locator("#secret-text")).to_contain_text("fdk_")
    assert Agent(desk, page.locator("#secret-text").inner_text())("whoami")["identity"]["name"] == "ci"

    page.goto(f"{desk.url}/notices")
    lost = LostReplies(page, "notice.add")
    page.get_by_label("Service").select_option("webhook")
    page.get_by_label("webhook's URL").fill(f"{desk.url}/hunter2")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("not confirmed yet")
    assert "hunter2" not in page.evaluate("JSON.stringify(localStorage)")
    lost.mend()
    expect(page.locator("#toast")).to_contain_text("its secret was lost")
    expect(page.locator("#destinations article")).to_have_count(1)


def test_a_draft_whose_save_was_not_answered_is_not_taken_for_another_devices(agent, page):
    fork = agent.ask("Which?")
    lost = LostReplies(page, "draft.save")
    words(page, fork).fill("First thought")
    expect(card(page, fork).locator(".status")).to_contain_text("kept in this browser only")
    words(page, fork).fill("Second thought")
    lost.is_losing = False
    expect(card(page, fork).locator(".status")).to_have_text("Draft saved, not sent.")
    expect(words(page, fork)).to_have_value("Second thought")
