"""History, `grep`, `wait` and `exec` beyond what the screen store holds."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE_S, SANITIZED, python, until
from logs import NOISE, all_lines, await_saved, log_of, numbers, printed, segments
from watching import call

STATES = {
    "active": lambda kolu, terminal: None,
    "sleeping": lambda kolu, terminal: kolu("sleep", terminal),
    "exited": lambda kolu, terminal: (kolu("send", terminal, "--key", "C-d"), kolu.ending(terminal), kolu("stop")),
    "woken": lambda kolu, terminal: (kolu("sleep", terminal), kolu("wake", terminal), kolu.see(terminal, "ready")),
}


def pages(kolu, terminal, **args):
    """All that screen_history gives, newest page first."""
    found = [call(kolu, "screen_history", id=terminal, **args)]
    while not found[-1]["exhausted"]:
        found.append(call(kolu, "screen_history", id=terminal, before=found[-1]["topLine"], **args))
    return found


@pytest.mark.parametrize("state", [pytest.param(s, marks=[pytest.mark.core] * (s == "woken")) for s in STATES])
def test_every_reader_reaches_the_first_of_200000_lines(kolu, state):
    terminal = printed(kolu, "seq 200000")
    STATES[state](kolu, terminal)
    assert kolu.json("grep", "^(7|123456|200000)$") == {"truncated": False, "searched": 1, "matches": [
        {"id": terminal, "line": n, "text": str(n), "topLine": n - 1} for n in (7, 123456, 200000)]}
    assert kolu.see(terminal, r"^7\r") == "7"
    assert all_lines(kolu, terminal)[:200_001] == [*numbers(200_000).split(), "all printed"]
    history = kolu("history", terminal)
    assert kolu.json("history", terminal) == {"id": terminal, "text": history[:-1], "lines": history.count("\n")}
    for count in (1, 9_999, 150_000, 900_000):
        assert kolu("history", terminal, "--lines", count).splitlines() == history.splitlines()[-count:]
    chunks = [page["chunk"] for page in pages(kolu, terminal, max=30_000, maxBytes=1 << 20)]
    assert "\n".join(reversed(chunks)) == history[:-1]
    assert call(kolu, "screen_history", id=terminal, before=1010, max=3)["chunk"] == "1008\n1009\n1010"

    snapshot = kolu.run("snapshot", terminal)
    assert snapshot.stdout.splitlines()[:10_000] == history.splitlines()[-10_000:]
    assert "there are earlier lines" in snapshot.stderr and kolu.json("snapshot", terminal)["truncated"]
    assert "truncated" not in kolu.json("snapshot", terminal, "--tail", 5000)
    assert call(kolu, "screen_text", id=terminal, maxBytes=1 << 20)["truncated"]


def test_lines_come_by_number_either_way_and_go_on_into_the_screen(kolu):
    terminal = printed(kolu, "seq 200000")
    assert call(kolu, "screen_lines", id=terminal, max=2, before=7)["lines"] == ["6", "7"]
    assert call(kolu, "screen_lines", id=terminal, max=2, **{"from": 7})["lines"] == ["8", "9"]
    kolu("sleep", terminal)
    assert call(kolu, "screen_lines", id=terminal, max=9, **{"from": 199_999}) == {
        "id": terminal, "lines": ["200000", "all printed"], "topLine": 199_999, "screenLine": 199_978,
        "exhausted": True}


def test_grep_goes_either_way_from_a_line(kolu):
    terminal = printed(kolu, "seq 200000")

    def found(**args):
        return [m["text"] for m in call(kolu, "screen_grep", pattern="^[0-9]*0000$", max=3, **args)["matches"]]
    assert found(before=10 ** 9) == ["200000", "190000", "180000"]
    assert found(before=199_999) == ["190000", "180000", "170000"]
    assert found(before=20_000) == ["20000", "10000"] and found(before=9_999) == []
    assert found(**{"from": 20_000}) == ["30000", "40000", "50000"] and found(**{"from": 200_000}) == []
    assert len(kolu("grep", "00$", terminal).splitlines()) == 2000


def test_old_lines_keep_their_colours_and_are_wrapped_at_the_present_width(kolu):
    lines = [f"{n:06}" + "é世" * (n % 70) for n in range(30_000)]
    (kolu.home / "text").write_text("".join(f"\x1b[3{n % 7 + 1}m{line}\x1b[m\n" for n, line in enumerate(lines)))
    terminal = printed(kolu, "cat text", "--size", "80x24")
    for size in ("40x10", "300x60"):
        kolu("resize", terminal, size)
    assert all_lines(kolu, terminal) == [*lines, "all printed"]
    assert f"31m{lines[0]}\x1b[0m\n" in kolu("history", terminal)[:30]
    kolu("resize", terminal, "66x24")
    rows = all_lines(kolu, terminal)
    assert "".join(rows) == "".join(lines) + "all printed" and rows[20:23] == [lines[20], lines[21][:-2], "é世"]
    (match,) = kolu.json("grep", "^000140$|^029960$", "--max", 1)["matches"]
    assert rows[match["line"] - 1] == "000140"
    (match,) = kolu.json("grep", "^029960$")["matches"]
    assert rows[match["line"] - 1] == "029960"


def test_wakes_lose_no_line_however_heavy_its_colours(kolu):
    def line(n):
        return "".join(f"\x1b[38;2;{n % 256};{x};9;48;2;{x};7;{n // 256}m{c}" for x, c in enumerate(f"{n:030}"))
    (kolu.home / "text").write_text("".join(line(n) + "\x1b[m\n" for n in range(9000)))
    terminal = printed(kolu, "cat text")
    before = kolu("snapshot", terminal, "--ansi").splitlines()[:9001]
    for _ in range(3):
        kolu("sleep", terminal)
        kolu("wake", terminal)
        after = kolu.run("snapshot", terminal, "--ansi")
        assert after.stdout.splitlines()[:9001] == before and "missing" not in after.stderr
    assert all_lines(kolu, terminal).count("[kolu: woken]") == 3


def test_a_wrapped_line_at_the_top_of_the_screen_stays_one_line_through_a_wake(kolu):
    terminal = printed(kolu, "seq -s ' ' 100", "--size", "20x5")
    kolu("sleep", terminal)
    kolu("wake", terminal)
    assert kolu.lines(terminal, "--join")[0] == numbers(100, " ").strip()


def test_a_terminal_that_floods_as_it_is_put_to_sleep_loses_no_line(kolu):
    terminal = kolu.program(["seq", "inf"])
    kolu.see(terminal, "^100000\r")
    kolu("sleep", terminal)
    result = kolu.json("history", terminal)
    assert result["text"] + "\n" == numbers(result["lines"]) and "outputLost" not in result
    output, remarks = log_of(kolu, terminal)
    assert output.decode().startswith(numbers(result["lines"], "\r\n")) and not remarks


def test_erased_history_stays_erased_and_is_no_loss_and_the_raw_output_keeps_it(kolu):
    terminal = kolu.shell()
    kolu("exec", terminal, "--", "seq", 50_000)
    until(lambda: segments(kolu, terminal, "lines"))
    kolu("exec", terminal, "--", "sh", "-c", "clear; seq 60001 90000")
    for verb in (None, "sleep", "wake", "sleep"):
        verb and kolu(verb, terminal)
        history = kolu.json("history", terminal)
        assert history["text"].startswith("60001\n") and "outputLost" not in history
        assert kolu.json("grep", "^5$", status=1) == {"matches": [], "truncated": False, "searched": 1}
        assert kolu.see(terminal, r"^5\r") == "5"
    assert b"49999" not in subprocess.check_output(["zstdcat", *segments(kolu, terminal, "lines")])


def test_a_line_without_end_is_kept_as_several(kolu):
    terminal = printed(kolu, "seq -s '' 3000000", "--size", "100x24")
    assert "".join(all_lines(kolu, terminal)) == numbers(3_000_000, "") + "all printed"
    assert kolu.json("grep", "^123456789101112")["matches"][0]["line"] == 1


@pytest.mark.parametrize("save", ["yes", "no"])
def test_exec_is_whole_across_an_upgrade_and_a_crash(kolu, save):
    kolu.configure(f"[history]\nsave = {save}\n")
    terminal = kolu.shell()
    script = "seq 100000; until [ -e go ]; do sleep 0.05; done; seq 100001 900000; exit 3"
    with open(kolu.home / "out", "w") as file:
        running = kolu.start("exec", terminal, "--", "sh", "-c", script, stdout=file)
    until(lambda: (kolu.home / "out").read_text() == numbers(100_000), "the output so far to be streamed")
    kolu("upgrade", "--force")
    (kolu.home / "go").touch()
    if save == "yes":
        kolu.crash("padi")
    assert running.communicate(timeout=PATIENCE_S)[1] == "" and running.returncode == 3
    assert (kolu.home / "out").read_text() == numbers(900_000)


def test_exec_waits_for_a_slow_reader_and_holds_up_nobody(kolu):
    terminal = kolu.shell()
    unread = kolu.start("exec", terminal, "--timeout", PATIENCE_S * 1000, "--", "sh", "-c", "seq 1000000; touch done")
    until((kolu.home / "done").exists)
    assert kolu("exec", terminal, "--", "echo", "next") == "next\n"
    kolu.type(terminal, "exit")
    kolu.ending(terminal)
    assert unread.communicate(timeout=PATIENCE_S) == (numbers(1_000_000), "") and unread.returncode == 0


def test_exec_has_the_commands_status_after_its_reader_has_left(kolu):
    script = "echo a; until [ -e go ]; do sleep 0.05; done; echo b; exit 7"
    running = kolu.start("exec", kolu.shell(), "--", "sh", "-c", script)
    assert running.stdout.readline() == "a\n"
    running.stdout.close()
    (kolu.home / "go").touch()
    assert running.wait(PATIENCE_S) == 7


@pytest.mark.parametrize("later", ["exec", "job", "wake"])
def test_exec_never_gives_the_output_or_status_of_a_later_command(kolu, later):
    kolu.configure("[history]\nmax_per_terminal = 1M\n")
    terminal, noise = kolu.shell(), NOISE.format("3M")
    script = f"seq 400000; touch done; {'sleep 600' if later == 'wake' else 'true'}; exit 3"
    unread = kolu.start("exec", terminal, "--", "sh", "-c", script)
    until((kolu.home / "done").exists)
    if later == "exec":
        kolu("exec", terminal, "--", "eval", f"{noise}; echo later")
    elif later == "job":
        kolu("exec", terminal, "--", "eval", f"({noise}; echo later$((1 + 1))) &")
        kolu.see(terminal, "later2")
    else:
        kolu("sleep", terminal)
        kolu("wake", terminal)
        kolu("exec", terminal, "--", "echo", "later")
        kolu.crash("padi")
    output, remarks = unread.communicate(timeout=PATIENCE_S)
    assert unread.returncode == (125 if later == "wake" else 3) and "missing" in remarks
    assert output.startswith("1\n2\n") and set(output) <= set("0123456789\n")


def test_long_json_of_exec_is_one_document(kolu):
    (kolu.home / "text").write_text('a"\\' + "世\n" * 700_000)
    terminal = kolu.shell()
    assert kolu.json("exec", terminal, "--", "cat", "text") == {
        "id": terminal, "exitCode": 0, "output": (kolu.home / "text").read_text()}


def private_kib(pid):
    """Without the stores, which padi only maps."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1])


@pytest.mark.also_plain
def test_parallel_execs_stream_in_constant_memory(kolu):
    lines = 50_000 if SANITIZED else 500_000
    command = ["seq", "-f", "%099.0f", str(lines)]
    terminals, padi, peak = [kolu.shell() for _ in range(4)], kolu.pids()["padi"], 0
    sums = [subprocess.Popen("md5sum", stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in terminals]
    running = [kolu.start("exec", terminal, "--", *command, stdout=s.stdin) for terminal, s in zip(terminals, sums)]

    def have_ended():
        nonlocal peak
        peak = max(peak, private_kib(padi))
        return all(each.poll() is not None for each in running)
    until(have_ended, patience_s=3 * PATIENCE_S)
    assert [(each.returncode, each.stderr.read()) for each in running] == [(0, "")] * 4
    assert {s.communicate()[0] for s in sums} == {subprocess.check_output(f"{' '.join(command)} | md5sum", shell=True)}
    assert SANITIZED or peak < 40_000


BUILD_LOG = """
sys.stdin.readline()
for n in range(int(sys.argv[1])):
    print("12 tests FAILED" if n == int(sys.argv[1]) // 2 else f"\\x1b[32mok\\x1b[m {n} compiling a source file" * 2)
print("finished")
sys.stdin.readline()
"""


@pytest.mark.also_plain
def test_no_wait_misses_one_line_in_the_middle_of_a_flood(kolu):
    terminal = kolu.program(python(BUILD_LOG, 100_000 if SANITIZED else 400_000))
    patterns = [r"\d+ tests FAILED"] * 20 + [".*(passed|FAILED)"]
    waits = [kolu.start("wait", terminal, "--json", "--since", 0, "--until", f"match:{p}") for p in patterns]
    kolu.type(terminal, "")
    for wait in waits:
        result = json.loads(wait.communicate(timeout=2 * PATIENCE_S)[0])
        assert result["matchedLine"] == "12 tests FAILED" and "outputLost" not in result


def test_what_padi_misses_while_it_is_down_is_kept_for_it(kolu):
    terminal = kolu.program(["sh", "-c", "until [ -e go ]; do sleep 0.05; done; seq 700000; touch done; exec cat"])
    with kolu.without_padi():
        (kolu.home / "go").touch()
        until((kolu.home / "done").exists)
    kolu.see(terminal, "^700000\r")
    await_saved(kolu, terminal)
    kolu.cut_power()
    assert log_of(kolu, terminal) == (numbers(700_000, "\r\n").encode(), "")
    assert all_lines(kolu, terminal) == numbers(700_000).split()
