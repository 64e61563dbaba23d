"""Signing in with a real OpenID provider."""

import subprocess

import pytest
from browsing import PHONE, axe_findings, card, overflows_sideways, pick, press_sign
from desk import ROOT, free_port
from playwright.sync_api import expect


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def config(tmp_path, port):
    (tmp_path / "secret").write_text("\ufeffhunter2\r\n")
    return f"""[sign_in]
        issuer = "http://127.0.0.1:{port}"
        client_id = "desk"
        client_secret_file = "secret"
        name = "Acme"
        readers = ["*@example.com"]"""


@pytest.fixture(autouse=True)
def provider(desk, port):
    command = ["node", ROOT / "tests/e2e/provider.mjs", str(port), f"{desk.url}/sign-in"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert "ready\n" in process.stdout
        yield
        process.kill()


def sign_in(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Continue").click()


def test_a_colleague_signs_in_reads_is_admitted_and_rules(desk, page, new_page, agent):
    question = agent.ask("Which cache?")
    bob = new_page(**PHONE)
    bob.goto(desk.url)
    bob.get_by_role("link", name="Sign in with Acme").click()
    sign_in(bob, "bob")
    expect(bob.locator("#account")).to_have_text("bob@example.com")
    code = bob.locator("#code").inner_text()
    assert axe_findings(bob) == [] and not overflows_sideways(bob)

    bob.get_by_role("link", name="Read the desk meanwhile").click()
    expect(card(bob, question)).to_contain_text("Which cache?")
    expect(bob.get_by_role("button", name="Sign and admit")).to_have_count(0)
    expect(bob.locator("form.answer")).to_have_count(0)

    page.reload()
    request = page.locator("article.fork", has_text="Let bob@example.com join this desk?")
    expect(request.locator(".pairing-code")).to_have_text(code)
    assert axe_findings(page) == []
    request.get_by_role("button", name="Sign and admit").click()
    expect(request).to_be_hidden()

    bob.get_by_role("button", name="Make my key").click()
    pick(bob, question, "drop")
    press_sign(bob, question)
    assert agent.ruling(question)["by"] == "bob"


def test_a_wrong_token_makes_no_request_and_an_unverified_address_reads_nothing(desk, new_page):
    page = new_page()
    faults = {"issuer": "issuer", "audience": "audience", "nonce": "nonce", "expiry": "expired"}
    for fault, told in faults.items():
        page.goto(f"{desk.url}/sign-in")
        sign_in(page, f"wrong-{fault}")
        expect(page.locator("#why-not")).to_contain_text(told, ignore_case=True)
        page.context.clear_cookies()
    assert desk.human.open_forks() == []

    page.get_by_role("button", name="Sign in again").click()
    sign_in(page, "unverified")
    expect(page.locator("#account")).to_have_text("unverified")
    page.goto(desk.url)
    expect(page.locator("#code")).to_be_visible()
    desk.human.rule(desk.human.open_forks()[0], "deny")
    expect(page.locator("#why-not")).to_have_text("A manager refused your request.")
    page.reload()
    expect(page.locator("#why-not")).to_have_text("A manager refused your request.")
    assert desk.human.open_forks() == []


def test_two_tabs_make_one_request_and_a_cancelled_admission_leads_to_a_new_one(desk, page, new_page):
    first = new_page()
    second = first.context.new_page()
    for tab in (first, second):
        tab.goto(f"{desk.url}/sign-in")
        expect(tab.get_by_label("Name", exact=True)).to_be_visible()
    for tab in (first, second):
        sign_in(tab, "bob")
        expect(tab.locator("#account")).to_have_text("bob@example.com")
    assert len(desk.human.open_forks()) == 1
    second.close()

    page.reload()
    page.get_by_role("button", name="Sign and admit").click()
    page.get_by_role("link", name="Keys").click()
    expect(first.get_by_role("button", name="Make my key")).to_be_visible()
    page.get_by_role("button", name="Cancel it").click()
    expect(page.get_by_role("button", name="Cancel it")).to_be_hidden()
    first.get_by_role("button", name="Make my key").click()
    expect(first.locator("#why-not")).to_contain_text("was cancelled")
    first.get_by_role("button", name="Sign in again").click()
    sign_in(first, "carol")
    expect(first.locator("#account")).to_have_text("carol@example.com")
