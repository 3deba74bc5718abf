"""kolu grep and screen_grep."""
import random
import re

import pytest

from harness import until
from showing import showing
from wire import Refused, Wire


def found(kolu, *args, **options):
    return [tuple(line.split(":", 2)) for line in kolu("grep", *args, **options).splitlines()]


@pytest.mark.core
def test_it_searches_history_and_screen_of_every_terminal(kolu):
    first = showing(kolu, "an \33[31mErr\33[0mor early\n" + "filler\n" * 100 + "Error late", "--name", "one")
    second = showing(kolu, "fine\nERROR É\n")
    ours = [(first[:8], "1", "an Error early"), (first[:8], "102", "Error late")]
    theirs = [(second[:8], "2", "ERROR É")]
    assert found(kolu, "Error") == ours
    assert found(kolu, "-i", "error") == (ours + theirs if first < second else theirs + ours)
    assert found(kolu, "--ignore-case", "error é$", second[:8], second) == theirs
    assert kolu.json("grep", "late", "one") == {"truncated": False, "searched": 1, "matches": [
        {"id": first, "name": "one", "line": 102, "text": "Error late", "topLine": 101}]}


def test_no_match_is_status_1(kolu):
    assert kolu("grep", "x", status=1) == ""
    showing(kolu, "one\ntwo")
    assert kolu("grep", r"one\s+two", status=1) == ""
    assert kolu.json("grep", "three", status=1)["matches"] == []


def test_patterns_may_be_blank_or_start_with_a_dash(kolu):
    showing(kolu, "a b\n--flag\n")
    assert [text for _, _, text in found(kolu, " ")] == ["a b"]
    assert [text for _, _, text in found(kolu, "--", "--flag")] == ["--flag"]


@pytest.mark.parametrize("seed", range(4))
def test_lines_agree_with_snapshot_however_they_wrap(kolu, seed):
    rng = random.Random(seed)

    def filler():
        return "".join(rng.choices(["a", "  ", "日", "\33[44m", "\33[0m"], k=rng.choice([0, 3, 25, 90])))
    terminal = showing(kolu, "\n".join(f"{filler()}@ {n:03} here{filler()}" for n in range(150)), "--size", "30x9")
    for size in ("30x9", f"{rng.randrange(7, 29)}x20", f"{rng.randrange(31, 90)}x4"):
        kolu("resize", terminal, size)
        matches = found(kolu, r"@ \d+ here")
        assert [int(line) for _, line, _ in matches] == \
            [n for n, row in enumerate(kolu.lines(terminal), 1) for _ in range(row.count("@"))]
        assert [text for _, _, text in matches] == [line for line in kolu.lines(terminal, "--join") if line]


def test_it_finds_what_a_search_of_each_line_finds(kolu):
    """kolu runs some patterns over all lines at once, and the others line by line."""
    rng = random.Random(0)
    terminal = showing(kolu, "\n".join("".join(rng.choices("aab x1日", k=rng.choice([0, 1, 2, 4, 15, 30])))
                                       for _ in range(900)) + "\nend", "--size", "20x5")
    lines = kolu("snapshot", terminal, "--join").splitlines()
    for pattern in ["^$", "^", "$", "x*", "^a", "b$", r"\b1\b", r"\B日", "a.b", r"a\sb", r"a\Wa", "a[^x]a", r"^\S+$",
                    r"\Aa", r"a\Z", r"a(?!\s)$", r"(?<=\s)b", "(?:a|日)+1$", "(?s)b.a", r"1[\b-!]a", "b\na", "日{2}"]:
        wanted = [line for line in lines if re.search(pattern, line, re.ASCII)]
        assert [text for _, _, text in found(kolu, pattern, status=int(not wanted))] == wanted, pattern


def test_waits_too_match_negated_classes_beyond_ascii_and_past_malformed_bytes(kolu):
    terminal = kolu.program(["printf", r"\377\346a日b\n\200c\346\227"])
    for pattern in (r"a\Sb", r"a\Wb", r"a\Db", "c"):
        kolu.see(terminal, pattern)
    kolu("wait", terminal, "--since", 0, "--until", "match:c[^日]", status=3)


def test_lines_agree_with_snapshot_in_a_window_that_had_text(kolu, window):
    kolu.pids()
    opened = window("run", "sh", "-c", "echo; echo needle; read x", answers={b"\x1b[6n": b"\x1b[9;1R",
                                                                             b"\x1b[c": b"\x1b[?62c"})
    opened.see("needle")
    ((terminal, line, _),) = found(kolu, "needle")
    assert kolu.lines(terminal)[int(line) - 1] == "needle"


def test_a_long_line_is_searched_whole_and_shown_in_part(kolu):
    showing(kolu, "é" * 100_000 + "needle" + "ü" * 100_000 + "end")
    ((_, line, text),) = found(kolu, "éneedleü")
    assert int(line) == 99_999 // 80 + 1 and re.fullmatch("…é+needleü+…", text) and len(text.encode()) < 1010
    assert found(kolu, "end$")[0][2].endswith("üend")
    kolu("grep", "é$|^ü|^n", status=1)


def test_saved_screens_are_searched_and_a_damaged_one_is_named(kolu):
    exited, damaged = (kolu.program(["echo", "needle"]) for _ in range(2))
    asleep = showing(kolu, "needle")
    kolu("sleep", asleep)
    kolu.ending(exited), kolu.ending(damaged)
    until(lambda: len(list(kolu.machine.glob("screens/" + "?" * 36))) == 3)
    kolu("stop")
    (kolu.machine / "screens" / damaged).write_text("not a screen")
    result = kolu.run("grep", "needle")
    assert result.stdout.splitlines() == sorted(f"{terminal[:8]}:1:needle" for terminal in (exited, asleep))
    assert f"kolu: {damaged[:8]} was not searched" in result.stderr


def test_results_are_capped_and_can_be_paged(kolu):
    terminals = sorted(showing(kolu, "".join(f"hit {n}\n" for n in range(4000))) for _ in range(3))
    result = kolu.run("grep", "hit")
    assert len(result.stdout.splitlines()) == 10000 and "only the first 10000" in result.stderr
    assert not kolu.json("grep", "hit", "--max", 12000)["truncated"]

    with Wire(kolu.status()["padi"]["socket"]) as padi:
        assert len(padi.call("screen_grep", pattern="hit")["matches"]) == 200
        matches, more = [], True
        while more:
            page = padi.call("screen_grep", pattern="0$", skip=len(matches), max=500, maxBytes=20000)
            assert 0 < len(page["matches"]) < 200
            matches, more = matches + page["matches"], page["truncated"]
        assert [(m["id"], m["text"]) for m in matches] == [
            (terminal, f"hit {n}") for terminal in terminals for n in range(0, 4000, 10)]
        around = padi.call("screen_history", id=terminals[0], before=matches[5]["topLine"] + 2, max=3)
        assert around["chunk"] == "hit 49\nhit 50\nhit 51"


def test_a_runaway_pattern_is_a_typed_error(kolu):
    showing(kolu, "a" * 70 + "!b")
    assert "takes too long" in kolu.refusal("grep", "(a+)+b")
    with Wire(kolu.status()["padi"]["socket"]) as padi, pytest.raises(Refused) as refusal:
        padi.call("screen_grep", pattern="(a|aa)+$")
    assert refusal.value.kind == "runaway-pattern"
    assert found(kolu, "!b")


def test_padi_serves_on_during_a_slow_search_which_then_gives_up(kolu):
    """No single line exceeds PCRE2's match limit. The terminal is killed during the search."""
    terminal = showing(kolu, ("a" * 17 + "!b\n") * 9000)
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        padi.request("screen_grep", pattern="(a+)+b")
        assert padi.call("terminals_get", id=terminal)["state"] == "active"
        kolu("kill", terminal)
        assert padi.receive()[2]["kind"] == "runaway-pattern"


def test_searches_overlap_with_each_other_with_a_flood_and_with_leaving(kolu):
    for n in range(5):
        showing(kolu, f"needle {n}\n" + "hay\n" * 3000)
    flood = kolu.program(["seq", "300000"])
    socket = kolu.status()["padi"]["socket"]
    with Wire(socket) as leaver:
        for _ in range(10):
            leaver.request("screen_grep", pattern="needle")
    with Wire(socket) as padi:
        for _ in range(20):
            padi.request("screen_grep", pattern="needle")
        assert [len(padi.receive()[3]["matches"]) for _ in range(20)] == [5] * 20
    kolu.ending(flood)
    assert found(kolu, "^300000$")[0][0] == flood[:8]


@pytest.mark.parametrize("args, words", [
    ([], "usage"), ([""], "1 to 4096 bytes"), (["("], "invalid pattern"), (["\udcff"], "invalid pattern"),
    ([r"\C"], "invalid pattern"), (["x", "--max", "0"], "--max"), (["x", "-ix"], "unknown flag")])
def test_bad_arguments_are_refused_before_connecting(kolu, args, words):
    assert words in kolu.refusal("grep", *args)
    assert not kolu.root.exists()


def test_an_unknown_terminal_is_an_error(kolu):
    showing(kolu, "x")
    assert "nobody" in kolu.refusal("grep", "x", "nobody")
    kolu.refusal("grep", "x", "")


def test_a_match_is_as_long_as_its_line_and_no_step_of_the_search_shows(kolu):
    showing(kolu, "<" + "ab " * 30_000 + '"' + "x" * 3000 + 'y" >')
    for pattern in "^<.*>$", r"<(?=.*>)", r"(?:\G|z)<":
        assert len(found(kolu, pattern)) == 1, pattern
    for pattern in r"^<(?!.*>)", r"^<[ab ]*\z", r"\G[ab ]", r'"[^"]*"(*SKIP)(*F)|y':
        kolu("grep", pattern, status=1)
