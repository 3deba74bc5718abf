"""Real programs draw the same screens in kolu's emulator as in xterm.js."""
import json
import re
import subprocess
import time

import pytest

from vt_emulators import (CHECKOUT, EVERYTHING, SCREEN, assert_same, assert_viewable,
                          serve_xterm_js)
from vt_session import DEADLINE_S, environment, session

SIZE = (80, 24)
RECORDINGS = CHECKOUT.parent / "shared/agents/recordings"


xterm = pytest.fixture(scope="module")(serve_xterm_js)


@pytest.fixture
def home(tmp_path):
    lines = [f"int line_{n} = {n}; /* 日本語 é\t{'long ' * (n % 23)}*/" for n in range(1, 301)]
    (tmp_path / "sample.c").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return tmp_path


def check(xterm, program, parts=EVERYTHING):
    assert_viewable(xterm, SIZE, assert_same(xterm, SIZE, program.output, program.offsets, parts))


def test_vim(xterm, home):
    command = ["vim", "-u", "NONE", "-N", "-n", "-i", "NONE", "-c", "syntax on",
               "-c", "set number cursorline hlsearch mouse=a title", "sample.c"]
    with session(command, SIZE, home) as vim:
        vim.type("", "line_1 ")
        vim.type("\x05" * 9, "line_17 ")
        vim.type("/line_150\r", "line_151 ")
        vim.type("Oinserted 端末\x1b", "inserted 端末")
        vim.type(":set termguicolors | colorscheme desert | vsplit\r", "sample.c [+]")
        vim.type("Gzt", "line_300 ")
        vim.type("\x19" * 3, "line_297 ")
        vim.type(":split | 20,25d | 19\r", "line_26 ")
        vim.type_until(":qa!\r", lambda written: b"\x1b[?1049l" in written)
    check(xterm, vim)


@pytest.mark.parametrize("options", ["-R", "-RX", "-RS"])
def test_less(xterm, home, options):
    with session(["less", options, "sample.c"], SIZE, home) as less:
        less.type("", "sample.c")
        less.type("40g", "line_45 ")
        less.type("kkkkk", "line_38 ")
        less.type("/line_200\r", "line_205 ")
        less.type("G", "(END)")
        less.type_until("q", lambda written: b"\x1b>" in written)
    check(xterm, less)


def test_htop(xterm, home):
    with session(["htop", "--readonly"], SIZE, home) as htop:
        htop.type("", "Quit")
        htop.type("t", "List")
        htop.type("h", "CPU usage bar")
        htop.type(" ", "Setup")
        htop.type("S", "Display options")
    check(xterm, htop)


def test_tmux(xterm, home):
    tmux = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket"]
    attached = [*tmux, "-N"]  # a client never starts a server that nobody would end

    def run(*arguments, check=True):
        return subprocess.run([*attached, *arguments], cwd=home, env=environment(home),
                              check=check, timeout=DEADLINE_S, capture_output=True)

    with subprocess.Popen([*tmux, "-D"], cwd=home, env=environment(home),
                          stdin=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + DEADLINE_S
            while run("show-options", "-g", check=False).returncode:
                assert time.monotonic() < deadline and server.poll() is None

            first_pane = "head -n 40 sample.c; exec cat"
            with session([*attached, "new-session", first_pane], SIZE, home) as client:
                client.type("", "line_40 ")
                run("split-window", "-h", "tail -n 30 sample.c; exec cat")
                client.type("", "line_300 ")
                run("split-window", "-v", "printf '\\033[1;35mthird pane\\n'; exec cat")
                client.type("", "third pane")
                client.type("".join(f"typed {n}\r" for n in range(30)), "typed 29")
                run("copy-mode", "-u")
                client.type_until("", lambda _: re.search(r"\[\d+/\d+\]", client.screen))
                run("resize-pane", "-Z", "-t", "0")
                client.type("", "*Z")
        finally:
            server.terminate()
    check(xterm, client)


PROMPT = re.compile(rb"(Push <RETURN>|Enter choice number \(0 - \d+\): )")

# The keys that lead to each screen of vttest's menus.
VTTEST = {
    "cursor movements": "1", "screen features": "2", "charsets": "3 8", "shift in and out": "3 9",
    "locking shifts": "3 10", "single shifts": "3 11", "cursor report": "6 3", "attributes": "6 4",
    "insert and delete": "8", "DECTCEM": "11 1 2 2", "ECH": "11 1 2 3", "DECSCA": "11 1 2 4",
    "HPA": "11 5 1", "CBT": "11 5 2", "CHA": "11 5 3", "CHT": "11 5 4", "HPR": "11 5 5",
    "VPA": "11 5 6", "CNL": "11 5 7", "CPL": "11 5 8", "VPR": "11 5 9", "colours": "11 6 2",
    "SGR 0": "11 6 3", "erase in colour": "11 6 4", "ECH in colour": "11 6 5",
    "SGR 22 to 27": "11 6 9", "REP": "11 7 2", "SD": "11 7 3", "SL": "11 7 4", "SR": "11 7 5",
    "SU": "11 7 6",
}
# What is left to compare where a screen shows one of the differences in test_vt_differences.py.
VTTEST_PARTS = {
    "locking shifts": ("cursor", "modes"),  # bytes that are not UTF-8
    "single shifts": ("cursor", "modes"),
    "SU": SCREEN,
}


@pytest.mark.parametrize("name", VTTEST)
def test_vttest(xterm, home, name):
    with session(["vttest", "24x80.80"], SIZE, home) as vttest:
        vttest.type_until("", PROMPT.search)
        for choice in VTTEST[name].split():
            vttest.type_until(choice + "\r", PROMPT.search)
        while PROMPT.findall(vttest.output)[-1].startswith(b"Push"):
            vttest.type_until("\r", PROMPT.search)
    check(xterm, vttest, VTTEST_PARTS.get(name, EVERYTHING))


@pytest.mark.parametrize("agent", ["claude", "claude-no7501", "codex", "gemini", "opencode"])
def test_agent_recording(xterm, agent):
    cast = RECORDINGS / f"{agent}.cast"
    if not cast.exists():
        pytest.skip(f"the recordings are kept outside the repository, and {cast} is not there")
    head, *events = map(json.loads, cast.read_bytes().splitlines())
    size, stream, offsets = (head["width"], head["height"]), b"", []
    for _, kind, text in events:
        if kind == "o":
            stream += text.encode()
            offsets.append(len(stream))
    states = assert_same(xterm, size, stream, offsets[::len(offsets) // 60 + 1])
    assert_viewable(xterm, size, states[::4] + states[-1:])
