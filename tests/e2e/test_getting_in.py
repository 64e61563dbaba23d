"""Opening the page when the browser or the network misbehaves, and getting back in without a key."""

import time

import pytest
from browsing import Authenticator, axe_findings, join, overflows_sideways, secret
from desk import eventually
from playwright.sync_api import expect

# While `silent` in sessionStorage is above zero, a call to open the key's database never answers.
SILENT_STORAGE = """
const open = indexedDB.open.bind(indexedDB);
indexedDB.open = (...given) => {
  const left = Number(sessionStorage.silent ?? 0);
  sessionStorage.silent = left - 1;
  return left > 0 ? {} : open(...given);
};
"""

NOTE_ARRIVALS = """
window.arrived = [];
new PerformanceObserver((list) => arrived.push(...list.getEntries().map(({name}) => name.split("/").pop())))
  .observe({type: "resource"});
"""


def stalled(page):
    """The explanation, once the page has stopped trying by itself."""
    return page.locator("#stalled").filter(has_not_text="Trying again")


def test_a_desk_whose_id_begins_with_a_dash_stays_live(desk, agent, page):
    # One desk in 64 has such an id. Only signing needs the true one, and this browser is signed in already.
    def with_a_dash(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace(f'data-desk="{desk.id}"', 'data-desk="-id"'))

    page.evaluate("id => localStorage['-id sign-in'] = localStorage[`${id} sign-in`]", desk.id)
    page.route(f"{desk.url}/", with_a_dash)
    page.goto(desk.url)
    expect(page.locator("body")).to_have_attribute("data-desk", "-id")
    expect(page.locator("#headline")).to_be_visible()
    agent.ask("Which?")
    expect(page).to_have_title("(1) Desk · forkdesk")
    assert "pulse -id" in page.evaluate("navigator.locks.query().then(({held}) => held.map(({name}) => name))")


def test_the_page_stays_live_in_a_browser_that_refuses_it_a_lock(desk, agent, new_page):
    page = new_page()
    page.add_init_script("navigator.locks.request = () => Promise.reject(new DOMException('No', 'SecurityError'))")
    join(page, desk.human.device_link())
    agent.ask("Which?")
    expect(page).to_have_title("(1) Desk · forkdesk")


@pytest.mark.parametrize("path", ["v1/browser.sign_in", "ui/view"])
def test_the_desk_opens_even_if_its_first_request_stalls(desk, new_page, path):
    page, held = new_page(), []
    page.route(f"**/{path}", lambda route: route.continue_() if held else held.append(route))
    join(page, desk.human.device_link())
    assert held


def test_the_first_view_is_asked_for_before_the_scripts_have_come(desk, agent, page):
    agent.ask("Which?")
    page.goto("about:blank")
    scripts, views = [], []
    page.route("**/assets/js/main.js", lambda route: scripts.append(route))
    page.route("**/ui/view", lambda route: route.abort() if views else views.append(route) or route.continue_())
    page.goto(desk.url, wait_until="commit")
    eventually(lambda: page.title() and scripts and views)
    scripts[0].continue_()
    expect(page.locator("article.fork")).to_contain_text("Which?")


def test_an_early_request_that_fails_counts_as_the_first_try(desk, agent, page):
    agent.ask("Which?")
    page.goto("about:blank")
    page.add_init_script("const real = AbortSignal.timeout; AbortSignal.timeout = (ms) => (limits.push(ms), real(ms))")
    page.add_init_script("window.limits = []")
    views = []
    page.route("**/ui/view", lambda route: route.continue_() if views else views.append(route) or route.abort())
    page.goto(desk.url)
    expect(page.locator("article.fork")).to_contain_text("Which?")
    assert page.evaluate("limits").count(5000) == 1


def test_a_page_that_loses_the_desk_while_it_loads_waits_for_it(desk, page):
    page.goto("about:blank")
    page.route("**/assets/js/draw.js", lambda route: desk.kill() or route.abort(), times=1)
    page.goto(desk.url, wait_until="commit")
    page.wait_for_event("requestfailed", lambda request: request.method == "HEAD")
    desk.start()
    expect(page.locator("#headline")).to_be_visible()


def test_a_module_that_fails_to_load_is_fetched_again_and_then_reported(desk, new_page):
    page, failures = new_page(), [1]

    def fail_some(route):
        failures[0] -= 1
        route.abort() if failures[0] >= 0 else route.continue_()

    page.route("**/assets/js/keys.js", fail_some)
    join(page, desk.human.device_link())
    assert failures[0] < 0

    failures[0] = 100
    page.reload()
    expect(stalled(page)).to_contain_text("A part of this page failed to load")
    expect(page.get_by_text("Opening the desk")).to_have_count(0)
    assert failures[0] == 97, "it loads three times, and no more"
    failures[0] = 0
    page.get_by_role("button", name="Reload").click()
    expect(page.locator("#headline")).to_be_visible()


def test_a_module_that_never_arrives_is_fetched_again(desk, page):
    held = []
    page.clock.install()
    page.route("**/assets/js/live.js", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/assets/js/live.js"):
        page.reload(wait_until="commit")
    expect(page.get_by_text("Opening the desk")).to_be_visible()
    # Other files may still be arriving, and each one begins the wait again.
    eventually(lambda: page.clock.fast_forward(10_000) or page.locator("#stalled").is_visible())
    expect(page.locator("#headline")).to_be_visible()


def test_a_slow_page_is_not_reloaded_while_its_files_keep_arriving(desk, page):
    held, slow = {}, ["live.js", "draft.js", "photos.js"]
    page.clock.install()
    page.clock.pause_at(time.time() + 60)
    for name in slow:
        page.route(f"**/assets/js/{name}", lambda route: held.update({route.request.url.rsplit("/")[-1]: route}))
    page.add_init_script(NOTE_ARRIVALS)
    page.reload(wait_until="commit")
    eventually(lambda: "main.js" in page.evaluate("arrived"))
    for name in slow:
        page.clock.fast_forward(6000)
        assert not page.locator("#stalled").is_visible()
        # Routes are handled only during a call to the browser.
        eventually(lambda name=name: page.title() and name in held)
        held[name].continue_()
        eventually(lambda name=name: name in page.evaluate("arrived"))
    page.clock.resume()
    expect(page.locator("#headline")).to_be_visible()


def test_storage_that_never_answers_is_asked_again_and_then_reported(desk, page):
    page.add_init_script(SILENT_STORAGE)
    page.evaluate("sessionStorage.silent = 1; localStorage.clear()")
    page.reload()
    expect(page.locator("#headline")).to_be_visible()
    assert page.evaluate("Number(sessionStorage.silent)") < 0

    page.clock.install()
    page.evaluate("sessionStorage.silent = 1000; localStorage.clear()")
    # As on the last of its own reloads, which the test of a failed module counts.
    page.evaluate("history.replaceState({reloads: 2}, '')")
    page.reload()
    expect(page.get_by_text("Opening the desk")).to_be_visible()
    eventually(lambda: page.evaluate("sessionStorage.silent < 1000"))
    page.clock.run_for(6000)
    expect(stalled(page)).to_contain_text("storage, which holds your key, does not answer")
    expect(page.locator("#outage")).not_to_contain_text("cannot be reached")
    expect(page.get_by_role("heading", name="holds no key")).to_be_hidden()
    page.evaluate("sessionStorage.silent = 0")
    expect(page.locator("#headline")).to_be_visible()


def paste(page, desk, link):
    """As a link comes out of a mail: quoted, wrapped, and with a space that takes no room."""
    page.goto(desk.url)
    page.get_by_label("Paste a link").click()
    page.keyboard.insert_text(f"  <{link[:24]}\r\n> {link[24:40]} \u200b\n{link[40:]}>.\n")
    page.get_by_role("button", name="Open the link").click()


def test_a_claim_with_the_defaults_outlives_the_browsers_key(unclaimed, new_page):
    desk, page = unclaimed, new_page()
    Authenticator(page)
    page.add_init_script("navigator.storage.persist = async () => Boolean(sessionStorage.persist = 'asked')")
    paste(page, desk, desk.claim_link)
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="Make my key").click()
    recovery_link = secret(page)
    expect(page.locator("#headline")).to_be_visible()
    assert page.evaluate("sessionStorage.persist") == "asked"

    page.goto(f"{desk.url}/healthz")
    page.context.new_cdp_session(page).send(
        "Storage.clearDataForOrigin", {"origin": desk.url, "storageTypes": "indexeddb,local_storage"}
    )
    page.goto(desk.url)
    page.get_by_role("button", name="Sign in with a passkey").click()
    expect(page.locator("#headline")).to_be_visible()

    # Clearing away the dead key must not take the passkey that stood in for it.
    page.goto(f"{desk.url}/keys")
    names = ["Chrome on Linux · device key", "Chrome on Linux · passkey", "Recovery link · recovery key"]
    expect(page.locator("#keys h3")).to_have_count(4)
    assert {*page.locator("#keys h3").all_inner_texts()} == {*names, "Chrome on Linux (2) · device key"}
    dead = page.locator("article", has=page.get_by_role("heading", name=names[0]))
    dead.get_by_text("Remove this device").click()
    expect(dead.get_by_label("This browser uses it. It is the last passkey.")).not_to_be_checked()
    expect(dead.get_by_label("This browser's key.")).not_to_be_checked()
    dead.get_by_role("button", name="Sign and remove").click()
    expect(page.locator("#keys .high")).to_have_count(1)

    other = new_page()
    Authenticator(other)
    paste(other, desk, recovery_link)
    expect(other.get_by_role("heading", name="Recover your place")).to_be_visible()
    other.get_by_label("Also add a passkey").uncheck()
    other.get_by_role("button", name="Make my key").click()
    other.get_by_role("link", name="Keys").click()
    other.get_by_role("button", name="Add a passkey").click()
    expect(other.locator("#toast")).to_contain_text("open your recovery link in this browser")
    other.goto(recovery_link)
    other.on("dialog", lambda dialog: dialog.accept())
    other.get_by_label("Revoke my other devices").check()
    other.get_by_role("button", name="Make my key").click()
    other.get_by_role("link", name="Keys").click()
    other.get_by_role("button", name="Ask for every ruling").click()
    expect(other.locator("#presence")).to_contain_text("For every ruling")


def test_a_device_with_no_authenticator_gets_its_recovery_link_even_if_a_reply_is_lost(unclaimed, new_page):
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto(unclaimed.claim_link)
    expect(page.get_by_label("Also make a recovery link")).to_be_checked()
    expect(page.get_by_label("Also add a passkey")).not_to_be_checked()
    assert axe_findings(page) == [] and not overflows_sideways(page)
    page.route("**/v1/human.join", lambda route: (route.fetch(), route.abort()))
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="Make my key").click()
    expect(page.locator("#join .problem")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Make my key").click()
    expect(page.locator("#secret-text")).to_contain_text("/join#recover.")

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    expect(page.locator("#toast")).to_contain_text("revoke your newest recovery key")
    assert asked == ["beforeunload"]


def test_a_device_link_whose_reply_is_lost_lets_the_device_in(desk, new_page):
    page = new_page()
    page.route("**/v1/human.join", lambda route: (route.fetch(), route.abort()))
    press = page.get_by_role("button", name="Make my key").click
    # The second time, the browser has a key already.
    for go_on in (page.reload, press):
        page.goto(desk.human.device_link())
        press()
        expect(page.locator("#join .problem")).to_contain_text("cannot be reached")
        go_on()
        expect(page.locator("#headline")).to_be_visible()


def test_a_signed_out_page_takes_a_device_link_or_an_invitation(desk, new_page):
    phone, guest = new_page(viewport={"width": 360, "height": 740}), new_page()
    paste(phone, desk, f"{desk.url}/keys")
    expect(phone.locator("#paste-link")).to_contain_text("That is not a link to a desk")
    assert axe_findings(phone) == [] and not overflows_sideways(phone)
    paste(phone, desk, desk.human.device_link().replace(desk.url, "https://desk.example.com"))
    phone.get_by_role("button", name="Make my key").click()
    phone.get_by_role("link", name="Keys").click()

    phone.get_by_label("Their name").fill("Bo Ek")
    phone.get_by_role("button", name="Make a link").click()
    paste(guest, desk, secret(phone))
    expect(guest.get_by_role("heading", name="Join this desk as Bo Ek")).to_be_visible()
    guest.get_by_role("button", name="Make my key").click()
    expect(guest.locator("#headline")).to_be_visible()


def test_an_empty_desk_warns_of_an_only_key_until_there_is_another(unclaimed, new_page):
    page = new_page()
    page.goto(unclaimed.claim_link)
    page.get_by_label("Your name").fill("Ada")
    page.get_by_label("Also make a recovery link").uncheck()
    page.get_by_role("button", name="Make my key").click()
    expect(page.locator("#only-key")).to_contain_text("a browser can delete it")
    assert axe_findings(page) == []
    page.locator("#only-key a").click()
    page.get_by_role("button", name="Add a recovery key").click()
    secret(page)
    page.goto(unclaimed.url)
    expect(page.locator("#headline")).to_be_visible()
    expect(page.locator("#only-key")).to_have_count(0)
