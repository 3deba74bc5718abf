"""kolu screenshot, by its pixels."""
import re
import subprocess
import unicodedata

import msgpack
import pytest

from harness import BUILD, SOURCE, UNDER_TSAN
from png import Picture, size
from showing import showing
from wire import Wire

FOREGROUND, BACKGROUND, RED = 0xc5c8c6, 0x1d1f21, 0xcc6666
HIDE_CURSOR = "\33[?25l"
WHOLE = {(x, y) for x in range(10) for y in range(20)}


def shoot(kolu, terminal, *args):
    kolu("screenshot", terminal, "-o", "shot.png", *args)
    return Picture((kolu.home / "shot.png").read_bytes())


def picture_of(kolu, text, screen="40x1"):
    return shoot(kolu, showing(kolu, HIDE_CURSOR + text, "--size", screen))


@pytest.mark.core
def test_it_writes_a_file_or_stdout_and_says_so(kolu):
    terminal = showing(kolu, "hello")
    result = kolu.run("screenshot", terminal[:8])
    data = (kolu.home / "kolu-screenshot.png").read_bytes()
    assert size(data) == (820, 500)
    assert (result.stdout, result.stderr) == (
        "", f"— {terminal[:8]} · 80x24 · {len(data)} bytes → kolu-screenshot.png\n")
    with open(kolu.home / "piped", "wb") as piped:
        kolu("screenshot", terminal, "-o", "-", stdout=piped)
    assert kolu.json("screenshot", terminal, "-oa b") == {
        "id": terminal, "cols": 80, "rows": 24, "bytes": len(data), "path": "a b"}
    assert (kolu.home / "piped").read_bytes() == (kolu.home / "a b").read_bytes() == data


def test_colours(kolu):
    shot = picture_of(kolu, "".join(f"\33[0;{sgr}m{text}" for sgr, text in [
        ("0", " "), ("0", "█"), ("41", " "), ("31", "█"), ("48;5;1", " "), ("48;5;110", " "), ("48;5;244", " "),
        ("48;2;1;2;3", " "), ("7", " "), ("7;31", " "), ("2;38;2;200;100;0;48;2;0;0;0", "█"), ("8;41", "█")]))
    assert [shot.colours(col) for col in range(12)] == [{colour} for colour in [
        BACKGROUND, FOREGROUND, RED, RED, RED, 0x87afd7, 0x808080, 0x010203, FOREGROUND, RED, 0x783c00, RED]]


def test_every_face_and_line_looks_different(kolu):
    lines = ["4", "4:2", "4:3", "4:4", "4:5", "9", "53"]
    shot = picture_of(kolu, "".join(f"\33[{sgr}m \33[0m" for sgr in lines + ["4;58:2::1:2:3"]) +
                      "".join(f" \33[{sgr}mH\33[0m" for sgr in ("0", "1", "3", "1;3")))
    single, double, curly, dotted, dashed, strike, over = inks = [shot.ink(col) for col in range(7)]
    assert len(set(inks)) == 7
    assert [len(ink) for ink in (single, double, dotted, dashed, strike, over)] == [10, 20, 5, 6, 10, 10]
    assert len({y for _, y in curly}) > 2
    assert max(over)[1] == 0 < max(strike)[1] < 14 < max(single)[1]
    assert shot.colours(7) == {BACKGROUND, 0x010203}
    plain, bold, *_ = faces = [shot.ink(col) for col in (9, 11, 13, 15)]
    assert len(set(faces)) == 4 and len(bold) > len(plain) > 0


def test_the_cursor_is_a_block_over_its_whole_character(kolu):
    terminal = showing(kolu, "a日b\33[3G", "--size", "6x1")
    shot = shoot(kolu, terminal)
    assert [shot.cell(col)[0, 0] for col in range(4)] == [BACKGROUND, FOREGROUND, FOREGROUND, BACKGROUND]
    assert len(shot.colours(1, cols=2)) > 2
    kolu.see(terminal, "25l", kolu.type(terminal, r"print(end='\33[?25l')"))
    assert shoot(kolu, terminal).cell(1)[0, 0] == BACKGROUND


def arms_by_name(character):
    sides = {"UP": "u", "DOWN": "d", "LEFT": "l", "RIGHT": "r", "VERTICAL": "ud", "HORIZONTAL": "lr"}
    arms, weight = {}, None
    for part in unicodedata.name(character).replace("SINGLE", "LIGHT").split(" AND "):
        weight = next(iter(re.findall("LIGHT|HEAVY|DOUBLE", part)), weight)
        arms.update({side: weight for word in part.split() for side in sides.get(word, "")})
    return arms


def test_every_box_character_joins_the_straight_lines(kolu):
    boxes = [c for c in map(chr, range(0x2500, 0x2580)) if not re.search("DASH|DIAGONAL", unicodedata.name(c))]
    shot = picture_of(kolu, "".join(boxes), f"{len(boxes)}x1")

    def edge(character, side):
        axis, at = {"l": (0, 0), "r": (0, 9), "u": (1, 0), "d": (1, 19)}[side]
        cell = shot.cell(boxes.index(character))
        return {point[1 - axis] for point, colour in cell.items() if point[axis] == at and colour == FOREGROUND}
    straight = {"LIGHT": "─│", "HEAVY": "━┃", "DOUBLE": "═║"}
    assert [len(edge(pair[0], "l")) for pair in straight.values()] == [1, 3, 2]
    for character in boxes:
        arms = arms_by_name(character)
        for side in "lrud":
            wanted = edge(straight[arms[side]][side in "ud"], "u" if side in "ud" else "l") if side in arms else set()
            assert edge(character, side) == wanted, (character, side)


def test_blocks_tile_their_cell(kolu):
    pairs = ["▀▄", "▌▐", "▘▟", "▝▙", "▖▜", "▗▛", "▚▞", "▇▔", "▉▕", "\U0001fb00\U0001fb3b", "\U0001fb14\U0001fb27"]
    shot = picture_of(kolu, "".join(pairs) + "░▒▓⠁⢀⣿")
    for n, pair in enumerate(pairs):
        first, second = shot.ink(2 * n), shot.ink(2 * n + 1)
        assert first and second and first | second == WHOLE and not first & second, pair
    (light,), (medium,), (dark,) = (shot.colours(col) for col in (22, 23, 24))
    assert BACKGROUND < light < medium < dark < FOREGROUND
    assert max(shot.ink(25)) < (5, 5) and min(shot.ink(26)) > (5, 14) and len(shot.ink(27)) == 8 * len(shot.ink(25))


def test_powerline_arrows_meet_their_segment(kolu):
    shot = picture_of(kolu, "\ue0b0\ue0b2")
    assert all((0, y) in shot.ink(0) and (9, y) in shot.ink(1) for y in range(20))
    assert (9, 0) not in shot.ink(0) and (9, 10) in shot.ink(0) and (0, 0) not in shot.ink(1)


def test_wide_and_tall_clusters_stay_in_their_cells(kolu):
    wide = ["日", "本", "한", "😀", "❤️", "🇯🇵", "👨‍👩‍👧"]
    shot = picture_of(kolu, "\n " + " ".join(wide) + " e" + "\u0301\u0323" * 6 + " ⟹ M", "30x3")
    inks = [shot.ink(1 + 3 * n, 1, cols=2) for n in range(len(wide))]
    assert len(set(inks)) == len(wide) and all(min(ink)[0] < 7 and max(ink)[0] > 12 for ink in inks)
    assert not any(shot.ink(col, 1) for col in [*range(0, 22, 3), 23, 25]) and shot.ink(26, 1)
    assert not shot.ink(0, 0, cols=30) and not shot.ink(0, 2, cols=30)
    assert any(colour >> 16 > 240 and colour & 255 < 80 for colour in shot.colours(10, 1, cols=2)), "a yellow face"


def test_lines_reach_into_history_and_a_saved_screen(kolu):
    terminal = showing(kolu, "".join(f"\33[48;2;0;0;{n}m \33[0m\n" for n in range(1, 9)) + "\33[A", "--size", "4x3")
    assert [shoot(kolu, terminal, "--lines", 5).colours(0, row) for row in (0, 3, 4)] == [{4}, {7}, {FOREGROUND}]
    kolu("sleep", terminal)
    shot = shoot(kolu, terminal, "--lines", 200)
    assert shot.height == 8 * 20 + 20 and [shot.colours(0, row) for row in range(8)] == [{n} for n in range(1, 9)]


def test_the_theme_is_the_flags_or_else_the_terminals(kolu):
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        known, unknown = (padi.call("lifecycle_create", placement={"kind": "toplevel"}, cols=4, rows=1,
                                    themeName=name)["id"] for name in ("Solarized Dark", "Homemade"))
    assert shoot(kolu, known).background == 0x002b36
    assert shoot(kolu, known, "--theme", "light").background == 0xffffff
    assert shoot(kolu, unknown).background == BACKGROUND


def test_the_largest_screen_gets_smaller_cells(kolu):
    kolu("screenshot", showing(kolu, "x", "--size", "1000x500"), "-o", "large.png")
    assert size((kolu.home / "large.png").read_bytes()) == (4008, 4008)


@pytest.mark.parametrize("args, words", [
    (["--lines", "0"], "1 to 200"), (["--lines", "201"], "1 to 200"), (["-o"], "needs a value"),
    (["-o", "a", "--out", "b"], "twice"), (["--theme", "plaid"], "dracula"), (["-o", "-", "--json"], "stdout")])
def test_bad_flags_are_refused_before_connecting(kolu, args, words):
    assert words in kolu.refusal("screenshot", "any", *args)
    assert not kolu.root.exists()


@pytest.mark.skipif(UNDER_TSAN, reason="the sanitizer turns vfork into fork, which hides why exec failed")
def test_a_failure_says_why_and_leaves_the_old_file(kolu):
    terminal = showing(kolu, "x")
    assert "cannot write no/such.png" in kolu.refusal("screenshot", terminal, "-o", "no/such.png")
    (kolu.home / "old").write_text("old")
    kolu.refusal("screenshot", "nobody", "-o", "old")
    (kolu.home / "fonts.conf").write_text("<fontconfig/>")
    assert "no font" in kolu.refusal("screenshot", terminal, "-o", "old",
                                     env={"FONTCONFIG_FILE": str(kolu.home / "fonts.conf")})
    kolu.bin = kolu.other_build()
    (kolu.bin / "kolu-screenshot").unlink()
    assert "libpango1.0-dev" in kolu.refusal("screenshot", terminal, "-o", "old")
    assert (kolu.home / "old").read_text() == "old"


@pytest.mark.parametrize("cells", [
    b"", b"\xdd\xff\xff\xff\xff", msgpack.packb({"cols": 2, "cells": []}),
    msgpack.packb({"cols": 2, "cells": [[["abc", 3]]]}), msgpack.packb({"cols": 2, "cells": [[[b"\xff", 1]]]})])
def test_the_filter_refuses_malformed_cells(kolu, cells):
    result = subprocess.run([kolu.bin / "kolu-screenshot"], input=cells, env=kolu.env, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (1, b"", 1)


def test_only_the_filter_needs_pango(tmp_path):
    assert [program.name for program in BUILD.glob("bin/*")
            if b"libpango" in subprocess.check_output(["readelf", "-d", program])] == ["kolu-screenshot"]
    (tmp_path / "pkg-config").write_text('#!/bin/sh\ncase "$*" in *pango*) exit 1 ;; esac\n'
                                         'PATH=/usr/bin:/bin exec pkg-config "$@"\n')
    (tmp_path / "pkg-config").chmod(0o755)
    plan = subprocess.check_output(["make", "-n", f"BUILD={tmp_path}/build", "all"], cwd=SOURCE, text=True,
                                   env={"PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert "bin/padi" in plan and "bin/kolu-screenshot" not in plan and "clients/screenshot/paint.o" not in plan
