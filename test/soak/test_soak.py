"""Many terminals in heavy use, while the daemons are killed, stopped and upgraded at random.

KOLU_SOAK_SECONDS, KOLU_SOAK_TERMINALS and KOLU_SOAK_SEED size and seed it. With KOLU_SOAK_KILLS, the faults come
almost without pause, and go on until that many kills are made.
"""
import os
import random
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path

from harness import DAEMONS, alive, kill_together, until
from modelled_terminal import ModelledTerminal
from window import Window

SECONDS = int(os.environ.get("KOLU_SOAK_SECONDS", 60))
TERMINALS = int(os.environ.get("KOLU_SOAK_TERMINALS", 100))
SEED = int(os.environ.get("KOLU_SOAK_SEED", 1))
KILLS = int(os.environ.get("KOLU_SOAK_KILLS", 0))
USERS = 4
# No daemon is replaced in this last part, so that whatever it leaks stays to be seen.
CALM_SHARE = 0.25
# The allocator keeps some of what a daemon has freed, and SQLite keeps one backup's descriptor for the next.
SLACK = Counter({(daemon, "KiB"): 8 * 1024 for daemon in DAEMONS} | {("padi", "padi.db"): 1})


def size(rng):
    return rng.randrange(40, 200), rng.randrange(5, 60)


def flood(terminal, rng):
    terminal.send(terminal.count_command(rng.choice([10, 1000, 100_000]) + rng.randrange(100)))


def paste(terminal, rng):
    terminal.send(terminal.copy_command([f"{rng.getrandbits(64):x} {'ü' * rng.randrange(70)}."
                                         for _ in range(rng.choice([1, 50, 3000]))]))


def resize(terminal, rng):
    flood(terminal, rng)
    terminal.kolu("resize", terminal.id, "%dx%d" % size(rng))


def view(terminal, rng):
    with closing(Window(terminal.kolu, "attach", terminal.id, size=size(rng))) as window:
        until(lambda: terminal.lines[-1].split()[0].encode() in window.output, "the viewer's first picture")
        window.type(terminal.count_command(rng.randrange(60, 20_000)).encode())
        window.see(f"^{terminal.lines[-1]}$")
        rows = window.screen()
        assert rows == list(terminal.lines)[-len(rows):]


def use(kolu, terminals, rng, over):
    done = Counter()
    while not over.is_set():
        which, action = rng.randrange(len(terminals)), rng.choice([flood, paste, resize, view] * 3 + [None])
        if action:
            action(terminals[which], rng)
        else:
            kolu("kill", terminals[which].id)
            terminals[which] = ModelledTerminal(kolu)
        terminals[which].check()
        done[action.__name__ if action else "replace"] += 1
    return done


def kill_one(kolu, rng):
    kolu.crash(rng.choice(DAEMONS))


def kill_pair(kolu, rng):
    kill_together(*rng.sample(sorted(kolu.pids().values()), 2))


def kill_by_pattern(kolu, rng):
    """Signal by pattern, but not the `kolu` commands of the user threads, which would rightly fail."""
    pids = kolu.pids()
    signo = rng.choice([signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
    assert pids["keeper"] not in kolu.signal_by_pattern("kolu|kaval|padi", signo, spared=("kolu", "setsid"))
    until(lambda: not alive(pids["kaval"]) and not alive(pids["padi"]))


def pause(kolu, rng):
    pid = kolu.pids()[rng.choice(DAEMONS)]
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(rng.random())
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def hang(kolu, rng):
    """Stop the keeper or padi. Not kaval: a `send` would time out, and the model would not know whether it arrived."""
    pid = kolu.pids()[rng.choice(["keeper", "padi"])]
    os.kill(pid, signal.SIGSTOP)
    until(lambda: not alive(pid))


def disturb(kolu, rng, over):
    builds = [kolu.bin, kolu.other_build()]

    def upgrade(kolu, rng):
        builds.reverse()
        kolu.bin = builds[0]
        kolu("upgrade")

    kills, others = [kill_one, kill_one, kill_pair, kill_by_pattern], [upgrade] * 20 + [pause] * 20 + [hang]
    done, calm_at = Counter(), time.monotonic() + SECONDS * (1 - CALM_SHARE)
    while sum(done[fault.__name__] for fault in set(kills)) < KILLS if KILLS else time.monotonic() < calm_at:
        if over.wait(rng.random() / (50 if KILLS else 1)):
            return done
        fault = rng.choice(kills if rng.random() < (0.985 if KILLS else 0.6) else others)
        fault(kolu, rng)
        done[fault.__name__] += 1
    end_at = time.monotonic() + SECONDS * CALM_SHARE
    while time.monotonic() < end_at and not over.wait(rng.random()):
        pause(kolu, rng)
        done["pause"] += 1
    over.set()
    return done


def resources(kolu):
    """Each daemon's descriptors by kind, its mappings of shared memory, and its own memory in KiB."""
    counts = Counter()
    for daemon, pid in kolu.pids().items():
        process = Path(f"/proc/{pid}")
        for descriptor in (process / "fd").iterdir():
            with suppress(FileNotFoundError):
                counts[daemon, re.sub(r".*/|:\[\d+\]| \(deleted\)", "", os.readlink(descriptor))] += 1
        counts[daemon, "mappings"] = (process / "maps").read_text().count("/memfd:")
        counts[daemon, "KiB"] = int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1])
    return counts


def test_nothing_is_lost_doubled_or_leaked(kolu):
    kept = ModelledTerminal(kolu)
    kept.check()
    baseline = resources(kolu)
    groups = [[ModelledTerminal(kolu) for _ in range(TERMINALS // USERS)] for _ in range(USERS)]
    over = threading.Event()
    with ThreadPoolExecutor(USERS + 1) as pool:
        tasks = [pool.submit(use, kolu, group, random.Random(f"{SEED} {n}"), over) for n, group in enumerate(groups)]
        tasks.append(pool.submit(disturb, kolu, random.Random(SEED), over))
        try:
            wait(tasks, return_when=FIRST_EXCEPTION)
        finally:
            over.set()
    done = sum((task.result() for task in tasks), Counter())

    terminals = [terminal for group in groups for terminal in group]
    assert {terminal_id: record["pid"] for terminal_id, record in kolu.records().items()} == \
        {terminal.id: terminal.pid for terminal in (kept, *terminals)}
    for terminal in terminals:
        terminal.check()
        kolu("kill", terminal.id)
    kept.check()
    allowed = baseline + SLACK
    until(lambda: not resources(kolu) - allowed, lambda: f"{resources(kolu) - allowed} to be released")
    print(f"\n{dict(done)}\nheld beyond the baseline: {dict(resources(kolu) - baseline)}")
