"""Passkeys, other devices and humans, the alarm and redaction, with Chromium's virtual authenticator."""

import json
import shutil
import subprocess
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from browsing import (
    Authenticator,
    axe_findings,
    card,
    join,
    overflows_sideways,
    pick,
    press_sign,
    secret,
    titles,
    words,
)
from desk import BINARY, Agent, b64
from playwright.sync_api import expect

PUBLIC = "https://desk.example.com"


def add_agent(desk, page):
    page.goto(f"{desk.url}/agents")
    page.get_by_label("The new agent's name").fill("builder")
    page.get_by_role("button", name="Make a token").click()
    agent = Agent(desk, secret(page))
    page.goto(desk.url)
    return agent


def claim_with_passkey(desk, page):
    """Returns the authenticator and the recovery link."""
    authenticator = Authenticator(page)
    page.goto(desk.claim_link)
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="Make my key").click()
    link = secret(page)
    expect(page.locator("#headline")).to_be_visible()
    return authenticator, link


def test_claim_sign_in_and_rule_on_high_stakes_with_a_passkey(unclaimed, new_page, tmp_path):
    desk, first, second = unclaimed, new_page(), new_page()
    synced, _ = claim_with_passkey(desk, first)
    agent = add_agent(desk, first)

    authenticator = Authenticator(second, synced.credentials())
    second.goto(desk.url)
    second.get_by_role("button", name="Sign in with a passkey").click()
    ordinary, high = agent.ask("Rename it?"), agent.ask("Publish it?", stakes="high")
    pick(second, ordinary, "keep")
    before = authenticator.uses()
    press_sign(second, ordinary)
    assert agent.ruling(ordinary)["by"] == "Ada" and authenticator.uses() == before

    pick(second, high, "drop")
    authenticator.send("setUserVerified", isUserVerified=False)
    card(second, high).get_by_role("button", name="Sign: drop, with my passkey").click()
    expect(card(second, high)).to_contain_text("nothing was signed")
    authenticator.send("setUserVerified", isUserVerified=True)
    press_sign(second, high)
    assert agent.ruling(high)["choices"] == ["drop"]

    second.goto(f"{desk.url}/fork/{high['id']}")
    with second.expect_download() as download:
        second.get_by_role("button", name="Download the receipt").click()
    download.value.save_as(tmp_path / "receipt.json")
    passkey = desk.request("/v1/passkey.find", {"credential": b64(b64decode(synced.credentials()[0]["credentialId"]))})[
        "key"
    ]
    verify = [BINARY, "verify", "--receipt", tmp_path / "receipt.json", "--signer", passkey, "--choice", "drop"]
    subprocess.run([*verify, "--root", desk.request("/v1")["root"]], check=True, env=desk.env, capture_output=True)


def test_the_recovery_link_replaces_lost_keys(unclaimed, new_page):
    desk, lost, replacement = unclaimed, new_page(), new_page()
    _, link = claim_with_passkey(desk, lost)
    replacement.on("dialog", lambda dialog: dialog.accept())
    replacement.goto(link)
    replacement.get_by_label("Revoke my other devices").check()
    replacement.get_by_role("button", name="Make my key").click()
    expect(replacement.locator("#headline")).to_be_visible()
    expect(lost.get_by_role("heading", name="holds no key")).to_be_visible()
    assert add_agent(desk, replacement)("whoami")["identity"]["name"] == "builder"


def test_an_invited_reader_sees_one_campaign_read_only(desk, agent, page, new_page):
    agent.ask("Which font?", campaign="web")
    agent.ask("Which bank?", campaign="money")
    page.goto(f"{desk.url}/keys")
    page.get_by_label("Their name").fill("Bo")
    page.get_by_label("Can rule").uncheck()
    page.get_by_label("Campaigns").fill("web, docs")
    page.get_by_role("button", name="Make a link").click()
    guest = new_page()
    join(guest, secret(page))
    expect(titles(guest)).to_have_text(["Which font?"])
    expect(guest.locator("#standing")).to_contain_text("Read-only")
    expect(guest.locator("article.fork :is(input, textarea, button)")).to_have_count(0)

    page.locator("form.member").get_by_label("Can rule").check()
    page.get_by_role("button", name="Sign the change").click()
    expect(guest.locator("[data-act=sign]")).to_be_visible()


@pytest.fixture
def ntfy():
    """A stand-in for the service, with the notices that it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.notices.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.notices = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def tunnel(page, desk):
    """Carries the public address to the desk on loopback, as a tunnel would, less the long poll."""

    def forward(route):
        headers = {**route.request.headers, "host": PUBLIC.removeprefix("https://")}
        route.fulfill(response=route.fetch(url=route.request.url.replace(PUBLIC, desk.url), headers=headers))

    page.route(f"{PUBLIC}/**", forward)
    page.route(f"{PUBLIC}/ui/pulse", lambda route: None)


def test_the_guided_way_from_localhost_to_a_ruling_on_a_phone(unclaimed, new_page, ntfy):
    desk, laptop, phone = unclaimed, new_page(), new_page(viewport={"width": 360, "height": 740})
    claim_with_passkey(desk, laptop)
    # The desk would really fetch the address.
    problems = ["Nothing listens there."]
    laptop.route("**/ui/reach", lambda route: route.fulfill(json={"problem": problems.pop() if problems else None}))
    laptop.goto(f"{desk.url}/remote")
    ways = {"tailscale": "serve --bg ", "cloudflare": "--url http://localhost:", "caddy": "reverse_proxy localhost:"}
    for way, command in ways.items():
        expect(laptop.locator(f"#{way}")).to_contain_text(f"{command}{desk.port}")
    laptop.get_by_label("The desk's public URL").fill(PUBLIC)
    laptop.get_by_role("button", name="Set the address").click()
    expect(laptop.locator(".reach")).to_contain_text("Nothing listens")
    expect(laptop.locator("#step-1 h2 .collected")).to_be_hidden()
    laptop.get_by_role("button", name="Check again").click()
    expect(laptop.locator("#step-1 h2 .collected")).to_be_visible()
    laptop.get_by_role("button", name="Show the QR code").click()
    expect(laptop.get_by_role("img", name="QR code")).to_be_visible()
    link = laptop.locator("#secret-text").inner_text()
    assert link.startswith(f"{PUBLIC}/join#device.")

    tunnel(phone, desk)
    Authenticator(phone)
    phone.goto(link)
    expect(phone.get_by_label("Also add a passkey")).to_be_checked()
    expect(laptop.get_by_role("img", name="QR code")).to_be_visible()
    phone.get_by_role("button", name="Make my key").click()
    expect(phone.locator("#headline")).to_be_visible()
    expect(laptop.locator("#secret")).to_be_hidden()

    laptop.goto(f"{desk.url}/notices")
    laptop.get_by_label("webhook's URL").fill(f"http://127.0.0.1:{ntfy.server_port}/topic")
    laptop.get_by_role("button", name="Add", exact=True).click()
    expect(laptop.get_by_role("button", name="Send a test")).to_be_visible()
    laptop.goto(f"{desk.url}/remote")
    with laptop.expect_response("**/notice.test"):
        laptop.get_by_role("button", name="Send a test to ntfy").click()
    phone.goto(ntfy.notices[0]["click"])
    phone.locator("input[value=yes]").check()
    phone.locator("[data-act=sign]").click()
    expect(phone.locator(".aside.success")).to_be_visible()
    expect(laptop.locator("h2 .collected")).to_have_count(4)
    phone.unroute_all(behavior="ignoreErrors")


def test_a_rollback_raises_the_alarm_and_stops_signing(desk, agent, page, tmp_path):
    first, second = agent.ask("First?"), agent.ask("Second?")
    desk.kill()
    shutil.copytree(desk.data, tmp_path / "earlier")
    desk.start()
    desk.human.rule(first, "keep")
    expect(titles(page)).to_have_text(["Second?"])
    desk.kill()
    shutil.rmtree(desk.data)
    shutil.copytree(tmp_path / "earlier", desk.data)
    desk.start()
    agent.ask("A new entry in the same place?")

    expect(page.locator("#alarm")).to_be_visible()
    pick(page, second, "keep")
    press_sign(page, second)
    expect(card(page, second)).to_contain_text("restored or rewritten")
    page.get_by_role("button", name="accept this history").click()
    expect(page.locator("#alarm")).to_be_hidden()
    press_sign(page, second)
    assert agent.ruling(second)["choices"] == ["keep"]


def test_a_secret_is_erased_from_the_audit_page(desk, agent, page):
    fork = desk.human.rule(agent.ask("Which?", context="The key is sk-12345."), "drop")
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ("remote", "audit"):
        page.goto(f"{desk.url}/{path}")
        expect(page.locator("#view h1")).to_be_visible()
        page.locator("main details").evaluate_all("all => all.forEach(details => details.open = true)")
        assert axe_findings(page) == [] and not overflows_sideways(page)
    page.get_by_label("The secret").fill("sk-12345")
    page.get_by_role("button", name="Find it").click()
    expect(page.locator("#erasures li")).to_contain_text(["erase its content", "(operator: option 2)"])
    page.get_by_role("button", name="Sign and erase").click()
    expect(page.locator("#toast")).to_contain_text("Erased, from the ledger and the store's files.")
    assert agent.get(fork)["title"] == "[erased]"


def test_the_dialog_names_what_it_erases_and_an_open_fork_can_be_erased(desk, agent, page):
    agent("page.create", name="Runbook", text="Use sk-12345.")
    agent("ticket.open", type="decision", title="Rotate it?", body="It is sk-12345.")
    leaked, other = agent.ask("Which key?", context="It is sk-12345."), agent.ask("Which font?")
    desk.human("draft.save", id=other["id"], basis=other["shown"], words="Not sk-12345")
    names = page.locator("#erasures bdi")
    page.goto(f"{desk.url}/audit")
    page.get_by_label("The secret").fill("sk-12345")
    page.get_by_role("button", name="Find it").click()
    of_the_fork = ["The question “Which key?”", "ada's draft on the question “Which font?”"]
    expect(names).to_have_text(["The page “Runbook”", "The ticket “Rotate it?”", *of_the_fork])
    expect(page.locator("#redaction")).not_to_contain_text("undefined")

    page.goto(desk.url)
    card(page, leaked).get_by_text("Snooze, decline").click()
    card(page, leaked).get_by_role("button", name="Erase this fork's text").click()
    expect(names).to_have_text(of_the_fork)
    page.get_by_role("button", name="Sign and erase").click()
    expect(page.locator("#toast")).to_contain_text("Erased")
    assert agent.get(leaked)["status"] == "withdrawn"
    expect(page.locator("#view")).not_to_contain_text("sk-12345")
    expect(words(page, other)).to_have_value("")


def test_a_device_is_removed_with_its_passkey_and_cannot_sign_back_in(unclaimed, new_page):
    desk, laptop, phone = unclaimed, new_page(viewport={"width": 360, "height": 740}), new_page()
    claim_with_passkey(desk, laptop)
    laptop.goto(f"{desk.url}/keys")
    laptop.get_by_role("button", name="Add a device").click()
    Authenticator(phone)
    phone.goto(secret(laptop))
    phone.get_by_label("What to call this device").fill("Old phone")
    phone.get_by_role("button", name="Make my key").click()
    expect(phone.locator("#headline")).to_be_visible()

    device = laptop.locator("article", has=laptop.get_by_role("heading", name="Old phone · device key"))
    device.get_by_text("Remove this device").click()
    expect(device.get_by_label("Old phone · passkey")).to_be_checked()
    expect(device.get_by_label("Chrome on Linux · passkey")).not_to_be_checked()
    assert axe_findings(laptop) == [] and not overflows_sideways(laptop)
    device.get_by_role("button", name="Sign and remove").click()
    phone.get_by_role("button", name="Sign in with a passkey").click()
    expect(phone.locator("#toast")).to_contain_text("was revoked")


def test_keys_are_named_a_link_is_cancelled_and_a_human_is_removed(desk, page, new_page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{desk.url}/keys")
    page.get_by_label("What to call the new key").fill("In the safe")
    page.get_by_role("button", name="Add a recovery key").click()
    secret(page)
    recovery = page.locator("article", has_text="In the safe · recovery key")
    recovery.get_by_text("Rename").click()
    recovery.get_by_label("new name").fill("At the bank")
    recovery.get_by_role("button", name="Sign the name").click()
    expect(page.get_by_role("heading", name="At the bank · recovery key")).to_be_visible()

    other = new_page()
    page.get_by_role("button", name="Add a device").click()
    other.goto(secret(page))
    page.get_by_role("button", name="Cancel it").click()
    expect(page.get_by_role("button", name="Cancel it")).to_have_count(0)
    other.get_by_role("button", name="Make my key").click()
    expect(other.locator("#join .problem")).to_contain_text("was used or cancelled")

    page.get_by_label("Their name").fill("Bo")
    page.get_by_role("button", name="Make a link").click()
    other.goto("about:blank")
    join(other, secret(page))
    page.get_by_role("button", name="Remove from the desk").click()
    expect(other.get_by_role("heading", name="holds no key")).to_be_visible()
    expect(page.get_by_role("heading", name="Bo · removed")).to_be_visible()
