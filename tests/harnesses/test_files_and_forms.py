"""Comments, pictures and forms, between Chromium at both widths and the real harnesses."""

import re
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
from browsing import PHONE, card, join, launch, pick, press_sign, words
from claude_code import connect, headless, hears, terminal
from desk import BINARY, ROOT, b64, eventually
from model import call
from playwright.sync_api import expect, sync_playwright
from terminal import SECONDS

DEMO = ROOT / "crates/forkdesk/src/cli/demo"
PLAN = "# Plan\n1. Copy the orders\n2. Compare the totals\n3. Drop the old table\n"


@pytest.fixture(autouse=True)
def connected(machine):
    connect(machine)


@pytest.fixture(params=[{}, PHONE], ids=["wide", "phone"])
def page(desk, request):
    with sync_playwright() as playwright, closing(launch(playwright)) as browser:
        page = browser.new_context(reduced_motion="reduce", **request.param).new_page()
        join(page, desk.human.device_link())
        yield page


def sees_an_image(model):
    eventually(lambda: '"type": "image"' in model.heard(), SECONDS)


def test_a_plan_goes_back_with_two_comments_and_returns_as_a_diff(machine, model, page):
    def write(plan):
        return lambda request: [
            call("Write", file_path=re.search(r"/[^\s\"]+/plans/[\w-]+\.md", request)[0], content=plan)
        ]

    revised = PLAN.replace("Copy the orders", "Copy the orders in batches").replace(
        "Compare the totals", "DELETE the totals"
    )
    model.script = [write(PLAN), [call("ExitPlanMode")], write(revised), [call("ExitPlanMode")]]
    terminal(machine, "plan")
    fork = machine.card()
    for line, text in ("Drop the old table", "Keep it a month."), ("Copy the orders", "In batches, please."):
        card(page, fork).get_by_text(line, exact=True).click()
        page.get_by_role("textbox", name="Your comment").fill(text)
        page.get_by_role("button", name="Keep it", exact=True).click()
    pick(page, fork, "deny")
    press_sign(page, fork)
    hears(model, "Keep it a month.")
    places = [
        model.heard().index(f"| {part}") for part in ["1. Copy the orders", "In batches", "3. Drop the old", "Keep it"]
    ]
    assert places == sorted(places)
    changes = card(page, machine.card()).locator(".since-read")
    expect(changes.locator("ins")).to_have_text(["1. Copy the orders in batches", "2. DELETE the totals"])
    expect(changes.locator(".earlier-comment")).to_contain_text(["In batches, please.", "This line has not changed"])


def test_two_screenshots_go_by_path_and_a_third_comes_back(machine, model, page):
    shutil.copytree(DEMO, machine.project / "shots")
    options = [{"label": n, "text": n, "attachments": [{"path": f"shots/{n}.png"}]} for n in ["cards", "table"]]

    def read(request):
        return [call("Read", file_path=re.search(r"/[^\s\"]+/mine\.png", request)[0])]

    model.script = [[call("mcp__forkdesk__ask", title="Which layout?", options=options)], ["I will wait."], read]
    terminal(machine)
    fork = machine.card()
    expect(card(page, fork).locator(".file.filled")).to_have_count(2)
    machine.session("waiting")
    pick(page, fork, "table")
    words(page, fork).fill("Like this.")
    with page.expect_file_chooser() as chooser:
        card(page, fork).get_by_role("button", name="Attach a file").click()
    chooser.value.set_files(
        {"name": "mine.png", "mimeType": "image/png", "buffer": (DEMO / "table.png").read_bytes() + b"."}
    )
    expect(card(page, fork).get_by_role("button", name="Remove mine.png")).to_be_visible()
    press_sign(page, fork)
    sees_an_image(model)
    assert [each["kind"] for each in machine.desk.human("fork.list")["forks"]] == ["pairing", "question"]


def test_a_wait_hands_the_model_the_picture_itself(machine, desk, model):
    def wait(_):
        return [call("mcp__forkdesk__wait", id=desk.human("fork.list", kind="question")["forks"][0]["id"])]

    model.script = [[call("mcp__forkdesk__ask", title="What should it look like?")], wait]
    headless(machine)
    desk.human.rule(machine.card(), attachments=[{"name": "mine.png", "data": b64((DEMO / "cards.png").read_bytes())}])
    sees_an_image(model)


def test_a_number_reaches_a_shell_script(machine, model, page):
    script = f"echo sleep-$({BINARY} ask 'Which timeout?' --number 2>/dev/null)-exit-$?"
    model.script = [[call("Bash", command=script)]]
    headless(machine)
    machine.desk.human.rule(machine.card(), "allow")
    fork = machine.card()
    card(page, fork).get_by_role("spinbutton").fill("45")
    press_sign(page, fork)
    hears(model, "sleep-45-exit-0")


@pytest.mark.parametrize("start", [terminal, headless])
def test_an_mcp_servers_form_comes_to_the_desk(machine, desk, model, start):
    server = Path(__file__).with_name("eliciting_server.py")
    machine.finish(machine.start("claude", "mcp", "add", "--scope", "user", "deploy", "--", sys.executable, server))
    model.script = [[call("mcp__deploy__drain")]]
    start(machine)
    desk.human.rule(machine.card(), "allow")
    fork = machine.card()
    assert fork["title"] == "deploy asks: How long?"
    desk.human.rule(fork, values={"seconds": 45}, words="Then tell me.")
    hears(model, 'The server got {"action": "accept", "content": {"seconds": 45}}')
    hears(model, "Then tell me.")
