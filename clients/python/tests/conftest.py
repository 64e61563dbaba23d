import os

import pytest
from desk import BINARY, Desk

# Before any framework is imported: nothing here may leave loopback.
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OPENHANDS_SUPPRESS_BANNER": "1",
}
os.environ.update(QUIET)
pytest.register_assert_rewrite("contract")


@pytest.fixture
def config():
    return ""


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch, config):
    """A claimed desk, and an otherwise empty environment that points at it."""
    server = Desk(tmp_path, config)
    server.claim()
    server.builder = server.agent("builder")
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in {**QUIET, **server.builder.env, "TMPDIR": str(tmp_path), "FORKDESK_BINARY": BINARY}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    yield server
    server.close()


@pytest.fixture
def human(server):
    return server.human
