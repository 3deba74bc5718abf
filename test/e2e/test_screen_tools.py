"""screen_text and screen_history: capped, paged and marked, for agents."""
import random
import re

import pytest

from harness import until
from showing import showing
from wire import Refused, Wire


@pytest.fixture
def padi(kolu):
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as wire:
        yield wire


def numbered(first, last):
    return [f"line {n}" for n in range(first, last + 1)]


def pages(padi, terminal, place, **args):
    """Yield the pages of history, from `place` back to the oldest."""
    while True:
        page = padi.call("screen_history", id=terminal, **place, **args)
        assert page["kind"] == "chunk"
        yield page
        if page["exhausted"]:
            return
        assert page["lines"] > 0
        place = {"before": page["topLine"], "epoch": page["epoch"]}


def rows_of(chunks):
    return [row for page in reversed(list(chunks)) for row in page["chunk"].split("\n")[:page["lines"]]]


@pytest.mark.core
def test_text_is_the_snapshot_without_its_blank_end(kolu, padi):
    terminal = showing(kolu, "\n".join(numbered(1, 40)) + "\n\n\n")
    whole = padi.call("screen_text", id=terminal)
    assert whole["value"].split("\n") == kolu.lines(terminal) == numbered(1, 40)
    assert not whole["truncated"]
    snapshot = kolu.json("snapshot", terminal)
    assert (whole["hash"], whole["offset"]) == (snapshot["hash"], snapshot["offset"])
    for tail in (1, 3, 30, 1000):
        assert padi.call("screen_text", id=terminal, tail=tail)["value"] + "\n" == \
            kolu("snapshot", terminal, "--tail", tail)


def test_a_cut_text_says_how_to_get_the_rest(kolu, padi):
    terminal = showing(kolu, "\n".join(numbered(1, 9000)))
    text = padi.call("screen_text", id=terminal)
    assert text["truncated"] and 47 * 1024 < len(text["value"].encode()) <= 48 * 1024
    note, *newest = text["value"].split("\n")
    place = {key: int(number) for key, number in re.findall(r"(before|epoch)=(\d+)", note)}
    assert place == {"before": text["topLine"], "epoch": text["epoch"]}
    assert rows_of(pages(padi, terminal, place, max=1000)) + newest == numbered(1, 9000)


def test_a_screen_larger_than_the_cap_is_paged_too(kolu, padi):
    rows = [f"{n:03}" * 30 for n in range(100)]
    terminal = showing(kolu, "\33[?1049h" + "\n".join(rows), "--size", "100x100")
    text = padi.call("screen_text", id=terminal, maxBytes=2000)
    older = rows_of(pages(padi, terminal, {"before": text["topLine"]}, max=100, maxBytes=2000))
    assert older + text["value"].split("\n")[1:] == rows


@pytest.mark.parametrize("seed", range(4))
def test_pages_add_up_to_the_snapshot_however_lines_wrap(kolu, padi, seed):
    rng = random.Random(seed)
    lines = ["".join(rng.choices("ab 日😀é", k=rng.choice([0, 5, 30, 31, 200, 3000]))) for _ in range(60)]
    terminal = showing(kolu, "\n".join(lines) + "end", "--size", "31x7")
    kolu("resize", terminal, f"{rng.randrange(20, 60)}x7")
    most = rng.choice([3, 17, 500])
    chunks = list(pages(padi, terminal, {}, max=most, maxBytes=1024))
    assert rows_of(chunks) == kolu("snapshot", terminal).split("\n")[:-8]
    assert all(page["lines"] <= most and len(page["chunk"].encode()) <= 1024 for page in chunks)
    assert any(page["truncated"] for page in chunks) == (most == 500)


def test_paging_holds_while_old_lines_are_pushed_out(kolu, padi):
    terminal = showing(kolu, "\n".join(numbered(1, 12000)) + "\n")
    chunks = []
    for page in pages(padi, terminal, {}, max=1000):
        chunks.append(page)
        kolu.see(terminal, "more", kolu.type(terminal, r"print('new\n' * 499 + 'more')"))
    rows = rows_of(chunks)
    assert len(chunks) > 5 and rows == numbered(int(rows[0].split()[1]), 12000 - 23)


def test_paging_holds_across_a_restart_and_the_terminals_end(kolu):
    terminal = showing(kolu, "\n".join(numbered(1, 12000)) + "\n")
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        first = padi.call("screen_history", id=terminal, max=10)
    kolu("sleep", terminal)
    kolu.crash("padi")
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        second = padi.call("screen_history", id=terminal, max=10, before=first["topLine"])
        assert padi.call("screen_text", id=terminal, tail=1)["value"] == "line 12000"
    assert rows_of([first, second]) == numbered(11958, 11977)


def test_a_reflow_makes_a_place_stale(kolu, padi):
    terminal = showing(kolu, "\n".join(numbered(1, 100)))
    page = padi.call("screen_history", id=terminal, max=5)
    place = {"before": page["topLine"], "epoch": page["epoch"]}
    kolu("resize", terminal, "80x50")
    assert padi.call("screen_history", id=terminal, max=2, **place)["chunk"] == "line 70\nline 71"
    kolu("resize", terminal, "60x50")
    assert padi.call("screen_history", id=terminal, max=2, **place)["kind"] == "stale"


def test_no_history_is_an_empty_last_page(kolu, padi):
    page = padi.call("screen_history", id=showing(kolu, "little"), max=5)
    assert (page["chunk"], page["lines"], page["exhausted"]) == ("", 0, True)


def test_faint_text_is_marked(kolu, padi):
    terminal = showing(kolu, "> \33[2mTry this\33[0m\n"
                             "> git \33[7ms\33[27;2mtatus\33[0m  typed\n"
                             "\33[2mone\33[0m\33[2C\33[2;31m日本 \33[0m\n"
                             "\33[2m   \33[0mblank\33[7mx\33[0m\n\n", "--size", "40x2")
    marked = "> <dim>Try this</dim>\n> git <dim>status</dim>  typed\n<dim>one  日本</dim>\n   blankx"
    assert padi.call("screen_text", id=terminal)["value"] == marked
    assert padi.call("screen_history", id=terminal, max=9)["chunk"] == marked
    assert padi.call("screen_text", id=terminal, plain=True)["value"] == re.sub("</?dim>", "", marked)
    assert padi.call("screen_history", id=terminal, max=9, ansi=True)["chunk"] + "\n" == kolu("history", terminal)


def test_an_exited_terminal_is_read_from_its_saved_screen(kolu):
    terminal = kolu.program(["seq", "100"])
    kolu.ending(terminal)
    until((kolu.machine / "screens" / terminal).exists)
    kolu.crash("padi")
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        assert padi.call("screen_text", id=terminal, tail=2)["value"] == "99\n100"
        assert rows_of(pages(padi, terminal, {}, max=30)) == [str(n) for n in range(1, 78)]


@pytest.mark.parametrize("args", [{}, {"max": 0}, {"max": 1, "before": -1}, {"max": 1, "maxBytes": 5}])
def test_bad_paging_is_refused(kolu, padi, args):
    with pytest.raises(Refused) as refusal:
        padi.call("screen_history", id="any", **args)
    assert refusal.value.kind == "bad-argument"
