"""Setting up and starting the real Codex."""

import json
import subprocess

from terminal import Terminal

CONFIG = """
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
"""


def trust_hooks(machine):
    """Records what /hooks records, from the keys and hashes that Codex itself lists."""
    server = machine.start("codex", "app-server", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
    for request in hello, {"id": 2, "method": "hooks/list", "params": {}}:
        print(json.dumps(request), file=server.stdin, flush=True)
    listed = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)["result"]["data"][0]
    machine.finish(server)
    assert not listed["warnings"] and not listed["errors"]
    with open(machine.home / ".codex/config.toml", "a") as config:
        for hook in listed["hooks"]:
            config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def connect(machine, model):
    (machine.home / ".codex").mkdir()
    (machine.home / ".codex/config.toml").write_text(CONFIG.format(url=model.url))
    (machine.home / ".codex/hooks.json").write_text("\ufeff{}\r\n")
    # Codex keeps this from its MCP servers unless told.
    machine.env["XDG_CONFIG_HOME"] = str(machine.home / "elsewhere")
    machine.connect("codex")
    trust_hooks(machine)


def terminal(machine, *more):
    with open(machine.home / ".codex/config.toml", "a") as config:
        config.write(f'\n[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    # The background server would outlive the test.
    return Terminal(machine, "codex", "--no-daemon", *more, "Tidy the shop")
