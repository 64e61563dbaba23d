"""The persona toolset, through the real MCP client of Hermes."""

import json
import subprocess
from pathlib import Path

from desk import ROOT

CALLS = {
    "update_state": {"mood": "curious", "energy": 0.5},
    "bond_react": {"event": "praise"},
    "propose": {"type": "dream", "summary": "A lake at night"},
    "proposal_status": {},
    "memory_candidate": {"summary": "Ada likes lakes"},
    "persona_context": {},
}


def test_hermes_lists_and_calls_the_six_tools(desk, tmp_path):
    home, token = tmp_path / "hermes", desk.agent("juniper").token
    home.mkdir()
    server = {"url": f"{desk.url}/mcp?toolsets=persona", "headers": {"Authorization": f"Bearer {token}"}}
    (home / "config.yaml").write_text(json.dumps({"mcp_servers": {"desk": server}}))
    command = [ROOT / "target/hermes/bin/python", Path(__file__).with_name("hermes_client.py"), json.dumps(CALLS)]
    environment = {"HOME": str(home), "HERMES_HOME": str(home)}
    ran = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0, ran.stderr
    told = json.loads(ran.stdout.splitlines()[-1])

    assert {f"mcp__desk__{name}" for name in CALLS} <= set(told["listed"])
    assert told["results"]["proposal_status"]["proposal"]["state"] == "executed"
    context = told["results"]["persona_context"]
    assert (context["persona"]["mood"], context["persona"]["bond"]["rapport"]) == ("curious", 23)
    assert [fork["title"] for fork in desk.human.open_forks()] == ["Ada likes lakes"]
