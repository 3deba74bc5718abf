"""Damage to what padi stores is never silent, and never made worse."""
import errno
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from disk_faults import Disk, preload
from harness import alive, until
from idleness import until_none_wakes
from repos import Repo
from standins import Standins
from test_backups import await_backup
from test_bad_input import in_private_mounts
from test_restore import converse, reach, stored
from watching import StubAgent, call, drain
from wire import Wire


@pytest.fixture
def disk(kolu):
    faulty = Disk(kolu)
    yield faulty
    faulty.repair()


def summary(kolu):
    return {terminal: (record.get("name"), record["state"]) for terminal, record in kolu.records().items()}


def warnings(kolu):
    return kolu.run("ls").stderr


def findings(kolu, status="problem"):
    """What doctor says of the stored files, as text."""
    result = kolu.json("doctor", status=None)["findings"]
    assert all(finding["remedy"] for finding in result if finding["status"] != "ok")
    return "\n".join(f["message"] for f in result if (f["check"], f["status"]) == ("storage", status))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sleeper(kolu, name):
    """A sleeping shell that shows =NAME."""
    terminal = kolu.shell("--name", name)
    kolu.evaluate(terminal, name)
    kolu("sleep", terminal)
    return terminal


def await_no_pending(kolu):
    until(lambda: not [*kolu.machine.glob("pending/*"), *kolu.runtime.glob("*/pending")], "the intents to go")


def with_nohup_child(kolu):
    terminal = kolu.shell("--name", "doomed")
    kolu.type(terminal, "nohup sh -c 'echo $$ >child; exec sleep 1000' >/dev/null 2>&1 &")
    child = kolu.home / "child"
    return terminal, int(until(lambda: child.exists() and child.read_text()))


# Kills and sleeps outlast padi.

@pytest.mark.parametrize("restart", ["KILL", "TERM", "upgrade"])
@pytest.mark.parametrize("verb", ["kill", "sleep"])
def test_success_is_reported_only_once_every_process_has_ended_even_across_a_restart(kolu, verb, restart):
    terminal, child = with_nohup_child(kolu)
    shell, padi = kolu.record(terminal)["pid"], kolu.pids()["padi"]
    client = kolu.start(verb, terminal)
    until(lambda: not alive(shell))
    if restart == "upgrade":
        call(kolu, "upgrade", directory=str(kolu.bin))
    else:
        os.kill(padi, signal.Signals["SIG" + restart])
    assert client.wait() == 0 and not alive(child)
    assert summary(kolu) == ({} if verb == "kill" else {terminal: ("doomed", "sleeping")})
    await_no_pending(kolu)


@pytest.mark.parametrize("verb, error", [("kill", 0), ("sleep", 0), ("kill", errno.ENOSPC), ("kill", errno.EIO)])
def test_the_next_padi_finishes_the_job_although_the_client_has_gone(kolu, disk, verb, error):
    terminal, child = with_nohup_child(kolu)
    shell, padi = kolu.record(terminal)["pid"], kolu.pids()["padi"]
    disk.fail(error)
    client = kolu.start(verb, terminal)
    until(lambda: not alive(shell))
    client.kill()
    disk.repair_and_crash(padi)
    kolu("ls")
    until(lambda: not alive(child), "the child's end")
    await_no_pending(kolu)
    assert kolu("restore") == ""
    assert summary(kolu) == ({} if verb == "kill" else {terminal: ("doomed", "sleeping")})


def test_a_kill_that_could_not_be_written_is_named_and_written_later(kolu, disk):
    kept, doomed = kolu.shell("--name", "kept"), sleeper(kolu, "doomed")
    with disk.failing(errno.ENOSPC):
        assert "No space left" in kolu.run("kill", doomed).stderr
        assert "No space left" in warnings(kolu) and doomed[:8] in findings(kolu)
    await_no_pending(kolu)
    until(lambda: not warnings(kolu), "the warning to go")
    until_none_wakes([kolu.pids()["padi"]])
    kolu.cut_power()
    assert summary(kolu) == {kept: ("kept", "parked")}


def test_a_kill_that_cannot_be_noted_anywhere_is_no_success(kolu, disk):
    terminal = kolu.shell()
    (sockets,) = kolu.runtime.iterdir()
    (sockets / "pending").write_text("in the way")
    with disk.failing(errno.EIO):
        assert "would bring the record back" in kolu.refusal("kill", terminal)
    (sockets / "pending").unlink()
    until(lambda: not warnings(kolu), "the kill to be written")
    kolu.crash("padi")
    assert not kolu.records()


@pytest.mark.parametrize("options", ["size=2m", "size=2m,nr_inodes=200"], ids=["blocks", "inodes"])
def test_a_kill_on_a_really_full_disk_outlasts_a_reboot(kolu, options):
    kolu.root.mkdir()
    *_, full, listed = in_private_mounts(kolu, f"""
        root=$KOLU_PADI_STATE_DIR
        mount -t tmpfs -o {options} tmpfs "$root"
        kolu create --toplevel --name doomed; kolu sleep doomed
        for _ in $(seq 20); do  # padi may free a temporary file after a fill
            cat /dev/zero >>"$root/filler"
            case {options} in *inodes*) for i in $(seq 200); do touch "$root/filler$i"; done; esac
            kolu doctor | grep -c 'problem.*is full' >"$HOME/full" && break
        done
        kolu kill doomed
        daemons=$(kolu status --json | sed -n 's/.*"pid": \\([0-9]*\\).*/\\1/p')
        kill -STOP $daemons; kill -KILL $daemons; rm -r "$XDG_RUNTIME_DIR"/* "$root"/filler*
        until kolu ls >/dev/null 2>&1; do :; done
        cat "$HOME/full"; kolu restore; kolu ls --all""")
    assert (full, listed) == ("1", "no terminals.")


def test_a_terminal_that_survives_a_kill_stays_and_is_saved_again(kolu):
    kolu.env["KOLU_TEST_HANGUP_MS"] = "3000"
    preload(kolu, "no_signals")
    terminal = kolu.shell()
    assert "record stays" in kolu.refusal("kill", terminal)
    await_no_pending(kolu)
    kolu.type(terminal, "cd /usr")
    kolu.evaluate(terminal, "survivor")
    until(lambda: stored(kolu, terminal, "saved_directory") == "/usr")
    screen, offset = kolu.machine / "screens" / terminal, kolu.record(terminal)["offset"]
    # An earlier save may have only the prompt. These bytes of the header are the offset that was saved.
    until(lambda: screen.exists() and int.from_bytes(screen.read_bytes()[24:32], "little") >= offset)
    kolu.cut_power()
    assert reach(kolu, terminal, "parked") and "=survivor" in kolu.lines(terminal)


# Saved screens.

def test_a_wake_on_a_full_disk_keeps_the_last_screen(kolu, disk):
    terminal = kolu.program(["sh", "-c", "read x; echo last words; exit 3"])
    with disk.failing(errno.ENOSPC):
        kolu.type(terminal, "")
        kolu.ending(terminal)
        assert "No space left" in kolu.refusal("wake", terminal)
        assert "last words" in kolu.lines(terminal) and "No space left" in findings(kolu)
        assert "not everything is on the disk" in kolu.refusal("stop")
    until((kolu.machine / "screens" / terminal).exists, "the screen to be saved, unasked")
    until(lambda: not warnings(kolu), "the warning to go")
    kolu.cut_power()
    assert kolu.record(terminal)["exit"] == {"code": 3}
    kolu("wake", terminal)
    assert "last words" in kolu.lines(terminal)


def test_a_running_terminals_record_and_screen_are_written_once_the_disk_allows(kolu, disk):
    terminal = kolu.shell()
    with disk.failing(errno.ENOSPC):
        kolu.evaluate(terminal, "quiet")
        kolu.type(terminal, "cd /usr")
        until(lambda: f"screens/{terminal}" in warnings(kolu), "a failed save")
    until(lambda: not warnings(kolu), "the warnings to go")
    kolu.cut_power()
    assert kolu.record(terminal)["cwd"] == "/usr" and "=quiet" in kolu.lines(terminal)


def cut_short(data):
    return data[:-5]


def flip_a_bit(data):
    return data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]


def make_newer(data):
    return data[:8] + b"\x63" + data[9:]


def make_too_old(data):
    return data[:8] + b"\x01" + data[9:]


@pytest.mark.parametrize("damage", [cut_short, flip_a_bit, make_newer, make_too_old])
def test_a_saved_screen_that_cannot_be_read_is_kept_aside_by_a_wake(kolu, damage):
    terminal = sleeper(kolu, "nap")
    file = kolu.machine / "screens" / terminal
    for suffix in ".unreadable", ".unreadable-2":
        file.write_bytes(content := damage(file.read_bytes()))
        assert str(file) in findings(kolu)
        aside = f"{file}{suffix}"
        assert aside in kolu.run("wake", terminal).stderr and aside in kolu.record(terminal)["notice"]
        kolu("sleep", terminal)
        assert file.with_suffix(suffix).read_bytes() == content and aside in findings(kolu)
    kolu("kill", terminal)
    assert not list(file.parent.iterdir()) and not findings(kolu)


def test_a_sleepers_missing_screen_is_named(kolu):
    terminal = sleeper(kolu, "nap")
    (kolu.machine / "screens" / terminal).unlink()
    assert "last screen is missing" in kolu.run("wake", terminal).stderr


def test_a_screen_is_on_the_disk_before_it_replaces_the_last(kolu, disk):
    def steps_seen():
        """List the steps of a sleep's save in order. A periodic save at the same time can hide one."""
        terminal = kolu.shell()
        until((kolu.machine / "screens" / terminal).exists, "the log to be at rest")
        (kolu.machine / "screens" / terminal).unlink()  # or the same screen would not be written again
        folder = f"/{kolu.machine.name}/screens"
        steps = {f"fsync {folder}/{terminal}.new": "flush", f"rename {folder}/{terminal}.new": "rename",
                 f"fsync {folder}": "flush folder"}
        order = []
        for number in range(1, 100):
            disk.fail(errno.ENOSPC, number)
            has_failed = kolu.run("sleep", terminal, status=None).returncode
            order.append(steps.get(disk.control.first_failure.decode()) if has_failed else None)
            disk.repair()
            if not has_failed:
                break
            kolu("rename", terminal, f"written {terminal[:8]}")
        kolu("kill", terminal)
        return [step for step in dict.fromkeys(order) if step]
    until(lambda: steps_seen() == ["flush", "rename", "flush folder"])


# The database.

def empty(database):
    os.truncate(database, 0)


def delete(database):
    database.unlink()


def delete_with_log(database):
    for file in database.parent.glob(database.name + "*"):
        file.unlink()


def overwrite(database):
    database.write_bytes(b"not a database " * 500)


def replace(database):
    with closing(sqlite3.connect(other := database.with_name("other"))) as db:
        db.execute("CREATE TABLE theirs (x)")
    other.rename(database)


DAMAGES = [empty, delete, delete_with_log, overwrite, replace]


def delete_the_log(database):
    database.with_name("padi.db-wal").unlink()


@pytest.mark.parametrize("damage", [*DAMAGES, delete_the_log])
def test_a_running_padi_writes_a_lost_database_anew_unasked(kolu, damage):
    running, asleep = kolu.shell("--name", "running"), sleeper(kolu, "asleep")
    damage(database := kolu.machine / "padi.db")
    content = database.read_bytes() if damage in (overwrite, replace) else None
    if damage is delete_the_log:
        until(database.with_name("padi.db-wal").exists)
        kolu("pin", running)
    else:
        until(lambda: "written every record anew" in warnings(kolu), "the notice")
        until(lambda: str(database) in findings(kolu, "note") and not findings(kolu), "the new file")
    kolu.cut_power()
    assert summary(kolu) == {running: ("running", "parked"), asleep: ("asleep", "sleeping")}
    assert not content or database.with_name("padi.db.damaged").read_bytes() == content


def test_a_change_just_after_the_loss_goes_into_the_new_database(kolu):
    terminal = kolu.shell("--name", "before")
    delete_with_log(kolu.machine / "padi.db")
    kolu("rename", terminal, "after")
    assert stored(kolu, terminal, "name") == "after"


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_database_lost_while_padi_was_down_is_recovered_from_the_newest_sound_backup(kolu, damage):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"
    running, asleep, killed = kolu.shell("--name", "running"), sleeper(kolu, "asleep"), sleeper(kolu, "killed")
    backup = await_backup(kolu, "running", "asleep", "killed")
    later = sleeper(kolu, "later")
    kolu("kill", killed)
    with kolu.without_padi():
        for other in set(backup.parent.iterdir()) - {backup}:
            other.unlink()
        backup.with_name("padi-29990101T000000Z.db").write_bytes(backup.read_bytes()[:5000])
        damage(database := kolu.machine / "padi.db")
        content = database.read_bytes() if damage in (overwrite, replace) else None

    assert summary(kolu) == {running: ("running", "active"), asleep: ("asleep", "sleeping"), later: (None, "sleeping")}
    kolu("wake", later)
    assert "=later" in kolu.lines(later) and "=asleep" in kolu.lines(asleep)
    assert not content or database.with_name("padi.db.damaged").read_bytes() == content

    kolu.crash("padi")
    assert warnings(kolu).count(str(backup)) == findings(kolu).count(str(backup)) == 1
    (kolu.machine / "notice-records.txt").unlink()
    until(lambda: not warnings(kolu) and not findings(kolu), "the notice to go")


def test_a_lost_database_without_a_backup_is_named(kolu):
    terminal = sleeper(kolu, "asleep")
    screen = kolu.lines(terminal)
    kolu("stop")
    shutil.rmtree(kolu.machine / "backups", ignore_errors=True)
    empty(kolu.machine / "padi.db")
    assert "no sound backup" in findings(kolu) and "no sound backup" in warnings(kolu)
    assert kolu.record(terminal)["state"] == "sleeping" and kolu.lines(terminal) == screen


@pytest.mark.parametrize("whole", ["screens", "machine", "root"])
def test_a_deleted_folder_is_written_anew_from_memory(kolu, whole):
    running, asleep = kolu.shell("--name", "running"), sleeper(kolu, "asleep")
    kolu.evaluate(running, "precious")
    machine, socket = kolu.machine, kolu.status()["padi"]["socket"]
    until((machine / "screens" / running).exists)
    {"screens": machine / "screens", "machine": machine, "root": kolu.root}[whole].rename(kolu.home / "bin")
    shutil.rmtree(kolu.home / "bin")
    until((machine / "screens" / running).exists, "the screen to be saved again")
    with Wire(socket) as padi:
        assert "without the last screen" in padi.call("hello")["warning"]
    kolu.cut_power()
    assert summary(kolu) == {running: ("running", "parked"), asleep: ("asleep", "sleeping")}
    assert "=precious" in kolu.lines(running)


def test_records_that_cannot_be_read_at_first_are_read_later_and_not_overwritten(kolu, disk):
    running, doomed, ending = (kolu.shell("--name", name, "--intent", "kept") for name in ("a", "b", "c"))
    asleep = kolu("create", "--parent", doomed, "--name", "asleep").strip()
    kolu("sleep", asleep)
    disk.control.root = bytes(kolu.machine / "padi.db")
    with disk.failing(errno.EIO):
        kolu.crash("padi")
        assert summary(kolu) == dict.fromkeys((running, doomed, ending), (None, "active"))
        assert "Input/output error" in warnings(kolu) and "Input/output error" in kolu.refusal("wake", "asleep")
        assert "Input/output error" in kolu.refusal("rename", running, "lost")
        kolu.type(running, "cd /usr")
        kolu.type(ending, "exit 3")
        kolu.ending(ending)
        kolu("kill", doomed)
    expected = {running: ("a", "active"), ending: ("c", "exited"), asleep: ("asleep", "sleeping")}
    until(lambda: summary(kolu) == expected and not warnings(kolu), "the records to be read")
    until(lambda: stored(kolu, running, "saved_directory") == "/usr")
    kolu.crash("padi")
    assert summary(kolu) == expected and kolu.record(running)["intent"] == "kept"
    assert "parentId" not in kolu.record(asleep)


@pytest.mark.parametrize("error", [errno.EROFS, errno.ENOSPC], ids=["read-only", "full"])
def test_a_padi_that_cannot_write_still_knows_the_names(kolu, disk, error):
    running, asleep = kolu.shell("--name", "running"), sleeper(kolu, "asleep")
    call(kolu, "watch_open", name="q")
    disk.control.root = bytes(kolu.machine / "padi.db")
    with disk.failing(error):
        kolu.crash("padi")
        assert summary(kolu) == {running: ("running", "active"), asleep: ("asleep", "sleeping")}
        assert "=asleep" in kolu.lines("asleep") and kolu.evaluate("running", "yes") == "yes"
        assert "padi.db" in kolu.refusal("rename", running, "refused") and "padi.db" in warnings(kolu)
    kolu.shell("--name", "new")
    kolu.crash("padi")
    assert sorted(name for name, _ in summary(kolu).values()) == ["asleep", "new", "running"]


def test_an_ordinary_user_with_a_read_only_folder_sees_the_names_and_the_remedy(kolu):
    kolu.drop_privileges()
    running, asleep = kolu.shell("--name", "running"), sleeper(kolu, "asleep")
    with kolu.without_padi():
        subprocess.run(["chmod", "-R", "a-w", kolu.root], check=True)
    try:
        assert summary(kolu) == {running: ("running", "active"), asleep: ("asleep", "sleeping")}
        assert "chmod -R" in kolu("doctor", status=1) and "Permission denied" in kolu.refusal("wake", asleep)
        kolu("kill", asleep)
    finally:
        subprocess.run(["chmod", "-R", "u+w", kolu.root], check=True)
    until(lambda: not warnings(kolu), "the kill to be written")
    kolu.cut_power()
    assert summary(kolu) == {running: ("running", "parked")}


def test_a_database_behind_a_link_is_no_damage(kolu):
    terminal = sleeper(kolu, "before")
    kolu("stop")
    until(lambda: not kolu.own_processes())
    database = kolu.machine / "padi.db"
    database.symlink_to(database.rename(kolu.home / "odd %41?#.db"))
    kolu("rename", terminal, "after")
    kolu("wake", terminal)
    kolu("sleep", terminal)
    kolu.cut_power()
    assert summary(kolu) == {terminal: ("after", "sleeping")} and database.is_symlink() and not warnings(kolu)


def test_a_failed_backup_is_named_and_taken_later(kolu, disk):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"
    terminal = kolu.shell("--name", "first")
    await_backup(kolu, "first")
    disk.control.root = bytes(kolu.machine / "backups")
    with disk.failing(errno.ENOSPC):
        kolu("rename", terminal, "second")
        until(lambda: "no backup was taken" in warnings(kolu))
    await_backup(kolu, "second")
    until(lambda: not warnings(kolu))


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_running_padi_writes_lost_watches_anew(kolu, damage):
    StubAgent(kolu, "awaiting")
    call(kolu, "watch_open", name="q", heldForMs=0)
    (event,) = call(kolu, "watch_next", name="q")["met"]["events"]
    damage(kolu.machine / "watch.db")
    until(lambda: "written the watches anew" in warnings(kolu), "the notice")
    call(kolu, "watch_open", name="other")
    kolu.crash("padi")
    assert drain(kolu, "q") == [event]


@pytest.mark.parametrize("damage", [empty, overwrite])
def test_watches_lost_while_padi_was_down_are_named(kolu, damage):
    kolu.shell()
    call(kolu, "watch_open", name="q")
    with kolu.without_padi():
        damage(kolu.machine / "watch.db")
    assert "The watches are lost" in warnings(kolu) and "The watches are lost" in findings(kolu)


def test_the_brains_audit_outlasts_a_full_disk_and_its_loss_is_named(kolu, disk, models):
    terminal = kolu.shell()
    kolu("brain", "watch", terminal, "--goal", "first")
    with disk.failing(errno.ENOSPC):
        kolu.crash("padi")
        until(lambda: "brain.db" in warnings(kolu))
    until(lambda: "padi restarted" in kolu("brain", "log") and "brain.db" not in warnings(kolu))

    delete_with_log(kolu.machine / "brain.db")
    kolu("brain", "watch", terminal, "--goal", "second")
    assert "second" in kolu("brain", "log") and "audit starts anew" in warnings(kolu)


# doctor.

def ruin_a_page(database):
    with database.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xa5" * 4096)


@pytest.mark.parametrize("damage", [*DAMAGES, ruin_a_page])
def test_doctor_names_a_lost_database_and_its_backup_and_changes_nothing(kolu, damage):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"
    terminal = kolu.shell("--name", "kept")
    await_backup(kolu, "kept")
    kolu("sleep", terminal)
    kolu("stop")
    until(lambda: not kolu.own_processes())
    assert "is sound" in findings(kolu, "ok")
    damage(kolu.machine / "padi.db")
    before = contents(kolu.root)
    assert str(max(kolu.machine.glob("backups/*"))) in findings(kolu)
    assert contents(kolu.root) == before and not kolu.own_processes()


def test_doctor_reads_a_crashed_padis_log_and_names_its_unfinished_kill(kolu, disk):
    kolu.shell()
    doomed = kolu.shell()
    with disk.failing(errno.ENOSPC):
        kolu("kill", doomed)
        kolu.cut_power()
    before = contents(kolu.root)
    assert "writes are pending" in findings(kolu) and contents(kolu.root) == before
    assert doomed not in kolu.records()
    until(lambda: "records 1," in findings(kolu, "ok"))


@pytest.mark.parametrize("name", ["padi.db", "watch.db", "brain.db"])
def test_doctor_names_a_damaged_or_newer_database(kolu, name):
    kolu("ls")
    kolu("stop")
    until(lambda: not kolu.own_processes())
    with closing(sqlite3.connect(kolu.machine / name)) as db:
        db.execute("PRAGMA user_version = 99")
    assert f"{name} is from a newer kolu" in findings(kolu)
    overwrite(kolu.machine / name)
    assert f"{name} is damaged" in findings(kolu)


def test_doctor_names_a_read_only_disk(kolu):
    kolu.shell()
    kolu("stop", "--kill-terminals")
    found = in_private_mounts(kolu, """
        mount --bind "$KOLU_PADI_STATE_DIR" "$KOLU_PADI_STATE_DIR"
        mount -o remount,bind,ro "$KOLU_PADI_STATE_DIR"
        "$(dirname "$(command -v kolu)")/kolu-fsck"; echo $?""")
    assert found[0].startswith("problem\t") and "read-only" in found[0].lower() and found[-1] == "1"


# A slow disk, and a slow mount.

def test_padi_answers_while_its_disk_hangs(kolu, disk):
    running, doomed, drowsy = (kolu.shell() for _ in range(3))
    victim = kolu.record(doomed)["pid"]
    with disk.slow(60_000):
        waiting = [kolu.start("rename", running, "late"), kolu.start("kill", doomed), kolu.start("sleep", drowsy),
                   kolu.start("create", "--toplevel")]
        until(lambda: disk.control.delayed and not alive(victim), "the kill to go ahead")
        for _ in range(20):
            assert kolu.evaluate(running, "answers") == "answers" and running in kolu.records()
        assert [client.poll() for client in waiting] == [None] * 4
    assert [client.wait() for client in waiting] == [0] * 4


def test_many_hung_paths_hold_up_no_other(kolu):
    sound, hung = Repo.new(kolu, "sound"), Repo.new(kolu, "hung")
    hung.sh("rm .git/index; mkfifo .git/index; mkdir $(seq 40)")
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        for n in range(160):
            padi.request("fs_listAll", repoPath=str(hung.path / str(n // 4 + 1)))
        assert "a" in padi.call("fs_listAll", repoPath=str(sound.path))["paths"]


# Directories that are not there yet.

@pytest.mark.parametrize("first, second", [("restore", "restore"), ("wake", "restore"), ("wake", "wake"),
                                           ("wake", "sleep")])
def test_an_agent_whose_directory_is_not_mounted_yet_is_resumed_once_it_is(kolu, first, second):
    agents = Standins(kolu)
    (project := kolu.home / "project").mkdir()
    terminal, session = converse(agents, create=("--cwd", "project"))
    kolu.cut_power()
    away = project.rename(kolu.home / "unmounted")

    if first == "restore":
        assert "cannot enter" in kolu.run("restore", status=1).stderr
        assert reach(kolu, terminal, "parked")["restoreTarget"]["sessionId"] == session
    else:
        assert session in kolu.run("wake", terminal).stderr
        assert kolu.evaluate(terminal, "$PWD") == str(kolu.home)
        assert kolu("restore") == "" and "cannot enter" in kolu.run("wake", terminal).stderr
    kolu.crash("padi")
    away.rename(project)

    if second == "sleep":
        kolu("sleep", terminal)
    kolu(*(["restore"] if second == "restore" else ["wake", terminal]))
    agents.reach(terminal, "waiting", sessionId=session)
    assert kolu.record(terminal)["cwd"] == str(project) and "notice" not in kolu.record(terminal)
