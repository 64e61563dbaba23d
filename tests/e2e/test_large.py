"""Whatever agents write, a view stays small, and what is large loads on demand."""

import re

from browsing import axe_findings, card, decide, words
from playwright.sync_api import expect

KB = 1024


def view(desk, path, query=None, **wanted):
    return desk.request("/ui/view", desk.human.sign("ui", path=path, query=query or {}, **wanted))["html"]


def multi_edit(edits):
    edit = {"old_string": "a b c d\n" * 200, "new_string": "d c b e\n" * 200}
    return {"tool": "MultiEdit", "input": {"file_path": "/srv/x", "edits": [edit] * edits}}


def nested(width):
    value = [0] * width
    for _ in range(24):
        value = [value]
    return {"tool": "Nest", "input": {"value": value}}


def test_a_large_fork_cannot_be_signed_until_it_is_loaded(desk, agent, page):
    fork, small = agent.ask("Edit it all", action=multi_edit(40)), agent.ask("Tabs?")
    expect(card(page, fork)).to_contain_text("MultiEdit: /srv/x")
    expect(words(page, small)).to_be_visible()
    expect(card(page, fork).locator("form.answer")).to_have_count(0)
    assert axe_findings(page) == []
    held = []
    page.route("**/ui/view", lambda route: held.append(route))
    card(page, fork).get_by_role("button", name="Load it").click()
    expect(card(page, fork).get_by_role("button", name="Loading…")).to_be_visible()
    page.unroute("**/ui/view")
    expect(card(page, fork).locator("ins")).to_have_count(40 * 200)
    assert card(page, fork).bounding_box()["height"] < 1500
    with page.expect_response("**/ui/view") as redraw:
        decide(page, fork, "allow")
    assert len(redraw.value.body()) < 20 * KB
    assert agent.ruling(fork)["choices"] == ["allow"]


def test_a_card_that_grows_too_large_stays_while_it_is_typed_in(agent, page):
    fork = agent.ask("Which?")
    words(page, fork).press_sequentially("Only after the bac")
    agent("fork.revise", id=fork["id"], context="A line of a log. " * (20 * KB))
    expect(card(page, fork).locator(".moved")).to_be_visible()
    page.keyboard.type("kup")
    expect(words(page, fork)).to_have_value("Only after the backup")


def test_the_queue_is_bounded_and_large_forks_leave_room_for_ordinary_ones(desk, agent):
    for number in range(12):
        agent.ask(f"Long {number}?", context="<" * (30 * KB))
    swelling = [
        agent.ask("Nested", action=nested(20 * KB)),
        agent.ask("Hidden", context="\x7f" * (40 * KB)),
        agent.ask("Edits", action={"tool": "MultiEdit", "input": {"edits": [{}] * (10 * KB)}}),
    ]
    shrunk = agent.ask("Once long", context="x\n" * (150 * KB))
    agent("fork.revise", id=shrunk["id"], context="Short.")
    ordinary = agent.ask("Tabs?")
    queue = view(desk, "/")
    assert f'data-load="card-{shrunk["id"]}"' in queue
    assert len(queue) < 700 * KB
    assert queue.count('<article class="fork') == 17 and f'id="answer-{ordinary["id"]}"' in queue
    for fork, most in zip(swelling, [200, 600, 200], strict=True):
        path, load = f"/fork/{fork['id']}", [f"card-{fork['id']}"]
        assert len(view(desk, path)) < 260 * KB
        loaded = view(desk, path, load=load)
        assert "data-facts" in loaded and len(loaded) < most * KB, fork["title"]
        have = re.findall(r'data-stamp="([^"]+)"', loaded)
        assert len(view(desk, path, load=load, have=have)) < 20 * KB


def test_an_outline_follows_its_fork_through_a_revision_and_an_erasure(desk, agent):
    fork = agent.ask("First title?", context="x" * (300 * KB))
    assert "First title?" in view(desk, "/")
    fork = agent("fork.revise", id=fork["id"], title="Use hunter2?")["fork"]
    assert "Use hunter2?" in view(desk, "/")
    desk.human.rule(fork, "keep")
    assert "Use hunter2?" in view(desk, "/")
    desk.human("ledger.redact", erasures=desk.human("ledger.find", fork=fork["id"])["erasures"])
    assert "hunter2" not in view(desk, "/")


def test_the_other_pages_are_bounded(desk, agent):
    swelling = "\x7f" * (30 * KB)
    ticket = agent("ticket.open", type="defect", title="Long", body=swelling)["ticket"]
    agent("page.create", name="long", text=swelling)
    for number in range(3):
        agent("ticket.reply", id=ticket["id"], body=swelling)
        agent("page.append", name="long", text=swelling)
        agent(
            "mission.post", mission=f"m{number}", seq=1, block="api", title="Long", phase="executing", summary=swelling
        )
        agent("fork.withdraw", id=agent.ask(f"Ended {number}?")["id"], reason=swelling)
    record = {"source": "1.md", "title": "Long", "in_force": True, "text": "x " * (150 * KB)}
    decision = agent("precedent.import", record=record)["id"]

    for path, name in [
        ("/ticket", ticket["id"]),
        ("/page", "long"),
        ("/mission", "m0"),
        (f"/precedent/{decision}", ""),
    ]:
        html = view(desk, path, {"name": name})
        unloaded = re.findall(r'data-load="([^"]+)"', html)
        assert unloaded and len(html) < 20 * KB, path
        assert len(view(desk, path, {"name": name}, load=unloaded[:1])) > 200 * KB, path
    for path in ["/", "/commons", "/board", "/history", "/audit"]:
        assert len(view(desk, path)) < 600 * KB, path
