"""Where kolu and xterm.js differ on purpose. docs/terminal.md lists the same cases."""
import pytest

from vt_emulators import kolu, serve_xterm_js

xterm = pytest.fixture(scope="module")(serve_xterm_js)


def text(state):
    return "|".join(state["history"] + state["screen"]).rstrip("|")


def cursor(state):
    return state["cursor"]


def styles(state):
    return [cell[3:] for row in state["cells"] for cell in row][:1]


def modes(state):
    return state["modes"]["private"]


def margins(state):
    return state["modes"]["margins"][:2]


RED = 0x1000001

# On 6x4. Each has a stream, what to look at, kolu's outcome and xterm.js's. ^ stands for ESC.
DIFFERENCES = {
    "SU feeds history": ("a\r\nb^[S", text, "a|b", "b"),
    "SD erases in colour": ("^[41m^[T", styles, [[0, RED, 0, 0, ""]], []),
    "an erase cancels a due wrap": ("abcdef^[2Jx", text, "     x", "|x"),
    "CBT works at the edge": ("abcdef^[Z", cursor, [0, 0], [5, 0]),
    "DECSC keeps a due wrap": ("abcdef^7^[H^8x", text, "abcdef|x", "abcdex"),
    "a saved cursor does not scroll": ("\n\n\n^7\n^8", cursor, [0, 3], [0, 2]),
    "DECSC keeps origin mode": ("^[2;4r^[?6h^7^[?6l^8^[H", cursor, [0, 1], [0, 0]),
    "DECSC keeps the shift": ("^7\x0e^8^(0q", text, "─", "q"),
    "DECSC keeps the underline": ("^[4:3m^7^[m^8a", styles, [[0, 0, 0, 768, ""]],
                                  [[0, 0, 0, 256, ""]]),
    "DECRC leaves the link": ("^7^]8;;u\a^8a", styles, [[0, 0, 0, 0, ";u"]], [[0, 0, 0, 0, ""]]),
    "moves in origin mode": ("^[2;4r^[?6h^[C", cursor, [1, 1], [1, 2]),
    "both screens share margins": ("^[2;3r^[?1049h", margins, [1, 2], [0, 3]),
    "1049 always clears": ("^[?1049ha^[?1049h", text, "", "a"),
    "side margins": ("^[?69h^[2;4s^[1;2Habcd", text, " abc| d", " abcd"),
    "memory lock": ("\n^l", margins, [1, 3], [0, 3]),
    "single shifts": ("^*0^Nqq", text, "─q", "qq"),
    "national charsets": ("^(K[", text, "[", "Ä"),
    "bytes that are not UTF-8": ("a\udcffb", text, "a\ufffdb", "ab"),
    "C1 controls": ("a\x9b2Cb", text, "a2Cb", "a  b"),
    "an OSC needs its terminator": ("^]2;t^[m", lambda state: state["title"], "", "t"),
    "a cluster spans an SGR": ("e^[1m\u0301x", cursor, [2, 0], [3, 0]),
    "REP spans an SGR": ("a^[1m^[2b", text, "aaa", "a"),
    "SGR 6 blinks": ("^[6ma", styles, [[0, 0, 0, 8, ""]], [[0, 0, 0, 0, ""]]),
    "DECSTR leaves paste mode": ("^[?2004h^[!p", modes, [7, 25, 2004], [7, 25]),
    "RIS shows the cursor": ("^[?25l^c", modes, [7, 25], [7]),
    "history holds logical lines": ("abcdef \r\n\n\n\nx", text, "abcdef||||x", "abcdef|||||x"),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_difference(xterm, name):
    written, look, ours, theirs = DIFFERENCES[name]
    stream = written.replace("^", "\x1b").encode(errors="surrogateescape")
    assert ours != theirs
    assert look(kolu((6, 4), stream)[0]) == ours
    assert look(xterm((6, 4), stream)[0]) == theirs
