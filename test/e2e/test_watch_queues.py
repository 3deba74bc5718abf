"""Named queues, urgency, and what watching costs and keeps."""
import json
import os
import signal
import sqlite3
import time
import uuid
from contextlib import closing

import pytest

from harness import alive, until
from idleness import until_none_wakes
from standins import Standins
from watching import Feed, StubAgent, call, drain, fields_of
from wire import Refused, Wire


def refusal(kolu, method, **args):
    with pytest.raises(Refused) as refused:
        call(kolu, method, **args)
    return refused.value.kind


def stored(kolu, sql):
    with closing(sqlite3.connect(kolu.machine / "watch.db", timeout=30)) as db, db:
        return db.execute(sql).fetchall()


def test_a_queue_reports_asking_finished_and_gone_until_acknowledged(kolu):
    before, stub = StubAgent(kolu, "awaiting"), StubAgent(kolu, "working", "--intent", "a job")
    assert call(kolu, "watch_open", name="q") == {"name": "q", "acknowledged": 0, "reattached": False}
    empty = call(kolu, "watch_next", name="q", timeoutMs=30)
    assert (empty["id"], empty["result"]) == ("q", "timeout") and empty["elapsedMs"] >= 30
    cursor = call(kolu, "watch_changes")["cursor"]

    stub.report("awaiting")
    met = call(kolu, "watch_next", name="q")["met"]
    (event,) = met["events"]
    assert set(event) == {"seq", "id", "kind", "at", "intent", "attention", "dialog"}
    assert set(met) == {"events", "dropped", "ackAfter", "elapsedMs"}
    assert (event["kind"], event["id"], met["dropped"], met["ackAfter"]) == ("asking", stub.id, 0, event["seq"])
    assert call(kolu, "watch_next", name="q")["met"]["events"] == [event]
    assert call(kolu, "agent_urgency")["awaitingIds"] == [before.id, stub.id]

    stub.reach("waiting")
    spoke_at = time.time() * 1000
    stub.say("more")
    (finished,) = call(kolu, "watch_next", name="q", after=met["ackAfter"])["met"]["events"]
    assert finished["kind"] == "finished" and finished["at"] >= spoke_at + 4990
    stub.say("a person types")
    kolu.see(stub.id, "types")
    assert call(kolu, "agent_urgency") == {"awaitingIds": [before.id], "finishedIds": [stub.id],
                                           "workingIds": [], "lingerIds": []}
    kolu("kill", stub.id)
    assert fields_of(drain(kolu, "q"), "kind", "intent") == [("finished", "a job"), ("gone", "a job")]

    changes = call(kolu, "watch_changes", after=cursor, urgency=True)["events"]
    assert [e["urgency"] for e in changes if e["kind"] == "urgency"] == ["awaiting", "linger", "finished", "none"]
    assert ("urgency",) not in fields_of(call(kolu, "watch_changes", after=cursor)["events"], "kind")


def test_a_worker_that_is_lost_is_reported_once_however_it_goes(kolu):
    def next_events():
        until(lambda: call(kolu, "watch_next", name="q", timeoutMs=100).get("met"), "an event")
        return fields_of(drain(kolu, "q"), "kind", "reason")

    agents = Standins(kolu)
    stub, worker = StubAgent(kolu, "working"), agents.start()
    agents.submit(worker, "mock:until=never")
    agents.reach(worker, "thinking")
    call(kolu, "watch_open", name="q")
    for between in ([], ["sleep"]):
        os.kill(kolu.record(stub.id)["pid"], signal.SIGKILL)
        assert next_events() == [("gone", "parked")]
        for verb in [*between, "kill" if between else "wake"]:
            kolu(verb, stub.id)

    kolu.crash("padi")
    agents.signal(worker, signal.SIGKILL)
    assert next_events() == [("gone", "agent-left")]
    kolu("kill", worker)
    assert next_events() == [("gone", "ended")]


def test_an_agent_that_quits_after_its_turn_has_finished_and_one_put_to_sleep_makes_no_event(kolu):
    quitter, sleeper = StubAgent(kolu, "working"), StubAgent(kolu, "working")
    call(kolu, "watch_open", name="q")
    kolu("sleep", sleeper.id)
    quitter.reach("waiting")
    quitter.say("\033]7501;state=clear\a")
    until(lambda: not kolu.record(quitter.id)["agent"])
    # A cursor that did not come from this queue acknowledges nothing.
    foreign = call(kolu, "watch_changes")["cursor"]
    met = call(kolu, "watch_next", name="q", after=foreign, timeoutMs=1)["met"]
    assert fields_of(met["events"], "kind", "id") == [("finished", quitter.id)]


def test_the_same_filter_keeps_the_queue_and_another_empties_it(kolu):
    a, b = StubAgent(kolu, "awaiting", "--name", "a"), StubAgent(kolu, "waiting")
    call(kolu, "watch_open", name="q", ids=["a", b.id], heldForMs=0, token=7)
    assert not call(kolu, "watch_open", name="q", ids=["a", b.id], heldForMs=0, token=7)["reattached"]
    first, second = call(kolu, "watch_next", name="q")["met"]["events"]
    call(kolu, "watch_next", name="q", after=first["seq"])
    kolu("kill", b.id)
    assert call(kolu, "watch_open", name="q", ids=[b.id, a.id[:8], a.id], states=["waiting", "awaiting"]) == {
        "name": "q", "acknowledged": first["seq"], "reattached": True}
    assert call(kolu, "watch_next", name="q")["met"]["events"] == [second]

    assert not call(kolu, "watch_open", name="q", states=["working"])["reattached"]
    with Wire(kolu.status()["padi"]["socket"]) as waiting:
        waiting.request("watch_next", name="q")
        waiting.call("status")  # this shows that padi has received the request above
        call(kolu, "watch_open", name="q", states=["awaiting"])
        assert fields_of(waiting.receive()[3]["met"]["events"]) == [("snapshot", a.id, "awaiting")]
        drain(kolu, "q")
        waiting.request("watch_next", name="q")
        waiting.call("status")
        assert call(kolu, "watch_close", name="q") == {}
        assert waiting.receive()[2]["kind"] == "unknown-watch"
    assert call(kolu, "watch_close", name="q", retryAfterMs=5) == {}


def test_refusals_have_their_kinds_and_change_nothing(kolu):
    own = StubAgent(kolu, "awaiting")
    call(kolu, "watch_open", name="q", nagMs=3600000)
    for kind, args in [
            ("ignore-self-unresolvable", {"ignoreSelf": True}),
            ("muted-covers-include", {"ignoreIds": [own.id[:8]], "ids": [own.id]}),
            ("empty-ids", {"ids": []}), ("unknown-terminal", {"ids": [str(uuid.uuid4())]}),
            ("bad-argument", {"states": []}), ("bad-argument", {"states": ["idle"]}), ("bad-argument", {"nagMs": 0}),
            ("blank-field", {"name": " "}), ("too-large", {"name": "n" * 129})]:
        assert refusal(kolu, "watch_open", **{"name": "q", **args}) == kind, args
    for kind, variable in [("ignore-self-unresolvable", ""), ("ignore-self-invalid", own.id[:8]),
                           ("ignore-self-not-in-fleet", str(uuid.uuid4())), ("muted-covers-include", own.id)]:
        refused = kolu.run("surface", "watch_open", "--name", "q", "--ids", own.id, "--ignoreSelf", status=1,
                           env={"KAVAL_TERMINAL_ID": variable})
        assert json.loads(refused.stderr)["kind"] == kind
    assert refusal(kolu, "watch_next", name="other", timeoutMs=1) == "unknown-watch"
    assert refusal(kolu, "watch_close", name="other") == "unknown-watch"
    assert refusal(kolu, "watch_next", name="q", after=10 ** 15) == "bad-argument"
    assert fields_of(drain(kolu, "q")) == [("snapshot", own.id, "awaiting")]
    assert "nobody" in call(kolu, "watch_open", name="q", ignoreIds=["nobody"])["warnings"][0]


def test_a_queue_holds_the_newest_512_and_counts_only_what_was_never_delivered(kolu):
    stubs = [StubAgent(kolu, "awaiting") for _ in range(6)]
    call(kolu, "watch_open", name="q", nagMs=10)

    def overflowed(beyond):
        met = call(kolu, "watch_next", name="q")["met"]
        return met["dropped"] > beyond and met
    first = until(lambda: overflowed(0))
    # Nothing else takes sequence numbers here, so they count the events.
    assert [e["seq"] for e in first["events"]] == list(range(first["dropped"] + 1, first["dropped"] + 513))
    until(lambda: stored(kolu, "SELECT min(seq) FROM events")[0][0] > first["ackAfter"] + 1)
    for stub in stubs:
        stub.reach("working")
    kolu.crash("padi")
    second = call(kolu, "watch_next", name="q", after=first["ackAfter"])["met"]
    assert second["dropped"] == second["events"][0]["seq"] - first["ackAfter"] - 1 > 0
    assert stored(kolu, "SELECT count(*) FROM events") == [(512,)]

    stubs[0].report("waiting")
    third = call(kolu, "watch_next", name="q", after=second["ackAfter"])["met"]
    assert (third["dropped"], third["events"][0]["kind"]) == (0, "transition")


def test_the_numbers_of_queues_and_of_feeds_are_bounded(kolu):
    kolu("ls")
    with Wire(kolu.status()["padi"]["socket"]) as wire:
        for n in range(64):
            wire.call("watch_open", name=f"q{n}")
        assert refusal(kolu, "watch_open", name="more") == "too-many-watches"
        assert wire.call("watch_open", name="q0", nagMs=5)["name"] == "q0"
        cursors = [wire.call("watch_states", nagMs=n + 1)["cursor"] for n in range(70)]
        assert stored(kolu, "SELECT count(*) FROM queues") == [(128,)]
        for n in range(6, 70):
            wire.request("watch_states", nagMs=n + 1, after=cursors[n])
        with pytest.raises(Refused, match="64 feeds"):
            wire.call("watch_changes")


def test_a_queue_keeps_the_daemons_up_and_outlasts_their_stop(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "400"
    terminal = kolu.program(["cat"])
    call(kolu, "watch_open", name="q")
    pids = kolu.pids()
    kolu("kill", terminal)
    time.sleep(1)  # the length of the observation
    assert alive(pids["padi"])
    feed = Feed(kolu)
    kolu("stop")
    feed.end(1)
    assert fields_of(drain(kolu, "q"), "kind", "id") == [("gone", terminal)]
    pids = kolu.pids()
    call(kolu, "watch_close", name="q")
    until(lambda: not alive(pids["padi"]), "padi to leave")


def test_with_nobody_watching_nothing_is_written_and_a_feed_expires(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "200"
    stub = StubAgent(kolu, "awaiting")
    stub.reach("waiting")
    assert kolu.json("inbox") == [] and not list(kolu.machine.glob("watch.db*"))

    feed = Feed(kolu, "--nag", "50")
    feed.see(3)
    feed.end()
    until(lambda: stored(kolu, "SELECT (SELECT count(*) FROM queues) + (SELECT count(*) FROM events) "
                               "+ (SELECT count(*) FROM terminals)") == [(0,)], "the feed to expire")
    log = (kolu.machine / "watch.db-wal").read_bytes()
    stub.reach("working")
    stub.reach("waiting")
    assert (kolu.machine / "watch.db-wal").read_bytes() == log


def test_watches_without_events_wake_no_process(kolu):
    StubAgent(kolu, "awaiting")
    call(kolu, "watch_open", name="q")
    feeds = [Feed(kolu), Feed(kolu, "--nag", "1h")]
    pids = [kolu.pids()["padi"], *(feed.child.pid for feed in feeds)]
    until_none_wakes(pids)


def ruin_the_file(kolu):
    (kolu.machine / "watch.db").write_bytes(b"not a database " * 500)


def drop_a_table(kolu):
    stored(kolu, "DROP TABLE events")


def garble_the_rows(kolu):
    for table in "queues", "events", "terminals":
        stored(kolu, f"UPDATE {table} SET body = x'df7fffffff00'")


def make_it_newer(kolu):
    stored(kolu, "PRAGMA user_version = 99")


@pytest.mark.parametrize("damage", [ruin_the_file, drop_a_table, garble_the_rows, make_it_newer])
def test_a_bad_file_loses_the_queues_but_stops_nothing_and_reuses_no_number(kolu, damage):
    stub = StubAgent(kolu, "awaiting")
    call(kolu, "watch_open", name="q", heldForMs=0)
    (old,) = drain(kolu, "q")
    with kolu.without_padi():
        damage(kolu)
        content = (kolu.machine / "watch.db").read_bytes()

    assert refusal(kolu, "watch_next", name="q") == "unknown-watch"
    call(kolu, "watch_open", name="q", heldForMs=0)
    (new,) = drain(kolu, "q")
    assert new["id"] == stub.id and new["seq"] > old["seq"]
    if damage is not garble_the_rows:
        assert (kolu.machine / ("watch.db" if damage is make_it_newer else "watch.db.damaged")).read_bytes() == content


def drop_the_trigger(kolu):
    stored(kolu, "DROP TRIGGER full")


@pytest.mark.parametrize("sequel", [drop_the_trigger, ruin_the_file])
def test_what_cannot_be_written_is_not_delivered_and_not_lost(kolu, sequel):
    stub = StubAgent(kolu, "working")
    call(kolu, "watch_open", name="q")
    stored(kolu, "CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no room'); END")
    stub.reach("awaiting")
    with pytest.raises(Refused, match="no room"):
        call(kolu, "watch_next", name="q")
    sequel(kolu)
    (event,) = call(kolu, "watch_next", name="q")["met"]["events"]
    kolu.crash("padi")
    assert drain(kolu, "q") == [event]


def test_numbers_skip_what_a_power_cut_may_have_lost(kolu):
    stub = StubAgent(kolu, "working")
    call(kolu, "watch_open", name="q")
    with kolu.without_padi():
        stored(kolu, "UPDATE counter SET boot_id = 'an earlier one'")
    stub.report("awaiting")
    assert call(kolu, "watch_next", name="q")["met"]["ackAfter"] > 1000000
