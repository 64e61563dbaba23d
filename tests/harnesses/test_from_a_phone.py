"""The whole way: a real harness in a terminal, and Chromium at phone size behind Caddy."""

import socket
from contextlib import closing

import claude_code
import codex_cli
import pytest
from browsing import PHONE, join, launch, secret
from claude_code import hears
from desk import eventually, free_port
from model import call
from playwright.sync_api import expect, sync_playwright
from pushing import PushService
from terminal import SECONDS

CADDYFILE = """
{{
    admin off
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
}}
localhost:{port} {{
    reverse_proxy 127.0.0.1:{desk}
}}
"""


@pytest.fixture
def public_url(machine, desk):
    port = free_port()
    (machine.home / "Caddyfile").write_text(CADDYFILE.format(port=port, desk=desk.port))
    with open(machine.home / "caddy.log", "w") as log:
        machine.start("caddy", "run", "--config", machine.home / "Caddyfile", stdout=log)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(listens)
    eventually(lambda: list(machine.home.glob(".local/share/caddy/certificates/*/*/*.crt")))
    return f"https://localhost:{port}"


@pytest.fixture
def pushes():
    with closing(PushService()) as pushes:
        yield pushes


@pytest.fixture
def phone(desk, public_url, pushes):
    """A phone that has joined by the wizard, and left the page."""
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        # Caddy's own authority signs the certificate.
        browser = launch(playwright, "--ignore-certificate-errors")
        laptop = browser.new_page(reduced_motion="reduce")
        join(laptop, desk.human.device_link())
        laptop.goto(f"{desk.url}/remote")
        laptop.get_by_label("public URL").fill(public_url)
        laptop.get_by_role("button", name="Set the address").click()
        expect(laptop.locator(".reach")).to_contain_text("certificate")
        laptop.get_by_role("button", name="Show the QR code").click()
        link = secret(laptop)
        laptop.goto("about:blank")

        phone = browser.new_page(**PHONE, reduced_motion="reduce")
        pushes.serve(phone)
        join(phone, link)
        assert "will arrive here" in pushes.next()["body"]
        phone.goto("about:blank")
        yield phone


def answer_and_steer(phone, url, machine, model):
    phone.goto(url)
    expect(phone.locator("#last-message")).to_contain_text("Should I also update the spec?")
    for number, words in enumerate(["Yes, update the spec.", "Leave the till alone."], 1):
        phone.get_by_label("An instruction").fill(words)
        phone.get_by_role("button", name="Sign and send").tap()
        hears(model, words)
        expect(phone.locator(".instruction .collected")).to_have_count(number)
        eventually(machine.files, SECONDS)


def test_claude_code_is_answered_steered_and_stopped(machine, model, public_url, phone, pushes):
    claude_code.connect(machine, permissions={"allow": ["Bash"]})
    model.script = [["Tidied.\n\nShould I also update the spec?"]]
    claude_code.terminal(machine)
    push = pushes.next()
    assert (push["title"], push["body"]) == ("shop · Tidy the shop", "claude-code has a question")

    model.script = [[call("Bash", command=f"sleep 0.5; touch {number}.txt")] for number in range(60)]
    answer_and_steer(phone, public_url + push["path"], machine, model)
    phone.get_by_role("button", name="Stop", exact=True).tap()
    expect(phone.locator("#session-heading .state")).to_contain_text("paused")
    done = len(machine.files())
    phone.wait_for_timeout(2000)
    assert len(machine.files()) == done and model.script

    model.script = []
    phone.get_by_role("button", name="Resume").tap()
    phone.get_by_role("button", name="Tell it to carry on").tap()
    expect(phone.locator("#last-message")).to_contain_text("Done.")


def test_codex_is_answered_and_steered_and_has_its_calls_refused(machine, model, public_url, phone, pushes):
    codex_cli.connect(machine, model)
    model.script = [["Tidied.\n\nShould I also update the spec?"]]
    codex_cli.terminal(machine, "--sandbox", "danger-full-access")
    push = pushes.next()
    assert (push["title"], push["body"]) == ("shop · Tidy the shop", "codex has a question")

    model.script = [[call("exec_command", cmd=f"sleep 0.5; touch {number}.txt")] for number in range(40)]
    answer_and_steer(phone, public_url + push["path"], machine, model)
    expect(phone.locator("#steering")).to_contain_text("cannot be made to end its turn")
    phone.get_by_role("button", name="Refuse its calls").tap()
    hears(model, "paused this session")
    done = len(machine.files())
    # The scripted model goes on calling, as a real one might.
    machine.session("idle", last_message="Done.", paused=True)
    assert len(machine.files()) == done < 40
