"""`forkdesk up` in a terminal, and the page that it opens. tests/packages goes on to a real harness's question."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest
from browsing import PHONE, Authenticator, axe_findings, overflows_sideways, secret
from desk import BINARY, DIRECT, eventually, free_port
from playwright.sync_api import expect
from terminal import Terminal

# No user manager runs here, so this starts the unit's command itself. Both are slow, so the page meets the gap.
SYSTEMCTL = """#!/bin/sh
[ "$2" = enable ] || exit 0
exec >/dev/null 2>&1
sleep 2
eval "$(sed -n 's/^ExecStart=//p' "$HOME/.config/systemd/user/forkdesk.service")" &
"""
NO_SYSTEMCTL = "#!/bin/sh\nsleep 2; echo No bus >&2; exit 1"


class Home:
    """A user's machine, with the settings folders of Claude Code, Codex and Qwen Code."""

    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.url = f"http://localhost:{self.port}"
        self.put(".claude/settings.json", "{}")
        self.put(".codex/config.toml", "")
        self.put(".qwen/settings.json", "{\n  // mine\n}")
        self.put("bin/browser", '#!/bin/sh\necho "$1" >> "$HOME/opened"\n').chmod(0o755)
        self.env = {"HOME": str(folder), "USER": "ada", "BROWSER": "browser", "PATH": f"{folder}/bin:/usr/bin:/bin"}
        self.env["HF_ENDPOINT"] = "nowhere"

    def put(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def start(self, *command, **streams):
        self.processes.append(subprocess.Popen(command, env=self.env, start_new_session=True, **streams))
        return self.processes[-1]

    def up(self, *more):
        return Terminal(self, BINARY, "up", "--listen", f"127.0.0.1:{self.port}", *more)

    def run(self, *args):
        return subprocess.run([BINARY, *args], env=self.env, capture_output=True, text=True)

    def opened(self, count):
        path = self.folder / "opened"
        return eventually(lambda: path.exists() and path.read_text().split()[count - 1 :])[0]

    def is_served(self):
        with suppress(OSError):
            return DIRECT.open(f"{self.url}/healthz", timeout=5).read()


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    for process in home.processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_one_form_claims_the_desk_and_connects_only_what_is_ticked(home, new_page):
    up, page = home.up(), new_page(**PHONE)
    passkey = Authenticator(page)
    assert up.link() == home.opened(1)
    page.goto(up.link())
    expect(page.get_by_label("Your name")).to_have_value("ada")
    expect(page.locator("#harnesses")).to_contain_text("line 2 has a comment")
    assert axe_findings(page) == [] and not overflows_sideways(page)
    assert (home.folder / ".claude/settings.json").read_text() == "{}"
    page.get_by_label("Codex").uncheck()
    page.get_by_label("Allow everyday work").check()
    page.get_by_role("button", name="Make my key and connect").click()
    assert "#recover." in secret(page) and passkey.uses() > 1
    expect(page.locator("#set-up")).to_contain_text("Claude Code is connected")
    expect(page.locator("#set-up")).to_contain_text("Start claude in a project")
    assert "PermissionRequest" in (home.folder / ".claude/settings.json").read_text()
    assert os.listdir(home.folder / ".codex") == ["config.toml"]
    assert "allowed" in home.run("explain", "git status").stdout.lower()

    # With nothing left to ask, it finds the desk, opens it and ends.
    again = home.up()
    assert again.process.wait(20) == 0 and home.opened(2) == home.url
    again.says("Claude Code is connected. Codex is not connected.")
    choosing = home.up("--choose")
    page.goto(choosing.link())
    expect(page.get_by_label("Codex")).not_to_be_checked()
    page.get_by_role("button", name="Not now").click()
    assert choosing.process.wait(20) == 0
    os.killpg(up.process.pid, signal.SIGINT)
    assert up.process.wait(20) == 0 and not home.is_served()


def test_it_claims_a_running_desk_and_comes_back_for_a_new_harness(home, new_page):
    home.start(BINARY, "serve", "--listen", f"127.0.0.1:{home.port}", stdout=subprocess.DEVNULL)
    eventually(home.is_served)
    up, page = home.up(), new_page()
    page.goto(up.link())
    expect(page.get_by_label("Keep the desk running")).to_have_count(0)
    page.get_by_label("Set up my phone").check()
    page.get_by_role("button", name="Make my key").click()
    secret(page)
    expect(page).to_have_url(f"{home.url}/remote")
    up.says("open /hooks and trust")
    assert up.process.wait(20) == 0

    home.put(".copilot/config.json", "{}")
    cancelled = home.up()
    page.goto(cancelled.link())
    expect(page.get_by_label("Copilot CLI")).to_be_checked()
    cancelled.process.send_signal(signal.SIGINT)
    expect(page.get_by_role("heading", name="This set-up has ended")).to_be_visible()

    again = home.up()
    page.goto(again.link())
    again.says(page.locator(".lead strong").inner_text())
    assert axe_findings(page) == []
    page.get_by_role("button", name="Set it up").click()
    assert again.process.wait(20) == 0
    assert json.loads(home.run("call", "whoami", "--profile", "copilot").stdout)["identity"]["name"] == "copilot"


@pytest.mark.parametrize("has_a_manager, is_claimed", [(True, False), (False, False), (True, True)])
def test_the_desk_is_handed_to_a_service_or_else_goes_on(home, new_page, has_a_manager, is_claimed):
    home.put("bin/systemctl", SYSTEMCTL if has_a_manager else NO_SYSTEMCTL).chmod(0o755)
    up, page = home.up(), new_page(service_workers="block")
    if is_claimed:
        claim(page, up)
        up.says("Start `claude`")
        interrupt(up)
        up = home.up("--choose")
    page.goto(up.link())
    page.get_by_label("Keep the desk running").check()
    page.get_by_role("button", name="Set it up" if is_claimed else "Make my key").click()
    if not is_claimed:
        secret(page)
    expect(page.locator("#set-up")).to_contain_text("starts whenever you log in" if has_a_manager else "No bus")
    if has_a_manager:
        assert up.process.wait(20) == 0
    assert home.is_served() and (up.process.poll() is None) != has_a_manager


def test_ctrl_c_during_the_handover_leaves_no_service_and_the_page_waits_for_the_next_desk(home, new_page):
    home.put("bin/systemctl", '#!/bin/sh\n[ "$2" != enable ] || touch "$HOME/enabled"').chmod(0o755)
    up, page = home.up(), new_page(**PHONE)
    page.clock.install()
    page.goto(up.link())
    page.get_by_label("Keep the desk running").check()
    page.get_by_role("button", name="Make my key").click()
    secret(page)
    expect(page.locator("#restart")).to_be_visible()
    assert axe_findings(page) == [] and not overflows_sideways(page)
    eventually((home.folder / "enabled").exists)
    interrupt(up)
    up.says("no service and no desk")
    assert not (home.folder / ".config/systemd/user/forkdesk.service").exists()
    page.clock.fast_forward(31_000)
    expect(page.locator("#restart")).to_contain_text("has not come back")
    home.up()
    expect(page.locator("#headline")).to_be_visible()


def claim(page, up):
    page.goto(up.link())
    page.get_by_role("button", name="Make my key").click()
    secret(page)


def interrupt(up):
    os.killpg(up.process.pid, signal.SIGINT)
    up.process.wait(20)


def test_a_failed_signature_keeps_the_ticks(home, new_page):
    up, page = home.up(), new_page()
    page.route("**/v1/agent.add", lambda route: route.fulfill(status=400, json={"error": {"message": "No."}}))
    page.goto(up.link())
    page.get_by_label("Codex").uncheck()
    page.get_by_label("Allow everyday work").check()
    page.get_by_role("button", name="Make my key").click()
    secret(page)
    expect(page.get_by_role("heading", name="Set up this machine")).to_be_visible()
    up.says(page.locator(".lead strong").inner_text())
    ticked = page.locator("#setup input:checked").evaluate_all("all => all.map(it => it.name)")
    assert ticked == ["harnesses", "pack"] and page.get_by_label("Claude Code").is_checked()


def test_the_tab_of_an_interrupted_up_lets_no_agent_in(home, new_page):
    first, page = home.up(), new_page()
    # The page is still asking whether the desk is claimed when it goes.
    page.route("**/v1", lambda route: route.abort(), times=1)
    page.goto(first.link())
    expect(page.get_by_label("Claude Code")).to_be_checked()
    interrupt(first)
    second = home.up()
    link = second.link()
    page.get_by_role("button", name="Make my key").click()
    secret(page)
    expect(page.get_by_role("heading", name="This set-up has ended")).to_be_visible()
    stranger = new_page()
    stranger.goto(link)
    expect(stranger.locator("#join > .problem")).to_contain_text("already claimed")
    page.goto(link)
    page.get_by_role("button", name="Set it up").click()
    second.says("Start `claude`")
    assert json.loads(home.run("call", "whoami").stdout)["identity"]["name"] == "claude-code"


def test_a_harness_that_fails_hands_the_practice_on_and_ctrl_c_takes_its_question_away(home, new_page):
    home.put("bin/claude", "#!/bin/sh\necho Not logged in; exit 1").chmod(0o755)
    asks = """'{"title": "Tea?", "source": {"directory": "'"$PWD"'"}}'"""
    script = f"#!/bin/sh\n'{BINARY}' call fork.raise {asks} --profile copilot\nexec sleep 60"
    home.put("bin/copilot", script).chmod(0o755)
    up, page = home.up(), new_page()
    claim(page, up)
    expect(page.locator("#set-up")).to_contain_text("Claude Code asked nothing. Its last words: Not logged in")
    expect(page.locator("article.fork")).to_contain_text("Tea?")
    interrupt(up)
    home.up().link()
    page.reload()
    expect(page.locator("#set-up")).to_contain_text("The practice was stopped")
    assert json.loads(home.run("call", "fork.list", '{"status": "open"}').stdout)["forks"] == []


def test_a_desk_that_has_moved_or_is_elsewhere_is_named(home, new_page):
    up = home.up()
    claim(new_page(), up)
    up.says("Start `claude`")
    interrupt(up)
    moved = Terminal(home, BINARY, "up", "--listen", f"127.0.0.1:{free_port()}")
    moved.says(f"This desk was at {home.url} before")
    interrupt(moved)
    elsewhere = ("--data", home.folder / "other")
    home.up(*elsewhere).says("whose data is not here")
    assert not (home.folder / "other").exists()
    assert "/join" in home.up(*elsewhere, "--new-desk").link()


def test_an_agents_terminal_gets_no_link(home):
    home.env["CODEX_THREAD_ID"] = "t1"
    up = home.up()
    up.says("in a terminal of their own")
    assert not up.shows("/join") and not (home.folder / "opened").exists()
