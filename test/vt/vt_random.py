"""Seeded random output. Each vocabulary avoids the differences in test_vt_differences.py."""
import random
import re

# In a piece, % stands for a small number and & for one below 256.
TEXT = ["a", "word", "two words", " ", "x" * 21, "lqqk", "é", "e\u0301", "─", "कि"]
WIDE = ["日本語", "한", "\u1112\u1161\u11ab", "😀", "👍🏽", "👩\u200d💻"]
WIDENED = ["❤\ufe0f", "1\ufe0f\u20e3", "🇯🇵"]
PENS = ["\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[2;3m", "\x1b[4;5m", "\x1b[7m", "\x1b[8;9m",
        "\x1b[2%m", "\x1b[3%;1m", "\x1b[4%m", "\x1b[9%m", "\x1b[10%m", "\x1b[53m", "\x1b[55m",
        "\x1b[38;5;&m", "\x1b[48;2;&;&;&m", "\x1b[38:2::&:&:&m", "\x1b[4:3;58:5:&m",
        "\x1b[4:2;58:2::&:&:&m", "\x1b[4:0m"]
LINKS = ["\x1b]8;;http://x/%\x1b\\", "\x1b]8;id=%;file:///y\x07", "\x1b]8;;\x07"]
LINE_MOVES = ["\r", "\n", "\r\n", "\b", "\t", "\x1bD", "\x1bE", "\x1b[%;%H", "\x1b[%;99f"]
MOVES = LINE_MOVES + ["\x1bM", "\x1b[%A", "\x1b[%B", "\x1b[%C", "\x1b[%D", "\x1b[%E", "\x1b[%F",
                      "\x1b[%G", "\x1b[%`", "\x1b[%a", "\x1b[%d", "\x1b[%I", "\x1b[C\x1b[%Z",
                      "\x1b[C\x1bH", "\x1b[C\x1b[%g"]
EDITS = ["\x1b[%@", "\x1b[%P", "\x1b[%L", "\x1b[%M", "\x1b[49m\x1b[C\x1b[%T", "\x1b[%X", "\x1b[J",
         "\x1b[D\x1b[1J", "\x1b[C\x1b[2J", "\x1b[K", "\x1b[C\x1b[1K", "\x1b[C\x1b[2K", "x\x1b[%b"]
MARGINS = ["\x1b[%;%r", "\x1b[r"]
INSERTING = ["\x1b[4h", "\x1b[4l"]
WRAPPING = ["\x1b[?7h", "\x1b[?7l"]
ORIGIN = ["\x1b[?6h", "\x1b[?6l"]
CHARSETS = ["\x1b(0", "\x1b(B", "\x1b(A", "\x1b)0", "\x0e", "\x0f"]
SCREENS = ["\x1b[C\x1b7\x1b[H\x1b[1;3%mab\x1b8", "\x1b[C\x1b[s\x1b[2;%H\x1b[u",
           "\x1b[C\x1b7\x1b[?1049l", "\x1b[C\x1b7\x1b[?1049l\x1b[?1049h"]
MODES = ["\x1b[?25l", "\x1b[?25h", "\x1b[?1h", "\x1b[?1l", "\x1b=", "\x1b>", "\x1b[?1002;1006h",
         "\x1b[?1000h", "\x1b[?1003l", "\x1b[?1004h", "\x1b[?2004h", "\x1b[?2004l", "\x1b[?2026h",
         "\x1b[?2026l", "\x1b]2;title %\x07", "\x1b[22t", "\x1b[23t"]

VOCABULARIES = {
    "text": TEXT + WIDE + WIDENED + PENS + LINKS + ["\r\n"] * 4,
    "editing": TEXT * 3 + PENS + MOVES + EDITS + MARGINS + INSERTING + WRAPPING + CHARSETS,
    "wide editing": TEXT + WIDE * 4 + MOVES + EDITS + MARGINS + INSERTING,
    "origin": TEXT + LINE_MOVES + MARGINS * 2 + ORIGIN + ["\x1bM", "\x1b[%L", "\x1b[%M"],
    "screens": TEXT * 2 + PENS[:7] + LINE_MOVES + SCREENS * 2 + MODES,
}
ANYTHING = sorted({piece for pieces in VOCABULARIES.values() for piece in pieces})


def pieces(seed: int, vocabulary: list[str], count: int) -> list[bytes]:
    rng = random.Random(seed)

    def number(match: "re.Match[str]") -> str:
        return str(rng.randrange(10 if match[0] == "%" else 256))

    return [re.sub("[%&]", number, rng.choice(vocabulary)).encode() for _ in range(count)]
