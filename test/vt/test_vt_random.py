"""Seeded random streams give the same states in kolu's emulator as in xterm.js."""
import itertools
import json

import pytest

from vt_emulators import BUILD, EDITED, assert_same, assert_viewable, kolu, serve_xterm_js
from vt_random import ANYTHING, VOCABULARIES, pieces

xterm = pytest.fixture(scope="module")(serve_xterm_js)


def trials(vocabulary, count, every):
    """Generate trials: each is a size, a stream, and the offsets at which to compare."""
    for seed in range(count):
        parts = pieces(seed, vocabulary, 150)
        offsets = list(itertools.accumulate(map(len, parts)))[::every]
        yield (4 + seed * 7 % 17, 2 + seed % 7), b"".join(parts), offsets


@pytest.mark.parametrize("name", VOCABULARIES)
def test_same_state(xterm, name):
    for size, stream, offsets in trials(VOCABULARIES[name], 40, 3):
        assert_same(xterm, size, stream, offsets, EDITED)


def test_a_repaint_brings_xterm_js_to_the_same_state(xterm):
    for size, stream, offsets in trials(ANYTHING, 40, 15):
        assert_viewable(xterm, size, kolu(size, stream, offsets))


def test_both_read_the_width_table_alike(xterm):
    table = json.loads((BUILD / "gen/unicode_table.json").read_text())
    codes = {code for start, _ in table["ranges"] for code in (start - 1, start)}
    characters = [chr(code) for code in sorted(codes)
                  if code >= 0xa0 and not 0xd800 <= code < 0xe000 and code != 0xfeff]
    assert len(characters) > 1000
    for at in range(0, len(characters), 500):
        lines = [f"a{character}|❤{character}|" for character in characters[at:at + 500]]
        assert_same(xterm, (20, 500), "\r\n".join(lines).encode())
