"""Two Huginn minds behind a bad network, ruled on in Chromium."""

import json
import subprocess
from contextlib import ExitStack

import pytest
from browsing import axe_findings, card, overflows_sideways, pick, press_sign, words
from desk import ROOT
from playwright.sync_api import expect

QUESTIONS = 500
FAULT_RATE = 0.2
SLOW = 120_000


class Mind:
    def __init__(self, instance, process):
        self.instance, self.process = instance, process
        self.endpoint = process.stdout.readline().strip()

    def __call__(self, command):
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def admit(self, kind, *values):
        documents = [{"kind": kind, "value": {"campaign": self.instance, **value}} for value in values]
        assert "receipt" in self({"admit": documents})

    def rulings(self):
        return [view["document"]["value"] for view in self("documents") if view["document"]["kind"] == "ruling"]


def question(number, is_long):
    return {
        "label": f"q{number:03}",
        "title": f"Keep table {number}?",
        "question": "Long. " * 660 if is_long else "Short.",
        "options": [{"label": "keep", "text": "Keep it"}, {"label": "drop", "text": "Drop it"}],
        "recommended": "keep",
        "depends": ["Much work. " * 90] * 3 if is_long else ["The migration"],
        "asked_on": "2026-10-21",
    }


@pytest.fixture
def minds():
    with ExitStack() as stack:
        started = []
        for seed, instance in enumerate(["eureka", "void"], 1):
            command = [ROOT / "target/debug/huginn-daemon", instance, str(seed), str(FAULT_RATE)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            mind = Mind(instance, stack.enter_context(process))
            # One page of these is too large for an ordinary reply.
            asked = [question(n, instance == "eureka" and 200 <= n < 400) for n in range(QUESTIONS)]
            for start in range(0, QUESTIONS, 50):
                mind.admit("question", *asked[start : start + 50])
            started.append(mind)
        yield started


@pytest.fixture
def config(minds):
    return "".join(f'[[minds]]\ninstance = "{mind.instance}"\nendpoint = "{mind.endpoint}"\n' for mind in minds)


@pytest.mark.slow
def test_rulings_arrive_exactly_once_over_a_bad_network(minds, desk, page):
    eureka, void = minds
    expect(page.locator("#headline")).to_contain_text(f"{2 * QUESTIONS} forks wait", timeout=SLOW)
    assert eureka("deferred") >= 1

    forks = {}
    for mind in minds:
        forks[mind] = desk.human("fork.list", asker=f"mind:{mind.instance}", limit=3)["forks"]
        first, second, _ = forks[mind]
        page.goto(f"{desk.url}/?campaign={mind.instance}")
        expect(card(page, first)).to_contain_text("Huginn has no remarks")
        pick(page, first, "drop")
        words(page, first).fill("é" * 2001)
        expect(card(page, first)).to_contain_text("2 over the limit of 4000 bytes")
        words(page, first).fill("Drop it <now>.")
        press_sign(page, first)
        pick(page, second, "keep")
        press_sign(page, second)
        expect(page.locator("#recorded .record", has_text=mind.instance).filter(has_text="with receipt")).to_have_count(
            2, timeout=SLOW
        )
        assert [(it["answers"], it["choice"], it["operator_quote"], it["authority"]) for it in mind.rulings()] == [
            (f"{mind.instance}:question:q000", "drop", "Drop it <now>.", "Operator"),
            (f"{mind.instance}:question:q001", "keep", None, "Operator"),
        ]

    beaten = forks[void][2]
    void({"up": False})
    expect(page.locator("#mind-void")).to_contain_text("is unreachable", timeout=SLOW)
    claim = {"label": "x", "title": "Keep table 2?", "answers": "void:question:q002", "choice": "drop"}
    void.admit(
        "ruling", {**claim, "ruling": "Dropped.", "ruled_on": "2026-10-22", "precedents": [], "authority": "Operator"}
    )
    pick(page, beaten, "keep")
    press_sign(page, beaten)
    row = page.locator(f"#record-{beaten['id']}")
    expect(row).to_contain_text("The mind has not admitted this yet")
    void({"up": True})
    expect(row).to_contain_text("This ruling is not in force", timeout=SLOW)
    expect(row).to_contain_text("Answered elsewhere, by void:ruling:x")
    expect(page.locator("#headline")).to_contain_text("1 unverified", timeout=SLOW)
    expect(page.locator("#headline")).to_contain_text(f"{2 * QUESTIONS - 5} forks wait")

    page.goto(f"{desk.url}/?campaign=void&show=1")
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator("#unverified")).to_be_visible()
    assert not overflows_sideways(page) and not axe_findings(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disown it").click()
    expect(page.locator("#headline")).to_contain_text(f"{2 * QUESTIONS - 4} forks wait", timeout=SLOW)
    assert [len(mind.rulings()) for mind in minds] == [2, 4]
