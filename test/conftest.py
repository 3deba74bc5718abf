"""The fixtures of every suite, which are built on the helpers in test/e2e."""
import socket
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent / "e2e"))
pytest.register_assert_rewrite("supervising", "storm")

from harness import Kolu  # noqa: E402
from models import Models  # noqa: E402
from window import Window  # noqa: E402
from wire_tap import Tap  # noqa: E402
from xterm_window import xterm_process, xterm_windows  # noqa: E402, F401


def pytest_configure(config):
    for marker in ("core: `make check` runs it. It must be quick, and need no tool that npm or micromamba fetches",
                   "also_plain: `make test` runs it on the plain build too, where it proves more than under ASan",
                   "e2e: given to every test in test/e2e"):
        config.addinivalue_line("markers", marker)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "e2e":
            item.add_marker("e2e")


@pytest.fixture
def kolu(tmp_path):
    instance = Kolu(tmp_path)
    yield instance
    instance.close()


@pytest.fixture
def window(kolu):
    """Opens windows that run `kolu ARGS`, and closes them at the end."""
    opened = []

    def open_window(*args, **options):
        opened.append(Window(kolu, *args, **options))
        return opened[-1]
    yield open_window
    for each in opened:
        each.close()


@pytest.fixture
def port():
    """A reserved port. It refuses connections until a server that is given its number listens on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def models(kolu):
    mock = Models(kolu)
    yield mock
    mock.close()


@pytest.fixture
def tap(kolu):
    opened = Tap(kolu)
    yield opened
    opened.server.shutdown(socket.SHUT_RDWR)
