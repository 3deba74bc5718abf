"""`kolu watch` and `kolu inbox`."""
import json
import re
import signal
import subprocess
import time
import uuid

import pytest

from harness import python, until
from watching import Feed, StubAgent, call, fields_of, phase

CLOCK = r"\d\d:\d\d:\d\d"


@pytest.mark.core
def test_the_change_feed_has_the_current_terminals_and_then_each_change(kolu):
    old = StubAgent(kolu, "working", "--intent", "was there")
    feed = Feed(kolu)
    first = feed.see()
    assert (first["kind"], first["id"], first["intent"], phase(first["agent"])) == (
        "terminal", old.id, "was there", "working")
    assert set(first) == {"kind", "seq", "live", *kolu.record(old.id)}

    new = kolu.shell()
    feed.see(kind="terminal", id=new)
    kolu("rename", new, "named")
    feed.see(id=new, name="named")

    def activity():
        return [event["activity"] for event in feed.all(id=new, kind="activity")]

    def type_until_active():
        kolu.type(new, "true")  # repeated, as output that padi learns of a second late does not count as activity
        return activity()[-1:] == [True]
    until(type_until_active)
    until(lambda: activity()[-1] is False)
    until(type_until_active)
    assert set(feed.all(id=new, kind="activity")[-1]) == {"kind", "seq", "id", "name", "activity"}
    kolu.type(new, "exit 3")
    assert set(feed.see(kind="removed", id=new)) == {"kind", "seq", "id", "name"}
    assert feed.all(kind="terminal", id=new)[-1]["exit"] == {"code": 3}

    kolu("kill", new)
    kolu("kill", old.id)
    feed.see(kind="removed", id=old.id)
    assert feed.end() == "" and len(feed.all(kind="removed")) == 2
    seqs = [event["seq"] for event in feed.events]
    assert seqs == sorted(set(seqs))


def test_the_text_of_both_feeds(kolu):
    subprocess.run(["git", "init", "-q", "-b", "topic", kolu.home / "shop"], check=True, env=kolu.env)
    stub = StubAgent(kolu, "awaiting", "--intent", "two\nlines \033[2J", "--cwd", kolu.home / "shop")
    until(lambda: kolu.record(stub.id)["git"])
    changes, states = Feed(kolu, text=True), Feed(kolu, "--states", "awaiting", text=True)
    assert re.fullmatch(rf"{CLOCK} {{12}}heartbeat\n", changes.first)

    def has(feed, text):
        until(lambda: any(re.fullmatch(rf"{CLOCK}  {stub.id[:8]}  {text}", line) for line in feed.events),
              lambda: f"{text} in {feed.events}")
    has(states, r"snapshot  awaiting  \d+s  two lines  \[2J")
    has(changes, "active  shop·topic  stub · awaiting(  ●)?")
    until(lambda: stub.say("x") or time.sleep(1.2) or any("● busy" in line for line in changes.events))
    has(changes, "● busy")
    has(changes, "○ idle")
    kolu("kill", stub.id)
    has(changes, r"\(gone\)")


@pytest.mark.core
def test_supervision_has_a_snapshot_and_then_the_wanted_transitions(kolu):
    parent = StubAgent(kolu, "awaiting")
    child = kolu("create", "--parent", parent.id, "--intent", "helps", "--no-shell", "--", "sh", "-c",
                 r"printf '\033]7501;state=done:app=x\a'; exec sleep 600").strip()
    until(lambda: phase(kolu.record(child)["agent"]))
    busy = StubAgent(kolu, "working")
    feed, only_work = Feed(kolu, "--held-for", "0"), Feed(kolu, "--states", " WORKING")
    assert set(feed.see(id=parent.id)) == {"seq", "id", "kind", "state", "since", "at", "attention", "dialog"}
    assert fields_of([feed.see(id=child)], "parentId", "intent") == [(parent.id, "helps")]

    parent.reach("working")
    kolu("kill", child)
    busy.reach("waiting")
    event = feed.see(id=busy.id)
    assert 0 <= event["at"] - event["since"] and abs(event["at"] - time.time() * 1000) < 600000
    assert fields_of(feed.events) == [("snapshot", parent.id, "awaiting"), ("snapshot", child, "waiting"),
                                      ("transition", busy.id, "waiting")]
    only_work.see(2)
    assert fields_of(only_work.events) == [("snapshot", busy.id, "working"), ("transition", parent.id, "working")]


def test_a_hold_times_the_state_and_not_the_output_and_nags_end_with_it(kolu):
    stub, other = StubAgent(kolu, "working"), StubAgent(kolu, "working")
    never, feed = Feed(kolu, "--held-for", "1h"), Feed(kolu, "--held-for", "400ms", "--nag", "150")
    stub.reach("awaiting")
    until(lambda: stub.say("chatter") or len(feed.all(kind="nag")) >= 3)
    stub.reach("working")
    other.reach("waiting")
    feed.see(2, id=other.id, kind="nag")

    held, *nags = feed.all(id=stub.id)
    assert held["kind"] == "transition" and held["at"] - held["since"] >= 400
    assert {(nag["kind"], nag["since"]) for nag in nags} == {("nag", held["since"])}
    assert all(later["at"] - earlier["at"] >= 150 for earlier, later in zip([held, *nags], nags))
    assert nags[-1]["seq"] < feed.see(id=other.id)["seq"]
    assert never.events == []


def test_a_turn_too_quick_to_see_is_reported_but_a_repeated_signal_is_not(kolu):
    stub, marker = StubAgent(kolu, "waiting"), StubAgent(kolu, "working")
    feed = Feed(kolu, "--states", "waiting,awaiting")
    stub.report("waiting")
    stub.say("repeated")
    kolu.see(stub.id, "repeated")
    marker.reach("waiting")
    feed.see(id=marker.id)
    assert len(feed.all(id=stub.id)) == 1

    kolu("send", stub.id, "a prompt")
    stub.say("\033]7501;state=working:app=stub\a\033]7501;state=done:app=stub\a")
    feed.see(id=stub.id, kind="transition", state="waiting")
    stub.reach("awaiting", "first?")
    stub.reach("awaiting", "second?")
    feed.see(2, id=stub.id, state="awaiting")


def test_heartbeats_come_at_once_and_go_on(kolu):
    feed = Feed(kolu, "--heartbeat", "50ms")
    assert set(json.loads(feed.first)) == {"kind", "at"}
    assert feed.see(3, kind="heartbeat")["at"] - json.loads(feed.first)["at"] >= 3 * 50 - 2


@pytest.mark.parametrize("flags", [(), ("--states", "awaiting")])
def test_one_terminal_can_be_watched_and_others_ignored(kolu, flags):
    own, muted = StubAgent(kolu, "awaiting"), StubAgent(kolu, "awaiting", "--name", "muted")
    watched = StubAgent(kolu, "working")
    rest = Feed(kolu, *flags, "--ignore", "muted", "--ignore", uuid.uuid4(), "--ignore", "nobody", "--ignore-self",
                env={"KAVAL_TERMINAL_ID": own.id})
    one = Feed(kolu, *flags, watched.id[:8].upper())
    kolu("rename", muted.id, "renamed")
    for stub in own, muted:
        stub.reach("working")
        stub.reach("awaiting")
    watched.reach("awaiting")
    for feed in rest, one:
        until(lambda: [e for e in feed.events if "awaiting" in (e.get("state"), phase(e.get("agent")))])
        assert {event["id"] for event in feed.events} == {watched.id}
    assert re.fullmatch(r"kolu: no terminal matches 'nobody'.*\n", rest.end())


@pytest.mark.parametrize("args, env, words", [
    (("--states", "idle"), None, "working, awaiting or waiting"), (("--states", "waiting,"), None, "not a state"),
    (("--states", " "), None, "blank"), (("--ignore", ""), None, "blank"),
    (("--held-for", "-1"), None, "digits"), (("--held-for", "1.5s"), None, "digits"),
    (("--held-for", "s"), None, "digits"), (("--nag", "5w"), None, "ms, s, m, h or d"),
    (("--nag", "0"), None, "from 1ms"), (("--heartbeat", "0s"), None, "from 1ms"),
    (("--nag", "25d"), None, "2147483647"), (("--held-for", "9" * 30 + "d"), None, "2147483647"),
    (("--since", "x"), None, "--since"), (("a", "b"), None, "watch"),
    (("--ignore-self",), None, "not set"), (("--ignore-self",), {"KAVAL_TERMINAL_ID": "12"}, "not a terminal's id")])
def test_bad_flags_are_refused_before_connecting(kolu, args, env, words):
    assert words in kolu.refusal("watch", *args, env=env)
    assert not kolu.root.exists()


def test_what_only_padi_can_tell_is_refused_too(kolu):
    ids = [f"abcd000{n}-0000-4000-8000-000000000000" for n in (1, 2)]
    for terminal in ids:
        call(kolu, "lifecycle_create", id=terminal, placement={"kind": "toplevel"}, argv=["cat"], noShell=True)
    assert "no terminal matches" in kolu.refusal("watch", "nobody")
    assert "empty" in kolu.refusal("watch", "")
    assert "no terminal matches" in kolu.refusal("watch", uuid.uuid4())
    assert "ambiguous" in kolu.refusal("watch", "--ignore", "abcd")
    assert "also ignored" in kolu.refusal("watch", ids[0], "--ignore", ids[0][:8])
    assert "also ignored" in kolu.refusal("watch", ids[0], "--nag", "1m", "--ignore-self",
                                          env={"KAVAL_TERMINAL_ID": ids[0]})
    assert "not a terminal of this padi" in kolu.refusal("watch", "--ignore-self",
                                                         env={"KAVAL_TERMINAL_ID": str(uuid.uuid4())})


@pytest.mark.parametrize("flags", [(), ("--states", "awaiting")])
def test_since_carries_on_from_any_event_even_inside_a_snapshot(kolu, flags):
    stubs = [StubAgent(kolu, "awaiting") for _ in range(3)]
    Feed(kolu, *flags).end()
    first = Feed(kolu, *flags)
    stubs[0].reach("working")
    Feed(kolu, *flags).end()  # this feed's snapshot must not reach the other feed
    late = StubAgent(kolu, "awaiting")
    first.see(id=late.id)
    kolu.crash("padi")

    again = Feed(kolu, *flags, "--since", first.events[0]["seq"])
    count = len(first.events) - 1
    again.see(count)
    assert again.events[:count] == first.events[1:count + 1] and again.end() == ""
    assert {event["id"] for event in first.events[:3]} == {stub.id for stub in stubs}
    assert len(first.all(kind="snapshot")) == (3 if flags else 0)


def test_what_happens_while_nobody_reads_is_kept_and_a_gap_is_said(kolu):
    stub = StubAgent(kolu, "awaiting")
    feed = Feed(kolu, "--states", "awaiting,waiting")
    seq = feed.see()["seq"]
    feed.end()
    stub.reach("waiting")
    stub.reach("working")
    assert fields_of([Feed(kolu, "--held-for", "0", "--since", seq).see()]) == [("transition", stub.id, "waiting")]
    assert Feed(kolu, "--held-for", "0", "--since", 0).see(2)["state"] == "waiting"

    for since in seq, 10 ** 15:
        other = Feed(kolu, "--states", "working", "--since", since)
        assert other.see()["kind"] == "snapshot" and "may be missing" in other.end()


def test_a_spinner_and_a_flood_make_few_events_and_the_last_title_arrives(kolu):
    feed = Feed(kolu)
    began = time.monotonic()
    terminal = kolu.program(python("""
import time
for n in range(100):
    os.write(1, b"\\033]2;frame %d\\a" % n + b"flood " * 1000)
    time.sleep(0.02)
time.sleep(600)"""))
    until(lambda: [e for e in feed.all(id=terminal) if (e.get("foreground") or {}).get("title") == "frame 99"])
    assert len(feed.all(kind="terminal")) <= 10 + (time.monotonic() - began) / 5


def test_a_reader_that_stops_holds_nobody_up_and_is_told_what_it_lost(kolu):
    stub = StubAgent(kolu, "awaiting", "--intent", "x" * 60000)
    stuck, lively = Feed(kolu, "--nag", "10"), Feed(kolu, "--nag", "10")
    stuck.child.send_signal(signal.SIGSTOP)
    lively.see(len(lively.all(kind="nag")) + 150, kind="nag")
    assert kolu.record(stub.id)["state"] == "active"
    stuck.child.send_signal(signal.SIGCONT)
    stuck.see(2, kind="snapshot")
    assert "may be missing" in stuck.end()
    lively.end()  # or the teardown would read its pipe beside its thread


def test_sleep_and_wake_change_the_record_but_remove_nothing(kolu):
    terminal = kolu.shell()
    kolu.type(terminal, r"sh -c 'printf \"\\033]7501;state=blocked:app=x\\a\"; exec sleep 600'".replace('\\"', '"'))
    changes, states = Feed(kolu), Feed(kolu, "--nag", "1h")
    states.see(state="awaiting")
    call(kolu, "watch_open", name="turns")
    kolu("sleep", terminal)
    assert "agent" not in changes.see(state="sleeping")
    assert kolu.json("inbox") == [] and call(kolu, "agent_urgency")["awaitingIds"] == []
    seen = len(changes.all(state="active"))
    kolu("wake", terminal)
    changes.see(seen + 1, state="active")
    assert not changes.all(kind="removed") and len(states.events) == 1
    assert call(kolu, "watch_next", name="turns", timeoutMs=1)["result"] == "timeout"


def test_how_a_watch_ends(kolu):
    kolu.shell()
    piped = kolu.start("watch", "--nag", "1h", "--heartbeat", "1d")
    piped.stdout.readline()
    piped.stdout.close()
    assert piped.wait() == 0

    feed, bare = Feed(kolu), Feed(kolu, "--socket", kolu.status()["padi"]["socket"], env={"KOLU_PADI_STATE_DIR": ""})
    bare.child.send_signal(signal.SIGSTOP)
    kolu.crash_all()
    feed.see(state="parked")
    kolu("stop")
    bare.child.send_signal(signal.SIGCONT)
    assert feed.end(1).startswith("kolu: ") and "lost" in bare.end(1)
    assert not kolu.status()["padi"]


@pytest.mark.core
def test_the_inbox_has_the_awaiting_agents_oldest_first(kolu):
    empty = kolu.run("inbox")
    assert (empty.stdout, empty.stderr) == ("", "— no agent awaits an answer\n")
    stubs = [StubAgent(kolu, "working", "--name", f"p{n}", "--intent", f"job {n}") for n in range(4)]
    for n in 2, 0, 3:
        stubs[n].reach("awaiting", f"May I {n}?")
    stubs[1].reach("waiting")
    inbox = kolu.json("inbox")
    assert fields_of(inbox, "id", "name", "intent", "question") == [
        (stubs[n].id, f"p{n}", f"job {n}", f"May I {n}?") for n in (2, 0, 3)]
    assert inbox[0]["agent"]["state"] == "awaiting_user" and inbox[0]["since"] < inbox[1]["since"]
    head, first, *_ = kolu("inbox").splitlines()
    assert head.split() == ["ID", "NAME", "FOR", "REPO·BRANCH", "AGENT", "QUESTION"]
    assert re.fullmatch(rf"{stubs[2].id[:8]} +p2 +\d+[sm] +— +stub +May I 2\?", first)

    kolu.crash("padi")
    assert sorted(fields_of(kolu.json("inbox"), "id")) == sorted(fields_of(inbox, "id"))


def test_durations_are_read_and_shown_in_each_unit(kolu, tap):
    StubAgent(kolu, "awaiting")
    for held, nag, wanted in ("2s", "3m", (2000, 180_000)), ("4h", "5d", (14_400_000, 432_000_000)):
        Feed(kolu, "--socket", tap.path, "--held-for", held, "--nag", nag).end()
        assert (tap.asked["watch_states"]["heldForMs"], tap.asked["watch_states"]["nagMs"]) == wanted

    tap.edit = lambda result: [event.update(since=event["at"] - 42 * 60_000) for event in result.get("events", [])]
    feed = Feed(kolu, "--socket", tap.path, "--states", "awaiting", text=True)
    assert until(lambda: feed.events)[0].endswith("snapshot  awaiting  42m")


def test_activity_ends_after_about_a_second_of_silence(kolu):
    speaker = StubAgent(kolu)
    feed, spoke_at = Feed(kolu, speaker.id), time.monotonic()
    assert not feed.see()["live"]
    until(lambda: speaker.say("x") or feed.all(activity=True))
    feed.see(activity=False)
    assert time.monotonic() - spoke_at > 0.9
    until(lambda: speaker.say("x") or call(kolu, "watch_changes", ids=[speaker.id])["events"][0]["live"], "live")
