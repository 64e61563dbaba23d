import json
import os
import pty
import signal
import subprocess

import pytest
from desk import ROOT, eventually
from installing import install_npm

APPROVE = {
    "wheel": """
from forkdesk import Action, Call, Desk, Gate
[verdict] = Desk().run(Gate().approve([Call("c1", "s1", Action("deploy", {"env": "prod"}))]))
print(verdict.action.input["env"])
""",
    "npm": """
import { Desk } from "forkdesk";
const call = { id: "c1", session: "s1", action: { tool: "deploy", input: { env: "prod" } } };
const [verdict] = await (await Desk.connect()).gate().approve([call]);
console.log(verdict.action.input.env);
""",
}


def card(server):
    return eventually(server.human.open_forks)[0]


@pytest.mark.parametrize("package", APPROVE)
def test_the_command_connects_and_the_client_gets_an_approval(request, package, server):
    installed = request.getfixturevalue(package)
    pairing = installed.start(installed.command, "connect", "--url", server.url, "--name", "paired", env=server.env)
    server.human.rule(card(server), "allow")
    assert pairing.wait(30) == 0
    agent = installed.start(*installed.interpreter, APPROVE[package], env=server.env)
    fork = server.human.rule(card(server), "allow", action={"tool": "deploy", "input": {"env": "dev"}})
    assert agent.communicate(timeout=30) == ("dev\n", "")
    assert fork["asker"] == "paired" and server.human("fork.get", id=fork["id"])["fork"]["grant"]["redeemed_at"]


def test_every_licence_ships(installed):
    licences = [*ROOT.glob("LICENSE*"), *(ROOT / "crates/server/assets").rglob("LICENSE*")]
    assert licences and installed.licence_folders
    for folder in installed.licence_folders:
        crates = (folder / "LICENSE-crates.txt").read_text()
        assert "aws-lc-sys " in crates and "Copyright (c) Tokio Contributors" in crates
        shipped = {file.read_text() for file in folder.glob("LICENSE*")}
        assert shipped == {crates, *(file.read_text() for file in licences)}


def run_allowed(installed, server, script, *words, **options):
    """`forkdesk run` becomes the script, which so sees what the command was given."""
    env = server.agent("builder").env
    running = installed.start(installed.command, "run", "--", "sh", "-c", script, "sh", *words, env=env, **options)
    server.human.rule(card(server), "allow")
    return running


def test_arguments_streams_and_the_exit_code_pass_through(installed, server):
    running = run_allowed(installed, server, 'read line; echo "$line|$1|$2"; echo oops >&2; exit 42', "a 'b'", "")
    printed, complaint = running.communicate("typed\n", timeout=30)
    assert (running.returncode, printed) == (42, "typed|a 'b'|\n") and complaint.endswith("oops\n")


def test_the_terminal_passes_through(installed, server):
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    assert run_allowed(installed, server, "test -t 0 -a -t 1 -a -t 2", **streams).wait(30) == 0
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(("trap", "code"), [("trap 'exit 7' TERM", 7), (":", -signal.SIGTERM)])
def test_a_signal_passes_through(installed, server, trap, code):
    running = run_allowed(installed, server, f"{trap}; echo ready; read line")
    assert running.stdout.readline() == "ready\n"
    running.terminate()
    assert running.wait(30) == code


def test_the_launcher_says_what_to_do_without_its_platform_package(tmp_path):
    alone = install_npm(tmp_path, "forkdesk-[0-9]*.tgz")
    running = alone.start(alone.command, "--version")
    assert running.wait(30) == 1 and "is not installed.\nInstall it together with forkdesk" in running.stderr.read()


def test_the_npm_package_is_typed_and_depends_only_on_its_binary(npm):
    assert "dependencies" not in json.loads((npm.folder / "node_modules/forkdesk/package.json").read_text())
    (npm.folder / "typed.mts").write_text("""
import { Desk } from "forkdesk";
const { fork } = await (await Desk.connect()).ask({ title: "Drop it?" });
// @ts-expect-error
fork.status === "maybe";
""")
    check = [ROOT / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "typed.mts"]
    subprocess.run(check, cwd=npm.folder, check=True)
