"""padi's file operations fail in turn, during each verb that changes what is stored.

A round fails the Nth operation, alone or with all that follow. Then the faults end, and padi is killed before it can
try again. The next padi must have every terminal, screen and value of --env, as the verb's answer said, and no trace
of one that was killed.
The rounds go on until the verb has no Nth operation.
"""
import errno
import os
import shutil
import signal
import sqlite3
import uuid
from contextlib import closing, suppress

import pytest

from disk_faults import FOREVER, Disk
from harness import SANITIZED, alive, until
from traces import traces
from wire import Refused, Wire

pytestmark = pytest.mark.also_plain  # for STRIDE
# A round costs several times as much under a sanitizer, so there only every seventh operation is failed.
STRIDE = 7 if SANITIZED else 1


class Rig:
    """A padi whose disk can fail, and what its terminals should be: their states and screens, by name."""

    def __init__(self, kolu, has_env=False):
        self.kolu, self.disk, self.has_env = kolu, Disk(kolu), has_env
        kolu.env["SHELL"] = "/bin/sh"
        kolu.pids()
        self.socket = kolu.status()["padi"]["socket"]
        self.wire = Wire(self.socket)
        self.states, self.marks, self.marks_made = {}, {}, 0
        self.may_keep_aside = self.has_killed = False
        for name in "running", "asleep":
            self.create(name)
        self.call("lifecycle_sleep", id="asleep")
        self.states["asleep"] = "sleeping"

    def call(self, method, **args):
        return self.wire.call(method, **args)

    def attempt(self, method, **args):
        """Return the verb's result, or None if it failed with a message that names the cause."""
        try:
            return self.call(method, **args)
        except Refused as refusal:
            assert self.disk.control.failed and str(self.kolu.root) in str(refusal), refusal
            return None

    def creation(self, name):
        return {"name": name, "placement": {"kind": "toplevel"}, "env": [f"KEY=value-of-{name}"] * self.has_env}

    def create(self, name):
        self.call("lifecycle_create", **self.creation(name))
        self.states[name], self.marks[name] = "active", []
        self.mark(name)

    def mark(self, name):
        """Print a line on the terminal's screen that is not on the disk yet."""
        self.marks_made += 1
        sent = self.call("lifecycle_sendInput", id=name, text=f"echo mark''$KEY-{self.marks_made}.\r", paste=False)
        self.marks[name].append(f"mark{f'value-of-{name}' * self.has_env}-{self.marks_made}.")
        assert self.call("wait_outputMatch", id=name, pattern=self.marks[name][-1], since=sent["offset"])["met"]

    def record(self, name):
        return self.call("terminals_get", id=name)

    def reconnect(self):
        def connect():
            with suppress(OSError, AssertionError):
                wire = Wire(self.socket)
                return wire.call("status") and wire
            if self.kolu.run("ls", status=None).returncode:
                self.disk.repair()  # a padi that cannot read even its lock file does not start

        self.wire.socket.close()
        self.wire = until(connect, "a padi")

    def repair_and_restart(self):
        if not self.disk.control.failed:  # this call queues behind any writes that follow the verb's answer
            self.attempt("brain_log")
        self.disk.repair_and_crash(self.call("status")["pid"])
        self.reconnect()

    def listed_states(self):
        records = self.call("terminals_list", all=True, brief=True)["terminals"]
        return sorted((record.get("name", record["id"]), record["state"]) for record in records)

    def check(self):
        assert self.listed_states() == sorted(self.states.items())
        for name, marks in self.marks.items():
            text = self.call("screen_snapshot", id=name)["text"]
            assert [mark for mark in marks if mark not in text] == []
        if self.has_killed:
            until(lambda: not traces(self.kolu, "subject"), "the kill to be finished")
        # padi must not mistake a failed read for a damaged file.
        for pattern in "*.damaged*", "notice-*", "screens/*.unreadable*":
            assert self.may_keep_aside or not list(self.kolu.machine.glob(pattern))

    def bring_to(self, state):
        """Bring the terminal named "subject" to that state. If it has to run, give it new output."""
        if "subject" not in self.states:
            self.create("subject")
        if self.states["subject"] != "active":
            self.call("lifecycle_wake", id="subject")
        self.mark("subject")
        if state == "sleeping":
            self.call("lifecycle_sleep", id="subject")
        self.states["subject"] = state


def create(rig, arm):
    if rig.states.pop("subject", None):
        rig.call("lifecycle_kill", id="subject")
    arm()
    if rig.attempt("lifecycle_create", **rig.creation("subject")):
        rig.states["subject"] = "active"


def kill(rig, arm, state="active"):
    rig.bring_to(state)
    pid = rig.record("subject")["pid"]
    arm()
    rig.call("lifecycle_kill", id="subject")  # a kill succeeds without the disk
    assert not alive(pid)
    del rig.states["subject"], rig.marks["subject"]
    rig.has_killed = True


def kill_sleeping(rig, arm):
    kill(rig, arm, "sleeping")


def sleep(rig, arm):
    rig.bring_to("active")
    pid = rig.record("subject")["pid"]
    arm()
    if rig.attempt("lifecycle_sleep", id="subject"):
        rig.states["subject"] = "sleeping"
    assert alive(pid) == (rig.states["subject"] == "active")


def wake(rig, arm):
    rig.bring_to("sleeping")
    arm()
    if rig.attempt("lifecycle_wake", id="subject"):
        rig.states["subject"] = "active"


def restore(rig, arm):
    """The faults begin before the terminal dies, so that its last screen may be only in memory."""
    rig.bring_to("active")
    pid = rig.record("subject")["pid"]
    arm()
    os.kill(pid, signal.SIGKILL)
    rig.call("wait_exit", id="subject")
    (outcome,) = rig.call("lifecycle_restore")["restored"]
    rig.states["subject"] = "parked" if "error" in outcome else "active"


def upgrade(rig, arm):
    rig.mark("running")
    old = rig.call("status")["pid"]
    arm()
    if rig.attempt("upgrade", directory=str(rig.kolu.bin)) is not None:
        assert rig.wire.receive() is None
        rig.reconnect()
        until(lambda: not alive(old) or rig.call("status")["pid"] == old, "one of the two to leave")


def sweep(rig, verb, error, lasting, step=1):
    """Fail every step-th operation in turn, and return the number of rounds. With a step, the lasting failures start
    one operation later than the single ones, to cover more."""
    rounds, stride = 0, step * STRIDE
    for number in range(1 + (lasting and step > 1), FOREVER, stride):
        try:
            verb(rig, lambda: rig.disk.fail(error, number, FOREVER if lasting else number))
            rig.repair_and_restart()
            rig.check()
        except (AssertionError, Refused) as failure:
            raise AssertionError(f"after failing operation {number}: {rig.disk.control.first_failure}") from failure
        finally:
            rig.disk.repair()
        if not rig.disk.control.failed:
            break
        rounds += 1
    assert rounds * stride >= 3
    return rounds


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "lasting"])
@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EIO], ids=["ENOSPC", "EIO"])
@pytest.mark.parametrize("verb", [create, kill, kill_sleeping, sleep, wake, restore, upgrade])
def test_no_failed_operation_loses_a_terminal_or_brings_one_back(kolu, record_property, verb, error, lasting):
    # Most of a kill's operations are SQLite's, as it writes the database anew.
    step = {kill: 2, kill_sleeping: 3}.get(verb, 1) if error == errno.EIO else 1
    rig = Rig(kolu, has_env=verb in (create, kill, kill_sleeping, wake))
    record_property("operations failed", sweep(rig, verb, error, lasting, step))
    kolu("stop", "--kill-terminals")
    assert {path.name for path in kolu.machine.glob("screens/*")} == set(kolu.records())


@pytest.mark.parametrize("error, lasting", [(errno.ENOSPC, True), (errno.EIO, False)], ids=["ENOSPC", "EIO"])
def test_no_failed_operation_breaks_a_recovery(kolu, record_property, error, lasting):
    rig = Rig(kolu)
    rig.create("subject")
    database, backup = kolu.machine / "padi.db", kolu.machine / "backups/padi-29990101T000000Z.db"
    backup.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(database)) as db:
        db.execute("VACUUM INTO ?", [str(backup)])
    kill(rig, lambda: None)
    rig.may_keep_aside = True

    def recover(rig, arm):
        with kolu.without_padi():
            database.write_bytes(b"ruined")
            for aside in kolu.machine.glob("padi.db.damaged*"):
                aside.unlink()
            arm()
        rig.reconnect()

    record_property("operations failed", sweep(rig, recover, error, lasting))
    assert database.with_name("padi.db.damaged").read_bytes() == b"ruined"


VERSION_2 = """id name intent parent_id launch argv env start_directory created_at state pid start_ticks boot_id
    ended_at ending_kind ending_value acknowledged saved_directory saved_cols saved_rows saved_offset saved_activity_at
    pinned interface inherited branch command launched_at agent_kind agent_session agent_directory agent_argv agent_env
    agent_pid agent_start_ticks last_agent_command notice""".split()


def test_no_failed_operation_breaks_the_move_of_values_out_of_an_older_database(kolu, record_property):
    rig = Rig(kolu, has_env=True)
    database, older, backup = (kolu.machine / "padi.db", kolu.home / "older.db",
                               kolu.machine / "backups/padi-20200101T000000Z.db")
    with closing(sqlite3.connect(older, isolation_level=None)) as db:
        db.execute("ATTACH ? AS present", [str(database)])
        db.executescript(f"""
            PRAGMA secure_delete = OFF; PRAGMA user_version = 2;
            CREATE TABLE terminals ({", ".join(VERSION_2)}, PRIMARY KEY (id)) WITHOUT ROWID;
            INSERT INTO main.terminals SELECT {", ".join(VERSION_2)} FROM present.terminals;
            UPDATE main.terminals SET env = CAST('KEY=value-of-' || name AS BLOB);
            INSERT INTO main.terminals (id, name, launch, env, created_at, state)
                VALUES ('{uuid.UUID(int=1)}', 'doomed', 0, CAST('KEY=value-of-doomed' AS BLOB), 1, 4)""")
        with_doomed = older.read_bytes()
        db.execute("DELETE FROM main.terminals WHERE name = 'doomed'")
    expected = {f"env/{rig.record(name)['id']}": {f"KEY=value-of-{name}"} for name in rig.states}

    def await_move():
        until(lambda: traces(kolu, "KEY=value-of-[a-z]+|doomed") == expected, "the values to move")

    def migrate(rig, arm):
        await_move()
        with kolu.without_padi():
            for file in kolu.machine.glob("padi.db*"):
                file.unlink()
            shutil.rmtree(kolu.machine / "env")
            shutil.copy(older, database)
            backup.parent.mkdir(exist_ok=True)
            backup.write_bytes(with_doomed)
            arm()
        rig.reconnect()
        until(lambda: rig.disk.control.failed or b"value-of" not in backup.read_bytes(), "the migration")

    record_property("operations failed", sweep(rig, migrate, errno.EIO, lasting=True, step=17))
    await_move()
    rig.call("lifecycle_wake", id="asleep")
    rig.mark("asleep")
