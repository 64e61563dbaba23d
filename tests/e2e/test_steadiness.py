"""Nothing on the screen moves unless the reader moves it, and no change to a fork is signed unseen."""

import random

import pytest
from browsing import axe_findings, card, catch_up, pick, press_sign, skip_undo, titles, words
from desk import OPTIONS
from playwright.sync_api import expect

LAPTOP = {"width": 1280, "height": 1000}
PHONE = {"width": 390, "height": 844}

# Where each part of each card is, for those that begin on the screen.
PLACES = """() => Object.fromEntries([...document.querySelectorAll("article.fork")].flatMap((card) =>
    [".byline", ".title", ".options", "[name=words]", ".controls .actions", ".tools"].flatMap((part) => {
        const top = card.querySelector(part)?.getBoundingClientRect().top;
        return top >= 0 && top < innerHeight ? [[`${card.id.slice(5)} ${part}`, top]] : [];
    })))"""
# The fork under each of a column of points. It leaves out the space between cards, and the pixels at a card's edge.
UNDER = """() => Array.from({length: 40}, (_, step) => {
    const [above, below] = [-2, 2].map((off) => document
        .elementFromPoint(innerWidth * 0.4, innerHeight * step / 40 + off)
        ?.closest(".fork > *, .gap-note")?.closest("[id^=card-]"));
    return above === below ? above?.id.slice(5) : undefined;
})"""


def bash(command):
    return {"tool": "Bash", "input": {"command": command}}


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Crowd:
    """Agents and another device, acting at random."""

    def __init__(self, desk, agent, seed):
        self.desk, self.agent, self.random = desk, agent, random.Random(seed)
        self.open, self.raised, self.is_paused = {}, 0, False
        desk.agent("idle")

    def text(self):
        return "A line of context.\n\n" * self.random.choice([0, 0, 1, 4])

    def arrive(self, _=None):
        self.raised += 1
        call = {"action": bash(f"make {self.raised}")}
        fields = self.random.choice([{}, {"order": -self.raised}, call])
        fork = self.agent.ask(f"Topic{self.raised}?", context=self.text(), **fields)
        self.open[fork["id"]] = fork

    def rule(self, fork):
        self.desk.human.rule(self.open.pop(fork["id"]), fork["options"][0]["label"])

    def withdraw(self, fork):
        self.agent("fork.withdraw", id=self.open.pop(fork["id"])["id"], reason="Moot.")

    def revise(self, fork):
        title = f"Topic{self.raised}-{fork['revision']} " + "and more " * self.random.choice([0, 12])
        self.open[fork["id"]] = self.agent("fork.revise", id=fork["id"], title=title, context=self.text())["fork"]

    def remark(self, fork):
        self.agent("fork.remark", id=fork["id"], words="One more thing.")

    def wait(self, fork):
        self.agent("fork.wait", id=fork["id"], timeout=0.05)

    def raise_a_banner(self, _):
        self.is_paused = not self.is_paused
        self.desk.human("pause.set", agent="idle", paused=self.is_paused)

    def act(self, in_sight):
        acts = [self.arrive, self.arrive, self.revise, self.remark, self.wait, self.raise_a_banner]
        act = self.random.choice(acts + [self.rule, self.withdraw] * (len(self.open) > 3))
        act(self.open[self.random.choice(self.random.choice([in_sight, in_sight, None]) or list(self.open))])
        return act.__name__


@pytest.mark.parametrize("size, seed", [pytest.param(LAPTOP, 1, marks=pytest.mark.slow), (PHONE, 2)])
def test_nothing_in_sight_moves_whatever_others_do(desk, agent, page, size, seed):
    crowd = Crowd(desk, agent, seed)
    for _ in range(4):
        crowd.arrive()
    page.emulate_media(reduced_motion="no-preference")
    page.set_viewport_size(size)
    page.reload()
    expect(titles(page)).to_have_count(4)
    compared = 0
    for step in range(40):
        if step % 8 == 7:
            somewhere = titles(page).nth(crowd.random.randrange(len(crowd.open)))
            page.evaluate("(top) => scrollBy(0, top)", somewhere.bounding_box()["y"] + crowd.random.randint(-400, 200))
        before, under = page.evaluate(PLACES), page.evaluate(UNDER)
        what = crowd.act([fork for fork in dict.fromkeys(under) if fork in crowd.open])
        catch_up(page)
        after = page.evaluate(PLACES)
        staying = {part: top for part, top in before.items() if part.split()[0] in crowd.open}
        assert {part: after.get(part) for part in staying} == pytest.approx(staying, abs=1.5), (step, what)
        for was, now in zip(under, page.evaluate(UNDER), strict=True):
            assert None in (was, now) or was == now, (step, what)
        assert titles(page).count() == len(crowd.open), (step, what)
        compared += len(staying)
    assert compared > 50

    page.keyboard.press("n")
    sorted_on_request = titles(page).all_inner_texts()
    page.reload()
    expect(titles(page)).to_have_text(sorted_on_request)


@pytest.mark.parametrize("size", [LAPTOP, {**PHONE, "height": 1400}])
def test_a_tap_meant_for_the_second_card_rules_on_it_after_the_first_has_left(agent, page, size):
    first, second, third = (agent.ask(title) for title in ["Apples?", "Bolts?", "Cables?"])
    page.set_viewport_size(size)
    page.clock.install()
    for fork in (third, second, first):
        pick(page, fork, "keep")
    press_sign(page, first)
    page.evaluate("scrollTo(0, 300)")
    aim = centre(card(page, second).locator("[data-act=sign]"))
    skip_undo(page, first)
    expect(page.locator(".gap.left")).to_contain_text("keep ruled by ada")
    expect(page.locator(".gap.left .pick")).to_have_text("keep")
    assert axe_findings(page) == []
    expect(card(page, second)).to_be_focused()
    agent("fork.wait", id=third["id"], timeout=0.05)
    expect(card(page, third).locator(".blocked")).to_be_attached()
    page.mouse.click(*aim)
    skip_undo(page, second)
    assert agent.ruling(second)["choices"] == ["keep"] and agent.get(third)["status"] == "open"


def test_after_a_ruling_the_next_card_is_not_signed_until_j_takes_it_up(agent, page):
    first, second, _ = (agent.ask(title) for title in ["Apples?", "Bolts?", "Cables?"])
    page.clock.install()
    pick(page, second, "drop")
    pick(page, first, "keep")
    page.keyboard.press("Control+Enter")
    skip_undo(page, first)
    expect(card(page, first)).to_have_count(0)
    for _ in range(2):
        page.keyboard.press("Control+Enter")
        expect(card(page, second).locator(".status")).to_contain_text("Not signed: this is the next fork")
    for key in ("j", "Control+Enter"):
        page.keyboard.press(key)
    expect(card(page, second).get_by_role("button", name="Undo")).to_be_visible()


def test_keys_meant_for_a_card_that_was_withdrawn_do_nothing(agent, page):
    first, second = agent.ask("Apples?"), agent.ask("Bolts?")
    pick(page, second, "keep")
    card(page, first).focus()
    agent("fork.withdraw", id=first["id"], reason="Moot.")
    expect(page.locator(".gap.left")).to_be_focused()
    for key in ("2", "Control+Enter"):
        page.keyboard.press(key)
    expect(card(page, second).locator("form.answer")).to_have_attribute("data-stage", "drafting")
    expect(card(page, second).locator("input:checked")).to_have_value("keep")
    page.get_by_role("button", name="1 fork waits. Go to it").click()
    expect(page.locator(".gap")).to_have_count(0)
    expect(card(page, second)).to_be_focused()


def test_the_only_card_leaves_a_gap_that_the_next_cannot_take(agent, page):
    page.clock.install()
    first = agent.ask("List files", action=bash("ls"))
    card(page, first).focus()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    before = card(page, first).bounding_box()
    agent("fork.withdraw", id=first["id"], reason="Moot.")
    catch_up(page)
    second = agent.ask("Clean up", action=bash("rm -rf build"))
    catch_up(page)
    page.clock.fast_forward(10_000)
    for key in ("1", "Control+Enter"):
        page.keyboard.press(key)
    expect(card(page, second).locator("[name=choice]:checked")).to_have_count(0)
    assert card(page, second).bounding_box()["y"] >= before["y"] + before["height"] - 1

    agent("fork.withdraw", id=second["id"], reason="Moot.")
    catch_up(page)
    expect(page.locator(".gap.left").first).to_contain_text("Close this gap")
    page.clock.fast_forward(10_000)
    expect(page.locator(".gap")).to_have_count(0)


def test_an_urgent_fork_out_of_sight_is_announced_and_gaps_close_off_the_screen(desk, agent, page):
    forks = [agent.ask(f"Topic{number}?") for number in range(6)]
    expect(titles(page)).to_have_count(6)
    page.reload()
    expect(titles(page)).to_have_count(6)
    desk.human.rule(forks[0], "keep")
    expect(page.locator(".gap.left")).to_be_visible()
    card(page, forks[4]).evaluate("(card) => card.scrollIntoView()")
    place = card(page, forks[4]).bounding_box()["y"]
    expect(page.locator(".gap")).to_have_count(0)
    urgent = agent.ask("Urgent?")
    agent("fork.wait", id=urgent["id"], timeout=0.05)
    arrivals = page.get_by_role("button", name="1 new fork, 1 blocked")
    expect(arrivals).to_be_visible()
    assert card(page, forks[4]).bounding_box()["y"] == pytest.approx(place, abs=1)
    arrivals.click()
    expect(card(page, urgent)).to_be_in_viewport()
    expect(titles(page).first).to_have_text("Urgent?")
    expect(page.locator("#arrivals")).to_be_hidden()

    card(page, forks[2]).evaluate("(card) => card.scrollIntoView()")
    agent("fork.wait", id=forks[5]["id"], timeout=0.05)
    blocked = page.get_by_role("button", name="1 fork now blocked")
    box = blocked.bounding_box()
    assert box["x"] + box["width"] < page.locator("#main").bounding_box()["x"]
    blocked.click()
    expect(card(page, forks[5])).to_be_focused()


def test_a_button_that_has_just_moved_ignores_a_tap(desk, page):
    def deny(command):
        desk.human("standing.add", scope={"effect": "deny", "agent": "builder", "tool": "Bash", "command": command})

    desk.agent("builder")
    deny("rm")
    page.goto(f"{desk.url}/rules")
    aim = centre(page.get_by_role("button", name="Revoke"))
    page.evaluate(
        """([x, y]) => document.addEventListener("placed", () => {
            if (document.querySelectorAll("#in-force article").length === 2)
                window.tapped ??= document.elementFromPoint(x, y).localName;
        })""",
        aim,
    )
    deny("dd")
    expect(page.locator("#in-force article")).to_have_count(2)
    assert centre(page.get_by_role("button", name="Revoke").first) == aim
    assert page.evaluate("tapped") != "button"


def test_a_second_revision_is_shown_with_the_first_and_needs_its_own_look(agent, page):
    fork = agent.ask("Drop the column?", context="It is empty.")
    expect(card(page, fork)).to_be_in_viewport()
    agent("fork.revise", id=fork["id"], title="Drop the database?")
    expect(card(page, fork)).to_contain_text("Drop the database?")
    pick(page, fork, "drop")
    agent("fork.revise", id=fork["id"], context="It is full.")
    expect(card(page, fork).locator("ins")).to_contain_text(["database", "full"])
    confirm = card(page, fork).locator("[data-act=acknowledge]")
    confirm.click()
    expect(card(page, fork).locator(".status")).to_contain_text("It has changed again")
    card(page, fork).locator("[data-act=sign]").click()
    expect(card(page, fork).get_by_role("button", name="Undo")).to_be_hidden()
    confirm.click()
    press_sign(page, fork)


def test_a_revision_of_any_card_in_sight_must_be_read_before_signing_or_declining(agent, page):
    current, other = agent.ask("Apples?"), agent.ask("Bolts?")
    words(page, current).focus()
    expect(card(page, other)).to_be_in_viewport()
    agent("fork.revise", id=other["id"], options=[OPTIONS[0], {"label": "drop", "text": "Drop everything"}])
    expect(card(page, other)).to_contain_text("Drop everything")
    pick(page, other, "drop")
    card(page, other).locator("[data-act=sign]").click()
    confirm = card(page, other).get_by_role("button", name="I have read it")
    expect(confirm).to_be_focused()
    card(page, other).get_by_text("Snooze, decline or pause").click()
    card(page, other).get_by_label("Why you decline").fill("No.")
    card(page, other).get_by_role("button", name="Decline").click()
    expect(confirm).to_be_focused()
    assert agent.get(other)["status"] == "open"
    confirm.click()
    press_sign(page, other)


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_a_revised_call_stays_legible_and_no_rule_allows_it_unread(agent, page, size):
    page.set_viewport_size(size)
    fork = agent.ask("List", action=bash("ls -la"))
    card(page, fork).evaluate("(card) => card.scrollIntoView()")
    expect(card(page, fork)).to_have_attribute("data-read", fork["shown"])
    agent("fork.revise", id=fork["id"], action=bash("make build"))
    command = card(page, fork).locator(".title")
    expect(command).to_have_text("make build")
    expect(command).to_be_in_viewport(ratio=1)
    card(page, fork).get_by_role("button", name="Allow", exact=True).click()
    expect(card(page, fork).locator("ins")).to_be_visible()
    expect(card(page, fork).locator(".status")).to_be_empty()

    card(page, fork).get_by_text("Always allow this").click()
    sign_rule = card(page, fork).get_by_role("button", name="Sign the rule")
    sign_rule.click()
    confirm = card(page, fork).get_by_role("button", name="I have read it")
    expect(confirm).to_be_focused()
    assert agent.get(fork)["status"] == "open"
    confirm.click()
    sign_rule.click()
    assert agent.ruling(fork)["choices"] == ["allow"]


def test_a_ruling_that_is_stopped_says_so_wherever_the_reader_has_gone(desk, agent, page):
    revised, remarked, raced, last = (agent.ask(f"Topic{n}?", context="A line.\n\n" * 12) for n in range(4))
    page.clock.install()
    expect(titles(page)).to_have_count(4)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    for fork in (revised, remarked, raced):
        card(page, fork).evaluate("(card) => { card.scrollIntoView(); card.focus(); }")
        with page.expect_response("**/draft.save"):
            for key in ("2", "Control+Enter"):
                page.keyboard.press(key)
    desk.human.colleague("bo").rule(raced, "keep")
    catch_up(page)
    expect(card(page, raced).locator(".moved")).to_contain_text("bo ruled on this")
    for part in (".title", "label:has([value=drop])"):
        expect(card(page, raced).locator(part)).to_be_in_viewport(ratio=1)

    card(page, last).evaluate("(card) => card.scrollIntoView()")
    agent("fork.revise", id=revised["id"], context="Short.")
    agent("fork.remark", id=remarked["id"], words="One more thing.")
    catch_up(page)
    page.clock.fast_forward(60_000)
    page.clock.resume()
    notices = [page.locator(".unsent", has_text=f"Your ruling on “Topic{n}?” was not sent.") for n in range(3)]
    for notice in notices:
        expect(notice).to_be_in_viewport(ratio=1)
    assert [agent.get(fork)["status"] for fork in (revised, remarked)] == ["open", "open"]
    assert axe_findings(page) == []
    notices[0].get_by_role("link", name="Go to it").click()
    expect(card(page, revised).locator(".title")).to_be_in_viewport()
    notices[2].get_by_role("button", name="Dismiss").click()
    press_sign(page, remarked)
    expect(page.locator(".unsent")).to_have_count(0)


def test_a_remark_that_had_no_room_is_shown_before_the_fork_can_be_signed(agent, page):
    fork = agent.ask("Apples?")
    pick(page, fork, "drop")
    agent("fork.remark", id=fork["id"], words="Wait: this loses data.")
    expect(card(page, fork).locator(".brief")).to_have_attribute("data-pinned", "cut")
    card(page, fork).locator("[data-act=sign]").click()
    expect(card(page, fork).locator(".status")).to_contain_text("The asker added a remark")
    expect(card(page, fork).get_by_text("Wait: this loses data.")).to_be_in_viewport(ratio=1)
    press_sign(page, fork)
