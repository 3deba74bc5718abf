"""A conversation outlasts its agent's own clean-up for as long as a terminal can return to it."""
import json
import shutil
import signal
import stat
import time
from datetime import datetime

import pytest

from harness import paths_under, until
from retention import age, copied, copy_folder, transcripts
from standins import Standins
from test_restore import converse

both = pytest.mark.parametrize("name", ["claude", "gemini"])


@pytest.fixture
def agents(kolu):
    kolu.env["KOLU_TEST_COPY_MS"] = "600000"
    return Standins(kolu)


def asleep(agents, *argv, **options):
    terminal, session = converse(agents, *argv, **options)
    assert "notice" not in agents.kolu.json("sleep", terminal)
    (own,) = transcripts(agents.kolu.home, session)
    return terminal, session, own


def resumes(agents, terminal, session):
    assert "notice" not in agents.kolu.json("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)


@both
def test_a_wake_puts_back_what_the_agent_has_deleted(kolu, agents, name):
    terminal, session = converse(agents, name)
    (own,) = transcripts(kolu.home, session)
    extra = own.parent / session / "subagents" / "one.jsonl"
    extra.parent.mkdir(parents=True)
    extra.write_text("a subagent")
    (extra.parent / "link").symlink_to(kolu.home / ".bashrc")
    kolu("sleep", terminal)
    text = own.read_text()
    assert copied(kolu, terminal, session) == text and own.stat().st_nlink == 1
    assert {stat.S_IMODE(path.lstat().st_mode) for path in paths_under(kolu.machine / "turns")} == {0o600, 0o700}

    kolu("stop")
    shutil.rmtree(kolu.home / f".{name}")
    resumes(agents, terminal, session)
    assert own.read_text().startswith(text) and list(extra.parent.iterdir()) == [extra]
    assert extra.read_text() == "a subagent"


@both
@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_woken_conversation_counts_as_just_used(kolu, agents, name, is_deleted):
    terminal, session, own = asleep(agents, name)
    age(own, *transcripts(kolu.machine, session))
    rows = len(own.read_text().splitlines())
    if is_deleted:
        own.unlink()
    resumes(agents, terminal, session)
    assert time.time() - own.stat().st_mtime < 3600
    if name == "gemini":
        renewed = json.loads(own.read_text().splitlines()[rows])["$set"]["lastUpdated"]
        assert 0 < time.time() - datetime.fromisoformat(renewed.replace("Z", "+00:00")).timestamp() < 3600


def test_a_conversation_that_went_on_elsewhere_is_not_overwritten(kolu, agents):
    terminal, session, own = asleep(agents, "claude")
    own.write_text(text := own.read_text().replace("milk", "eggs") + "{}\n")
    resumes(agents, terminal, session)
    assert own.read_text() == text
    until(lambda: copied(kolu, terminal, session) == text)


@both
@pytest.mark.parametrize("how", ["park", "power cut"])
def test_no_padi_is_needed_between_a_parking_and_the_clean_up(kolu, agents, name, how):
    terminal, session = converse(agents, name)
    (own,) = transcripts(kolu.home, session)
    if how == "park":
        kolu("stop", "--park")
    else:
        until(lambda: copied(kolu, terminal, session))
        agents.submit(terminal, "and the eggs")
        until(lambda: "You said: and the eggs" in copied(kolu, terminal, session))
        kolu.cut_power()
    text = own.read_text()
    own.unlink()
    assert kolu("restore").split() == [terminal]
    agents.reach(terminal, "waiting", sessionId=session)
    assert own.read_text().startswith(text)


def test_a_killed_agent_gets_its_conversation_back_too(kolu, agents):
    terminal, session = converse(agents, "claude")
    until(lambda: copied(kolu, terminal, session))
    agents.signal(terminal, signal.SIGKILL)
    agents.lose(terminal)
    kolu.see(terminal, "Killed")
    transcripts(kolu.home, session)[0].unlink()
    until(lambda: kolu("restore"))
    agents.reach(terminal, "waiting", sessionId=session)


def test_a_sleeper_without_a_copy_gets_one_from_the_next_padi(kolu, agents):
    terminal, session, own = asleep(agents, "claude", create=("--env", f"CLAUDE_CONFIG_DIR={kolu.home}/caf\xe9 100%"))
    kolu("stop")
    shutil.rmtree(kolu.machine / "turns")
    kolu.record(terminal)
    until(lambda: copied(kolu, terminal, session))
    own.unlink()
    resumes(agents, terminal, session)


def test_the_copy_goes_when_the_terminal_leaves_the_conversation(kolu, agents):
    terminal, first = converse(agents, "claude")
    until(lambda: copied(kolu, terminal, first))
    agents.submit(terminal, "/clear")
    agents.submit(terminal, "another")
    second = until(lambda: (session := agents.agent(terminal).get("sessionId")) != first and session)
    until(lambda: copied(kolu, terminal, second))
    assert not transcripts(kolu.machine, first)
    agents.submit(terminal, "/exit")
    until(lambda: not copy_folder(kolu, terminal).exists())


@pytest.mark.parametrize("name", ["codex", "opencode"])
def test_an_agent_that_deletes_nothing_gets_no_copy(kolu, agents, name):
    terminal, _ = converse(agents, name)
    assert "notice" not in kolu.json("sleep", terminal) and not copy_folder(kolu, terminal).exists()


def test_save_no_keeps_no_new_copy(kolu, agents):
    earlier, kept, _ = asleep(agents, "claude")
    kolu("stop")
    terminal, session = converse(agents, "claude")
    until(lambda: copied(kolu, terminal, session))
    kolu.configure("[history]\nsave = no\n")
    assert "notice" not in kolu.json("sleep", terminal) and not copy_folder(kolu, terminal).exists()
    kolu("stop")
    kolu("sleep", earlier)
    assert copied(kolu, earlier, kept) and not copy_folder(kolu, terminal).exists()


def test_a_copy_that_fails_is_reported_and_does_not_stop_a_sleep(kolu, agents):
    kolu.shell()
    (kolu.machine / "turns").touch()
    terminal, session = converse(agents, "claude")
    assert "no full copy of the conversation" in kolu.run("sleep", terminal).stderr
    record = kolu.record(terminal)
    assert record["state"] == "sleeping" and "Not a directory" in record["notice"]
    (kolu.machine / "turns").unlink()
    assert "notice" not in kolu.json("sleep", terminal) and copied(kolu, terminal, session)


@pytest.mark.parametrize("obstacle", ["link", "newer", "damaged"])
def test_a_copy_that_cannot_be_put_back_stops_the_wake_and_stays(kolu, agents, obstacle):
    terminal, session, own = asleep(agents, "claude")
    index, elsewhere = copy_folder(kolu, terminal) / "index.json", kolu.home / "elsewhere"
    sound = index.read_text()
    shutil.rmtree(own.parent)
    elsewhere.mkdir()
    if obstacle == "link":
        own.parent.symlink_to(elsewhere)
    else:
        index.write_text('{"version": 2}' if obstacle == "newer" else "{")
    assert "cannot be put back" in kolu.refusal("wake", terminal)
    assert kolu.record(terminal)["state"] == "sleeping" and not list(elsewhere.iterdir())
    own.parent.unlink(missing_ok=True)
    index.write_text(sound)
    resumes(agents, terminal, session)
