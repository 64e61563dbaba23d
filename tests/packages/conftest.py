import sys
from pathlib import Path

import pytest

sys.path += [str(Path(__file__).parents[1] / helpers) for helpers in ["e2e", "harnesses"]]

import desk  # noqa: E402
from installing import install_npm, install_wheel  # noqa: E402


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def npm(tmp_path_factory):
    return install_npm(tmp_path_factory.mktemp("npm"))


@pytest.fixture(params=["wheel", "npm"])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def server(tmp_path):
    server = desk.Desk(tmp_path)
    server.claim()
    yield server
    server.close()
