"""Sessions on the page, the installed page, and pushes."""

import json
from contextlib import closing

import pytest
from browsing import PHONE, axe_findings, join, overflows_sideways
from desk import eventually
from playwright.sync_api import expect
from pushing import PushService

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 26_0 like Mac OS X) AppleWebKit/605.1.15 Version/26.0 Mobile Safari/604.1"


def report(agent, session, state, **more):
    place = {"campaign": "shop", "branch": "trunk"}
    agent("session.report", session=session, doing={"state": state}, place=place, **{"harness": "claude-code", **more})


@pytest.fixture
def page(desk, new_page):
    page = new_page(service_workers="allow")
    join(page, desk.human.device_link())
    return page


@pytest.fixture
def pushes():
    with closing(PushService()) as pushes:
        yield pushes


def test_a_closing_question_is_seen_answered_and_taken_back_on_a_phone(desk, agent, new_page):
    phone = new_page(**PHONE)
    join(phone, desk.human.device_link())
    report(agent, "s1", "working", prompt="Tidy the shop " * 30)
    report(agent, "s2", "working", prompt="Count the stock", harness="codex")
    expect(phone.locator("#sessions a.session")).to_have_count(2)
    expect(phone.get_by_role("heading", name="Nothing waits")).to_be_visible()
    expect(phone.locator(".in-need")).to_have_count(0)

    report(agent, "s1", "idle", message="Tidied <img src=x>.\n\nShould I also update the spec?")
    expect(phone.get_by_role("heading", name="1 session needs you")).to_be_visible()
    expect(phone).to_have_title("(1) Desk · forkdesk")
    assert not axe_findings(phone) and not overflows_sideways(phone)
    phone.get_by_text("Should I also update the spec?").tap()
    expect(phone.locator("#last-message")).to_contain_text("Tidied <img src=x>.")

    words = phone.get_by_label("An instruction")
    words.fill("Yes, and\nthe changelog.")
    phone.reload()
    expect(words).to_have_value("Yes, and\nthe changelog.")
    words.press("Control+Enter")
    expect(phone.locator(".instruction")).to_contain_text("cannot be woken")
    expect(words).to_have_value("")
    assert desk.human.sessions()[0]["instructions"][0]["words"] == "Yes, and\nthe changelog."
    assert not axe_findings(phone) and not overflows_sideways(phone)
    phone.get_by_role("button", name="Take it back").tap()
    expect(phone.locator(".instruction")).to_contain_text("taken back")

    phone.get_by_role("link", name="Sessions").tap()
    phone.get_by_text("Count the stock").tap()
    phone.get_by_role("button", name="Refuse its calls").tap()
    expect(phone.locator("#session-heading")).to_contain_text("calls refused")
    phone.get_by_role("link", name="Desk").first.tap()
    expect(phone.get_by_role("heading", name="1 session needs you")).to_be_visible()


def test_no_line_moves_and_a_second_tap_does_not_undo_the_first(desk, agent, page):
    for session in "s1", "s2":
        report(agent, session, "working", prompt=f"Task of {session}")
    page.goto(f"{desk.url}/sessions")
    second = page.locator("a.session").last
    place = second.bounding_box()
    report(agent, "s1", "idle", message="Shall I go on? " * 20)
    expect(page.locator(".why")).to_be_visible()
    assert second.bounding_box() == place

    second.click()
    page.get_by_role("button", name="Stop").click()
    # The pause is read in the same step as the drawing, since a slow machine could outlast it.
    is_deaf = page.evaluate("""() => new Promise((resolve) => {
        document.addEventListener("placed", () => {
            const form = document.querySelector("#steering form");
            if (form.textContent === "Stop") resolve(getComputedStyle(form).pointerEvents === "none");
        });
        const resume = () => [...document.querySelectorAll("button")].find((each) => each.textContent === "Resume");
        const timer = setInterval(() => resume() && (clearInterval(timer), resume().click()), 900);
    })""")
    assert is_deaf


def test_words_typed_while_an_instruction_is_on_its_way_begin_the_next(desk, agent, page):
    report(agent, "s1", "working", prompt="Tidy the shop")
    page.goto(desk.human.sessions()[0]["url"])
    held = []
    page.route("**/v1/session.tell", lambda route: held.append(route))
    words = page.get_by_label("An instruction")
    words.fill("First thing.")
    words.press("Control+Enter")
    words.press_sequentially(" Second thing.")
    eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    expect(words).to_have_value("Second thing.")
    report(agent, "s1", "ended")
    expect(page.get_by_role("button", name="Sign and send")).to_be_disabled()
    expect(words).to_have_value("Second thing.")


def test_a_phone_that_joins_gets_pushes_as_soon_as_it_leaves(desk, agent, new_page, pushes):
    phone = new_page(**PHONE, service_workers="allow")
    pushes.serve(phone)
    join(phone, desk.human.device_link())
    assert pushes.next()["title"] == "forkdesk"
    assert pushes.signer == desk.human("notice.list")["push_key"]

    with phone.expect_response("**/ui/touch"):
        phone.get_by_role("link", name="Notices").tap()
    expect(phone.locator("#push-on")).to_be_visible()
    report(agent, "s1", "working", prompt="Tidy the shop")
    fork = agent.ask("Deploy hunter2", action={"tool": "Bash", "input": {"command": "x"}}, source={"session": "s1"})
    phone.wait_for_timeout(4000)
    assert pushes.received.empty()
    phone.goto("about:blank")
    body = "builder asks: May it use Bash?"
    assert pushes.next() == {"title": "shop · Tidy the shop", "body": body, "path": f"/fork/{fork['id']}", "waiting": 1}

    phone.goto(f"{desk.url}/notices")
    phone.get_by_role("button", name="Stop").tap()
    expect(phone.get_by_role("button", name="Notify this device")).to_be_visible()
    assert desk.human("notice.list")["destinations"] == []


def test_a_failure_to_subscribe_is_said_and_an_iphone_is_sent_to_its_home_screen(desk, new_page, pushes):
    phone = new_page(**PHONE, service_workers="allow")
    pushes.serve(phone)
    phone.context.add_init_script("addEventListener('load', () => delete PushManager.prototype.subscribe)")
    phone.goto(desk.human.device_link())
    phone.get_by_role("button", name="Make my key").tap()
    expect(phone.locator("#push .problem")).to_contain_text("has its key, but gets no notices yet")

    iphone = new_page(**PHONE, user_agent=IPHONE)
    iphone.goto(desk.human.device_link())
    expect(iphone.get_by_text("Add to Home Screen")).to_be_visible()
    expect(iphone.get_by_role("button", name="Make my key")).to_be_hidden()
    iphone.get_by_role("button", name="Use this browser instead").tap()
    iphone.get_by_role("button", name="Make my key").tap()
    expect(iphone.locator("#headline")).to_be_visible()


def test_the_page_installs_with_a_badge_and_a_worker_that_keeps_nothing(desk, agent, page):
    page.add_init_script("navigator.setAppBadge = async (count) => { window.badge = count; }")
    page.reload()
    browser = page.context.new_cdp_session(page)
    manifest = browser.send("Page.getAppManifest")
    assert manifest["errors"] == [] and json.loads(manifest["data"])["display"] == "standalone"
    for icon in json.loads(manifest["data"])["icons"]:
        load = "async (src) => { const image = new Image(); image.src = src; await image.decode(); return image.width }"
        assert icon["sizes"].startswith(f"{page.evaluate(load, icon['src'])}x")

    agent.ask("Which?")
    report(agent, "s1", "idle", message="Shall I push?")
    eventually(lambda: page.evaluate("window.badge") == 2)
    eventually(lambda: page.evaluate("navigator.serviceWorker.controller !== null"))
    assert not page.reload().from_service_worker and page.evaluate("caches.keys()") == []

    worker = page.context.service_workers[0]
    shown = worker.evaluate("""() => new Promise((resolve) => {
        registration.showNotification = async (title, { body, data }) => resolve([title, body, data.path]);
        dispatchEvent(new PushEvent("push", { data: '{"title": "shop", "body": "It asks", "path": "/sessions"}' }));
    })""")
    assert shown == ["shop", "It asks", "/sessions"]


def test_a_tab_on_android_shows_its_notice_through_the_worker(desk, agent, page):
    page.add_init_script("""
        window.Notification = class {
            static permission = "granted";
            static requestPermission = async () => "granted";
            constructor() { throw new TypeError("Illegal constructor"); }
        };
        ServiceWorkerRegistration.prototype.showNotification = (title, { body }) => (window.shown = [title, body]);
        document.hasFocus = () => false;
    """)
    page.goto(f"{desk.url}/notices")
    page.get_by_label("Notify me").check()
    report(agent, "s1", "idle", prompt="Tidy the shop", message="Tidied.")
    assert eventually(lambda: page.evaluate("window.shown")) == ["shop · Tidy the shop", "builder finished"]


def test_a_paused_agent_is_resumed_from_its_own_row(desk, page, agent):
    page.goto(f"{desk.url}/agents")
    row = page.locator("#active article", has_text="builder")
    row.get_by_role("button", name="Pause", exact=True).click()
    expect(row.get_by_role("button", name="Resume")).to_be_visible()
    page.reload()
    row.get_by_role("button", name="Resume").click()
    expect(row.get_by_role("button", name="Pause", exact=True)).to_be_visible()
    assert desk.human("pause.list")["pauses"] == []
