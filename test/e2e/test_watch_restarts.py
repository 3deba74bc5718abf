"""Feeds and queues miss nothing and double nothing, whatever becomes of the daemons."""
import itertools
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from harness import is_stopped, kill_and_wait, until
from standins import KINDS, Standins
from watching import Feed, StubAgent, call, drain, fields_of, phase
from wire import Wire

PHASES = ("working", "awaiting", "waiting")
EVERY_STATE = ("--states", ",".join(PHASES))


def test_a_change_during_an_outage_gives_one_event_and_no_change_gives_none(kolu):
    subprocess.run(["git", "init", "-q", kolu.home], check=True, env=kolu.env)
    still, moved, again = (StubAgent(kolu, state) for state in ("awaiting", "working", "awaiting"))
    doomed, marker = StubAgent(kolu), StubAgent(kolu)
    kolu("send", again.id, "an answer")
    until(lambda: all(r["git"] and r["git"]["dirty"] is not None and r["pr"]["kind"] != "pending"
                      for r in kolu.records().values()))
    call(kolu, "watch_open", name="turns")
    changes, states = Feed(kolu), Feed(kolu, *EVERY_STATE)
    changes.see(5)
    states.see(3)
    pid, address = kolu.record(doomed.id)["pid"], kolu.status()["kaval"]["socket"]

    padi = kolu.pids()["padi"]
    os.kill(padi, signal.SIGSTOP)  # killed only later, because the keeper would restart it at once
    until(lambda: is_stopped(padi))
    moved.report("awaiting")
    again.report("working")
    again.report("awaiting")
    subprocess.run(["kill", "-USR1", str(pid)], check=True)
    with Wire(address) as kaval:
        for stub in moved, again:
            kaval.call("pty_await", id=stub.id, offset=stub.said_bytes - 1)
        kaval.call("pty_await", id=doomed.id, offset=0)  # waits for the exit, as this terminal prints nothing
        kaval.call("pty_sync")
    kill_and_wait(padi)
    states.see(5)
    changes.see(id=doomed.id, state="exited")
    for _ in range(3):
        Feed(kolu).end()  # a feed starts only once the sensors have settled
        kolu.crash("padi")
    Feed(kolu).end()
    marker.report("awaiting")
    states.see(id=marker.id)
    changes.see(2, id=marker.id, kind="terminal")

    assert sorted(fields_of(states.events[3:])) == sorted(
        ("transition", p.id, "awaiting") for p in (moved, again, marker))
    assert [len(changes.all(id=p.id, kind="terminal")) for p in (still, moved, doomed)] == [1, 2, 2]
    assert sorted(fields_of(drain(kolu, "turns"), "kind", "id")) == sorted(
        [("gone", doomed.id), *(("asking", p.id) for p in (moved, again, marker))])


@pytest.mark.parametrize("name", KINDS)
def test_each_agent_is_followed_through_a_turn_with_padi_killed_at_every_step(kolu, name):
    agents = Standins(kolu)
    terminal = agents.start(name)
    states = Feed(kolu, *EVERY_STATE)
    changes = Feed(kolu)

    def restart():
        kolu.crash("padi")
        Feed(kolu).end()  # a feed starts only once the sensors have settled
    restart()
    agents.submit(terminal, "go mock:until=thought mock:tool=ran")
    states.see(state="working")
    restart()
    (kolu.home / "thought").touch()
    states.see(state="awaiting")
    restart()
    assert fields_of(kolu.json("inbox"), "id", "since") == fields_of(states.all(state="awaiting"), "id", "since")
    kolu("send", terminal, "--key", "Enter")
    states.see(2, state="working")
    (kolu.home / "ran").touch()
    states.see(2, state="waiting")
    restart()
    kolu("kill", terminal)
    changes.see(kind="removed")

    script = ["waiting", "working", "awaiting", "working", "waiting"]
    assert [event["state"] for event in states.events] == script
    shown = [phase(event["agent"]) for event in changes.all(kind="terminal", state="active")]
    assert [each for each, _ in itertools.groupby(shown)] in (script, script + [None])
    known = [bool(event["agent"]["sessionId"]) for event in changes.all(kind="terminal") if event.get("agent")]
    assert known == sorted(known) and known[-1], "a new padi reported the agent before it had found its conversation"


def test_holds_and_nags_keep_their_clocks(kolu):
    stub = StubAgent(kolu, "working")
    feed = Feed(kolu, "--held-for", "1500", "--nag", "1500")
    stub.reach("awaiting")
    since = kolu.json("inbox")[0]["since"]
    # Each padi is killed before the hold is over, so the event comes only if the hold's timer survives restarts.
    until(lambda: kolu.crash("padi") or time.sleep(0.2) or len(feed.events) >= 2)
    held, nag = feed.events[:2]
    assert fields_of([held, nag], "kind", "since") == [("transition", since), ("nag", since)]
    assert held["at"] - since >= 1500 and nag["at"] - held["at"] >= 1500


def test_a_terminal_that_goes_while_no_padi_knows_it_is_reported_once(kolu):
    terminal = kolu.shell("--intent", "kept for the end")
    kolu("sleep", terminal)
    call(kolu, "watch_open", name="q")
    cursor = call(kolu, "watch_changes")["cursor"]
    kolu.crash_all()
    for file in [*kolu.machine.glob("padi.db*"), *kolu.machine.glob("backups/*"), *kolu.machine.glob("screens/*")]:
        file.unlink()
    assert fields_of(call(kolu, "watch_changes", after=cursor)["events"], "kind", "id") == [("removed", terminal)]
    kolu.crash("padi")
    assert fields_of(drain(kolu, "q"), "kind", "intent") == [("gone", "kept for the end")]


def consume(kolu, name, events, done):
    """Read a queue as a supervisor should: acknowledge each batch, and repeat a call that is cut off."""
    socket, after = kolu.status()["padi"]["socket"], 0
    while True:
        last_round = done.is_set()
        with suppress(OSError, AssertionError), Wire(socket) as wire:
            while met := wire.call("watch_next", name=name, after=after, timeoutMs=100).get("met"):
                assert not met["dropped"]
                events += met["events"]
                after = met["ackAfter"]
            if last_round:
                return
        time.sleep(0.005)


def test_no_event_is_missed_or_doubled_while_daemons_are_killed_at_random(kolu):
    stubs = [StubAgent(kolu, "working") for _ in range(4)]
    call(kolu, "watch_open", name="states", states=list(PHASES))
    call(kolu, "watch_open", name="turns")
    changes, states = Feed(kolu), Feed(kolu, *EVERY_STATE)
    queued, turns, calm, done = [], [], threading.Event(), threading.Event()

    def shown(stub):
        phases = [phase(event["agent"]) for event in changes.all(id=stub.id, kind="terminal")]
        return [each for each, _ in itertools.groupby(phases)]

    def act(seed):
        """Change state at random. Keep each state until it is reported, as one that comes and goes during an outage is
        lost."""
        rng, stub, script = random.Random(seed), stubs[seed], ["working"]
        while not calm.is_set():
            script.append(rng.choice([p for p in PHASES if p != script[-1]]))
            stub.report(script[-1])
            states.see(len(script), id=stub.id)
            until(lambda: shown(stub)[-1:] == script[-1:])
            time.sleep(rng.random() * 0.03)
        return script

    with ThreadPoolExecutor(6) as pool:
        try:
            consumers = [pool.submit(consume, kolu, *pair, done) for pair in (("states", queued), ("turns", turns))]
            until(lambda: queued)
            actors = [pool.submit(act, seed) for seed in range(len(stubs))]
            rng = random.Random(11)
            for _ in range(80):
                time.sleep(rng.random() * 0.08)
                victim = rng.choice(["padi", "padi", "padi", "kaval", "both", None])
                if victim == "both":
                    pids = kolu.pids()
                    kill_and_wait(pids["padi"], pids["kaval"])
                else:
                    kolu.crash(victim) if victim else kolu("upgrade", "--force")
            calm.set()
            scripts = [actor.result() for actor in actors]
        finally:
            calm.set()
            done.set()
        for consumer in consumers:
            consumer.result()

    assert changes.end() == states.end() == ""
    assert sum(map(len, scripts)) > 40
    for stub, script in zip(stubs, scripts):
        expected = [("snapshot", "working")] + [("transition", state) for state in script[1:]]
        assert fields_of(states.all(id=stub.id), "kind", "state") == expected
        assert fields_of([e for e in queued if e["id"] == stub.id], "kind", "state") == expected
        assert fields_of(turns, "kind", "id").count(("asking", stub.id)) == script.count("awaiting")
        assert shown(stub) == script
        records = [{**e, "seq": 0, "live": 0, "offset": 0, "lastActivityAt": 0, "agent": {**e["agent"], "startedAt": 0}}
                   for e in changes.all(id=stub.id, kind="terminal")]
        assert all(a != b for a, b in zip(records, records[1:]))
        activity = fields_of(changes.all(id=stub.id, kind="activity"), "activity")
        assert all(a != b for a, b in zip(activity, activity[1:]))
    streams = [[event["seq"] for event in events] for events in (changes.events, states.events, queued, turns)]
    assert all(seqs == sorted(seqs) for seqs in streams)
    assert len(set(sum(streams, []))) == sum(map(len, streams))
