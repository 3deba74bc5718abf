"""The log's budgets, and what a full disk, a hung disk and a power cut cost. Every loss must be reported."""
import json
import os
import re
import shutil

import pytest

from disk_faults import Disk
from file_system import OwnFileSystem
from harness import python, until
from logs import NOISE, all_lines, await_saved, log_of, numbers, printed, segments, space
from test_damage import findings
from watching import call

MIB = 1 << 20


def numbers_in(lines):
    return [int(line.split()[0]) for line in lines if line[:9].strip().isdigit()]


def assert_all_report_a_loss(kolu, terminal):
    assert re.search(r"missing between offsets \d+ and \d+", log_of(kolu, terminal)[1])
    assert any(json.loads(line).get("outputLost") for line in kolu("log", terminal, "--json").splitlines())
    assert '"m", "output is missing here"' in kolu("log", terminal, "--cast")
    assert "history is missing" in kolu.run("history", terminal).stderr and kolu.json("history", terminal)["outputLost"]
    assert "was not searched" in kolu.run("grep", "no such text", terminal, status=1).stderr
    found = kolu.json("grep", "no such text", terminal, status=1)
    assert (found["outputLost"], found["lostIn"], found["truncated"]) == (True, [terminal], False)
    assert kolu.json("wait", terminal, "--until", "match:no such text", "--since", 0, "--timeout", 1,
                     status=None)["outputLost"]


@pytest.mark.core
def test_a_terminal_keeps_to_its_budget_and_the_oldest_goes(kolu):
    kolu.configure("[history]\nmax_per_terminal = 4M\n")
    terminal = printed(kolu, NOISE.format("5M"))
    kolu("sleep", terminal)
    assert 3.5 * MIB < space(kolu.machine / "log" / terminal) <= 4 * MIB
    kept = numbers_in(all_lines(kolu, terminal))
    assert kept[0] > 1 and kept == list(range(kept[0], 105_918)) and len(kept) > 10_000
    raw = numbers_in(log_of(kolu, terminal)[0].decode().splitlines()[1:])
    assert raw == list(range(raw[0], 105_918))
    assert_all_report_a_loss(kolu, terminal)
    first = call(kolu, "screen_history", id=terminal, before=kept[2], max=100)
    assert (first["exhausted"], first["outputLost"], first["lines"]) == (True, True, 3)
    assert kolu.run("history", terminal, "--lines", 100).stderr.count("\n") == 1

    until(lambda: kolu.json("status")["log"] == {"bytes": space(kolu.machine / "log"), "maxBytes": 2 << 30,
                                                 "state": "on"})
    summary = r"3\.\d+ MiB of 2 GiB, at most 4 MiB a terminal"
    assert re.search(summary, kolu("status")) and re.search(summary, kolu("doctor", status=None))
    kolu("kill", terminal)
    assert not list((kolu.machine / "log").iterdir())


def test_all_logs_keep_to_their_budget_and_a_flood_leaves_others_their_recent_history(kolu):
    kolu.configure("[history]\nmax_total = 6M\n")
    quiet = printed(kolu, NOISE.format("1M"))
    kolu("sleep", quiet)
    kolu.crash("padi")  # the next must count a log that it has not written
    flood = printed(kolu, NOISE.format("6M"))
    kolu("sleep", flood)
    assert 5 * MIB < space(kolu.machine / "log") <= 6 * MIB
    assert not segments(kolu, quiet, "output")
    assert_all_report_a_loss(kolu, quiet)
    kolu("wake", quiet)
    assert numbers_in(kolu.lines(quiet))[-9000:] == list(range(21_184 - 9000 + 1, 21_185))

    kolu.configure("[history]\nmax_per_terminal = 1M\n")
    until(lambda: kolu.evaluate(quiet, "more") and space(kolu.machine / "log" / flood) <= MIB,
          "a lower budget to reach a sleeping terminal")
    assert space(kolu.machine / "log" / flood) > MIB / 2


@pytest.mark.parametrize("restarts", [False, True])
def test_a_mistyped_budget_deletes_nothing(kolu, restarts):
    kolu.env["KOLU_TEST_BUDGET_DELAY_MS"] = "1"
    kolu.configure("[history]\nmax_per_terminal = 1G\n")
    large = printed(kolu, "seq 30000")
    kolu("sleep", large)
    padded = segments(kolu, large, "output")[0].with_name(f"output-{10 ** 9:020}.v1.zst")
    padded.touch()
    os.truncate(padded, 300 * MIB)
    kolu("sleep", printed(kolu, "true"))
    kolu.configure("[history]\nmax_per_terminal = 2 gigs\n")
    if restarts:
        kolu.crash("padi")
    for _ in range(2):
        kolu("sleep", printed(kolu, "true"))
    assert len(segments(kolu, large, "output")) == 2


def test_without_saving_nothing_is_written_and_the_store_is_read(kolu):
    kolu.configure("[history]\nsave = no\n")
    terminal = printed(kolu, "seq 900000")
    until(lambda: log_of(kolu, terminal)[1], "the start to be dropped")
    assert all_lines(kolu, terminal)[-10_001:] == [*numbers(900_000).split()[-10_000:], "all printed"]
    assert_all_report_a_loss(kolu, terminal)
    kolu("sleep", terminal)
    kolu("wake", terminal)
    assert not (kolu.machine / "log").exists() and kolu.json("status")["log"]["state"] == "off"


def test_the_last_twentieth_of_the_disk_is_left_free(kolu):
    with OwnFileSystem(kolu, "16M") as disk:
        terminal = printed(kolu, NOISE.format("16M"))
        await_saved(kolu, terminal)
        assert 0.04 < disk.free_fraction()  # the database and the saved screen may have grown since
        assert numbers_in(all_lines(kolu, terminal))[-1] == 338_934
        assert_all_report_a_loss(kolu, terminal)


def test_a_disk_that_others_have_nearly_filled_keeps_its_logs_and_the_last_10000_lines(kolu):
    with OwnFileSystem(kolu, "128M") as disk:
        earlier = printed(kolu, "seq 50000")
        kolu("sleep", earlier)
        free = os.statvfs(disk.folder)
        with open(disk.folder / "filler", "wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, (free.f_bavail - free.f_blocks * 3 // 100) * free.f_frsize)
        terminal = printed(kolu, "seq 50000")
        kolu("sleep", terminal)
        kolu("wake", terminal)
        assert not segments(kolu, terminal, "output") and numbers_in(kolu.lines(terminal))[-9000] == 41_001
        assert kolu.json("history", terminal)["outputLost"]
        assert all_lines(kolu, earlier)[:-1] == numbers(50_000).split()
        assert kolu.json("status")["log"]["state"] == "no-space" and "5% of the disk" in findings(kolu)

        (disk.folder / "filler").unlink()
        kolu.evaluate(terminal, "again")
        until(lambda: segments(kolu, terminal, "output"))


FLOOD = ["sh", "-c", "until [ -e go ]; do sleep 0.05; done; seq -f %099.0f 300000; touch done; exec cat"]


def test_a_hung_disk_stalls_no_terminal_and_the_gap_is_marked(kolu):
    kolu.env["KOLU_TEST_PACING_MS"] = "500"
    with OwnFileSystem(kolu, "64M") as disk:
        shell, flood = kolu.shell(), kolu.program(FLOOD)
        with disk.frozen():
            (kolu.home / "go").touch()
            until((kolu.home / "done").exists)
            assert kolu("exec", shell, "--", "echo", "served") == "served\n"
            until(lambda: kolu("snapshot", flood, "--tail", 2).replace("\n", "").endswith("300000"))
        await_saved(kolu, flood)
        assert_all_report_a_loss(kolu, flood)
        output = log_of(kolu, flood)[0]
        assert len(output) >= 16 * MIB and output.endswith(b"0300000\r\n")


def test_a_slow_disk_slows_a_flood_and_loses_nothing(kolu):
    disk = Disk(kolu)
    flood = kolu.program(FLOOD)
    with disk.slow(15):
        (kolu.home / "go").touch()
        until((kolu.home / "done").exists)
    kolu.see(flood, r"0300000\r")
    assert log_of(kolu, flood) == ("".join(f"{n + 1:099}\r\n" for n in range(300_000)).encode(), "")
    assert "outputLost" not in kolu.json("grep", "no such text", status=1)


def test_a_failing_disk_is_named_and_the_log_catches_up(kolu):
    disk = Disk(kolu)
    terminal = kolu.shell()
    with disk.failing(5):
        kolu.type(terminal, "seq 600000")
        until(lambda: "cannot write the log" in kolu.run("ls").stderr)
        until(lambda: "600000" in kolu.lines(terminal, "--viewport"))
    await_saved(kolu, terminal)
    kolu.cut_power()
    output, remarks = log_of(kolu, terminal)
    assert numbers(600_000, "\r\n").encode() in output and not remarks


def test_a_deleted_log_is_begun_again(kolu):
    terminal = printed(kolu, "seq 900000")
    await_saved(kolu, terminal)
    (kolu.machine / "log").rename(kolu.home / "bin")
    until(lambda: segments(kolu, terminal, "lines"))
    kolu("sleep", terminal)
    assert all_lines(kolu, terminal)[-10_000] == "890002"
    assert_all_report_a_loss(kolu, terminal)


def test_a_terminal_is_not_woken_while_its_log_cannot_be_opened(kolu):
    terminal = printed(kolu, "seq 30000")
    kolu("stop", "--park")
    folder = kolu.machine / "log" / terminal
    folder.rename(kolu.home / "aside")
    folder.symlink_to(folder)
    assert "cannot be read" in kolu.refusal("wake", terminal) and "cannot read" in kolu.refusal("history", terminal)
    folder.unlink()
    (kolu.home / "aside").rename(folder)
    kolu("wake", terminal)
    assert all_lines(kolu, terminal)[:30_000] == numbers(30_000).split()


def test_a_log_that_belongs_to_no_terminal_is_removed(kolu):
    terminal = printed(kolu, "true")
    kolu("sleep", terminal)
    orphan = kolu.machine / "log" / "0b70e57b-c3fb-46a3-92eb-18fd801e70b6"
    shutil.copytree(kolu.machine / "log" / terminal, orphan)
    kolu.crash("padi")
    until(lambda: not orphan.exists())
    assert log_of(kolu, terminal) == (b"all printed\r\n", "")


@pytest.mark.parametrize("damage", ["cut", "zeros"])
def test_a_torn_tail_is_cut_back_to_a_whole_frame_and_the_gap_is_marked(kolu, damage):
    terminal = printed(kolu, "seq 300000")
    await_saved(kolu, terminal)
    end = kolu.record(terminal)["offset"]
    kolu.cut_power()
    for stream in ("output", "lines"):
        file = segments(kolu, terminal, stream)[-1]
        size = file.stat().st_size
        os.truncate(file, size * 2 // 3)
        if damage == "zeros":
            os.truncate(file, size)
    before = log_of(kolu, terminal)[0]
    assert len(before) > 500_000 and numbers(300_000, "\r\n").encode().startswith(before)
    assert_all_report_a_loss(kolu, terminal)

    kolu("restore")
    kolu("exec", terminal, "--", "seq", 400_001, 450_000)
    kolu("sleep", terminal)
    after, remarks = log_of(kolu, terminal)
    assert after.startswith(before) and f"missing between offsets {len(before)} and {end + 2 ** 32}:" in remarks
    assert after[len(before):] == log_of(kolu, terminal, "--since", end)[0] and b"450000\r\n" in after
    kept = numbers_in(all_lines(kolu, terminal))
    assert kept == sorted(set(kept)) and kept[:50_000] == list(range(1, 50_001))
    assert kept[-50_400:] == [*range(299_601, 300_001), *range(400_001, 450_001)]
    assert_all_report_a_loss(kolu, terminal)


STEADY = """
import itertools, time
for n in itertools.count(1):
    print(n)
    time.sleep(0.01 * (n % 1000 == 0))
"""


def test_a_power_cut_costs_only_the_last_output_and_that_is_marked(kolu):
    with OwnFileSystem(kolu, "256M") as disk:
        still, busy = printed(kolu, "seq 300000"), kolu.program(python(STEADY))
        await_saved(kolu, still)
        until((kolu.machine / "screens" / busy).exists, "a save during the output")
        # A later sleep shows that those saves have reached the disk, and puts the records there.
        kolu("sleep", printed(kolu, "true"))
        saved = int.from_bytes((kolu.machine / "screens" / busy).read_bytes()[24:32], "little")
        disk.cut_power()

        for step in ("ls", "restore"):
            kolu(step)
            output, remarks = log_of(kolu, still)
            assert output.startswith(numbers(300_000, "\r\n").encode()) and not remarks
            assert all_lines(kolu, still)[:300_000] == numbers(300_000).split()
            assert "outputLost" not in kolu.json("history", still)

            output, remarks = log_of(kolu, busy)
            kept = numbers_in(all_lines(kolu, busy))[:-1]  # the last may be half a number
            assert len(kept) > 1000 and kept == list(range(1, len(kept) + 1))
            assert output.startswith(numbers(len(kept), "\r\n").encode()) and "is missing" in remarks
            assert len(output) > saved - MIB
            assert kolu.json("history", busy)["outputLost"]
        assert "cut off" in kolu("snapshot", busy, "--join")
