"""Many terminals in heavy use, while the daemons are killed, stopped and upgraded at random.

KOLU_SOAK_SECONDS, KOLU_SOAK_TERMINALS and KOLU_SOAK_SEED size and seed it. With KOLU_SOAK_KILLS, the harm comes
almost without pause, and goes on until that many kills are made.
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
from subject import Subject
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


def size(chance):
    return chance.randrange(40, 200), chance.randrange(5, 60)


def flood(subject, chance):
    subject.send(subject.order_count(chance.choice([10, 1000, 100_000]) + chance.randrange(100)))


def paste(subject, chance):
    subject.send(subject.order_copy([f"{chance.getrandbits(64):x} {'ü' * chance.randrange(70)}."
                                     for _ in range(chance.choice([1, 50, 3000]))]))


def resize(subject, chance):
    flood(subject, chance)
    subject.kolu("resize", subject.id, "%dx%d" % size(chance))


def view(subject, chance):
    with closing(Window(subject.kolu, "attach", subject.id, size=size(chance))) as window:
        until(lambda: subject.lines[-1].split()[0].encode() in window.output, "the viewer's first picture")
        window.type(subject.order_count(chance.randrange(60, 20_000)).encode())
        window.see(f"^{subject.lines[-1]}$")
        rows = window.screen()
        assert rows == list(subject.lines)[-len(rows):]


def use(kolu, subjects, chance, over):
    done = Counter()
    while not over.is_set():
        which, action = chance.randrange(len(subjects)), chance.choice([flood, paste, resize, view] * 3 + [None])
        if action:
            action(subjects[which], chance)
        else:
            kolu("kill", subjects[which].id)
            subjects[which] = Subject(kolu)
        subjects[which].check()
        done[action.__name__ if action else "replace"] += 1
    return done


def kill_one(kolu, chance):
    kolu.crash(chance.choice(DAEMONS))


def kill_pair(kolu, chance):
    kill_together(*chance.sample(sorted(kolu.pids().values()), 2))


def kill_by_pattern(kolu, chance):
    """The users' own commands are spared, as they would rightly fail."""
    pids = kolu.pids()
    signo = chance.choice([signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
    assert pids["keeper"] not in kolu.signal_by_pattern("kolu|kaval|padi", signo, spared=("kolu", "setsid"))
    until(lambda: not alive(pids["kaval"]) and not alive(pids["padi"]))


def pause(kolu, chance):
    pid = kolu.pids()[chance.choice(DAEMONS)]
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(chance.random())
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def hang(kolu, chance):
    """Not kaval: a `send` gives up on that before it is replaced, and the model could not follow."""
    pid = kolu.pids()[chance.choice(["keeper", "padi"])]
    os.kill(pid, signal.SIGSTOP)
    until(lambda: not alive(pid))


def disturb(kolu, chance, over):
    builds = [kolu.bin, kolu.other_build()]

    def upgrade(kolu, chance):
        builds.reverse()
        kolu.bin = builds[0]
        kolu("upgrade")

    kills, others = [kill_one, kill_one, kill_pair, kill_by_pattern], [upgrade] * 20 + [pause] * 20 + [hang]
    done, calm_at = Counter(), time.monotonic() + SECONDS * (1 - CALM_SHARE)
    while sum(done[harm.__name__] for harm in set(kills)) < KILLS if KILLS else time.monotonic() < calm_at:
        if over.wait(chance.random() / (50 if KILLS else 1)):
            return done
        harm = chance.choice(kills if chance.random() < (0.985 if KILLS else 0.6) else others)
        harm(kolu, chance)
        done[harm.__name__] += 1
    end_at = time.monotonic() + SECONDS * CALM_SHARE
    while time.monotonic() < end_at and not over.wait(chance.random()):
        pause(kolu, chance)
        done["pause"] += 1
    over.set()
    return done


def held(kolu):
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
    kept = Subject(kolu)
    kept.check()
    baseline = held(kolu)
    shares = [[Subject(kolu) for _ in range(TERMINALS // USERS)] for _ in range(USERS)]
    over = threading.Event()
    with ThreadPoolExecutor(USERS + 1) as pool:
        tasks = [pool.submit(use, kolu, share, random.Random(f"{SEED} {n}"), over) for n, share in enumerate(shares)]
        tasks.append(pool.submit(disturb, kolu, random.Random(SEED), over))
        try:
            wait(tasks, return_when=FIRST_EXCEPTION)
        finally:
            over.set()
    done = sum((task.result() for task in tasks), Counter())

    subjects = [subject for share in shares for subject in share]
    assert {terminal: record["pid"] for terminal, record in kolu.records().items()} == \
        {subject.id: subject.pid for subject in (kept, *subjects)}
    for subject in subjects:
        subject.check()
        kolu("kill", subject.id)
    kept.check()
    allowed = baseline + SLACK
    until(lambda: not held(kolu) - allowed, lambda: f"{held(kolu) - allowed} to be released")
    print(f"\n{dict(done)}\nheld beyond the baseline: {dict(held(kolu) - baseline)}")
