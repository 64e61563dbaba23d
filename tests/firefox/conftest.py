import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from desk import Desk
from firefox import Firefox


@pytest.fixture
def desk(tmp_path: Path) -> Iterator[Desk]:
    with closing(Desk(tmp_path)) as desk:
        yield desk


@pytest.fixture(params=[(1280, 900), (390, 844)], ids=["desktop", "phone"])
def new_browser(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Callable[[], Firefox]]:
    with ExitStack() as browsers:
        yield lambda: browsers.enter_context(closing(Firefox(tmp_path, *request.param)))
