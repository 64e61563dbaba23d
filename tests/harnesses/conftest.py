import sys
from contextlib import closing
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from desk import Desk
from machine import Machine
from model import Model


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path)) as desk:
        desk.claim()
        yield desk


@pytest.fixture
def model():
    with closing(Model()) as model:
        yield model


@pytest.fixture
def machine(tmp_path, desk, model):
    with closing(Machine(tmp_path, desk, model)) as machine:
        yield machine
