"""ls, rename and kill, and what padi keeps across its restarts."""
import json
import os
import re
import shutil
import signal
import sqlite3
import uuid
from contextlib import closing

import pytest

from harness import alive, kill_and_wait, stopped, until
from wire import Wire


def edit_database(kolu, statement):
    with closing(sqlite3.connect(kolu.machine / "padi.db")) as db, db:
        db.execute(statement)


@pytest.mark.core
def test_ls_is_a_table_in_order_of_id(kolu):
    assert (kolu("ls"), kolu("ls", "--json")) == ("no terminals.\n", "[]\n")
    (kolu.home / "c\x1b[2Jt").symlink_to("/bin/cat")
    made = sorted(kolu.program(["./c\x1b[2Jt"]) for _ in range(3))
    assert kolu("ls").splitlines() == [
        "ID        STATE   REPO·BRANCH  PR  AGENT  FOREGROUND",
        *(f"{terminal[:8]}  active  —            —   —      c [2Jt" for terminal in made)]
    kolu("rename", made[0], "first")
    assert [line.split()[-1] for line in kolu("ls").splitlines()] == ["NAME", "first", "—", "—"]


@pytest.mark.core
def test_an_id_is_a_name_or_a_unique_prefix_in_any_case(kolu):
    kolu("ls")
    ids = [str(uuid.UUID(f"abc{n}" + "0" * 28)) for n in range(2)]
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        for each in ids:
            padi.call("lifecycle_create", id=each, placement={"kind": "toplevel"})
    assert kolu.json("snapshot", "ABC1")["id"] == ids[1]
    assert "ambiguous" in kolu.refusal("kill", "abc")
    assert "no terminal matches" in kolu.refusal("kill", "abd")
    assert "empty" in kolu.refusal("kill", "")

    assert kolu.json("rename", "abc0", "My Build") == {"id": ids[0], "name": "My Build"}
    assert "taken" in kolu.refusal("rename", "abc1", "my build")
    assert "blank" in kolu.refusal("rename", "abc1", " ")
    kolu.crash("padi")
    assert kolu.json("snapshot", "my build")["id"] == ids[0]


def test_an_ended_terminal_stays_readable_and_is_hidden_unless_it_failed_without_a_shell(kolu):
    shell = kolu.shell("--name", "reused")
    kolu.type(shell, "exit 3")
    fine, failed = kolu.program(["seq", "100"]), kolu.program(["sh", "-c", "exit 4"])
    assert [kolu.ending(terminal)["code"] for terminal in (shell, fine, failed)] == [3, 0, 4]
    until(lambda: len(list(kolu.machine.glob("screens/" + "?" * 36))) == 3)
    kolu("stop")

    assert [record["id"] for record in kolu.json("ls")] == [failed]
    record = kolu.record(shell)
    assert (record["state"], record["exit"], record["cwd"]) == ("exited", {"code": 3}, str(kolu.home))
    assert not {"agent", "foreground", "ports"} & set(record)
    assert kolu.lines(fine) == [str(n) for n in range(1, 101)]
    assert kolu("history", fine, "--lines", 1) == "77\n"
    assert "exited" in kolu.refusal("send", shell, "x")
    assert "exited" in kolu.refusal("resize", shell, "10x10")

    heir = kolu.shell("--name", "reused")
    assert kolu.json("snapshot", "reused")["id"] == heir and "name" not in kolu.record(shell)
    kolu("kill", fine)
    assert fine not in kolu.records() and not (kolu.machine / "screens" / fine).exists()


def test_ended_terminals_go_after_a_day_or_beyond_100(kolu):
    living = kolu.program(["cat"])
    ended = []
    for _ in range(103):
        ended.append(kolu.program(["true"]))
        kolu.ending(ended[-1])
    until(lambda: set(kolu.records()) == {living, *ended[3:]})
    until(lambda: {file.name for file in kolu.machine.glob("screens/" + "?" * 36)} - {living} == set(ended[3:]))
    kolu("kill", kolu.program(["cat"]))  # it is briefly an ended terminal, but must evict no other
    assert set(kolu.records()) == {living, *ended[3:]}
    with kolu.without_padi():
        edit_database(kolu, f"UPDATE terminals SET ended_at = ended_at - 86400000 WHERE id != '{ended[-1]}'")
    until(lambda: set(kolu.records()) == {living, ended[-1]})


@pytest.mark.core
def test_kill_ends_the_terminals_own_processes_and_no_others(kolu):
    bystander = kolu.shell()
    terminal = kolu.shell()
    jobs = {}
    for name, command in {"plain": "sleep 1000", "deaf": "nohup sleep 1000 >/dev/null 2>&1",
                          "daemon": "setsid -w sh -c 'echo $$ >daemon; exec sleep 1000'"}.items():
        kolu.type(terminal, f"{command} &")
        jobs[name] = int(kolu.evaluate(terminal, "$!"))
    jobs["daemon"] = int(until(lambda: (kolu.home / "daemon").exists() and (kolu.home / "daemon").read_text()))
    pid = kolu.record(terminal)["pid"]

    killed = kolu.run("kill", terminal)
    assert (killed.stdout, killed.stderr) == ("", f"— killed {terminal[:8]} (pid {pid})\n")
    assert [alive(p) for p in (pid, *jobs.values())] == [False, False, False, True]
    assert list(kolu.records()) == [bystander]
    assert kolu.evaluate(bystander, "fine") == "fine"


def test_kill_hangs_up_first_and_keeps_the_record_until_the_exit(kolu):
    terminal = kolu.program(["sh", "-c", "trap 'echo hung up' HUP; echo on; while :; do sleep 1000 & wait; done"])
    kolu.see(terminal, "on")
    pids, pid = kolu.pids(), kolu.record(terminal)["pid"]
    os.kill(pids["keeper"], signal.SIGSTOP)  # so the exit cannot be seen
    killer = kolu.start("kill", terminal, "--json")
    kolu.see(terminal, "hung up")
    until(lambda: not alive(pid))
    assert kolu.record(terminal)["state"] == "active" and killer.poll() is None
    os.kill(pids["keeper"], signal.SIGCONT)
    assert json.loads(killer.communicate()[0]) == {"id": terminal, "pid": pid}
    assert not kolu.records()


def test_the_terminals_of_one_kill_are_ended_together_also_across_a_restart(kolu):
    terminals = [kolu.program(["cat"]) for _ in range(3)]
    roots, pids = [kolu.record(terminal)["pid"] for terminal in terminals], kolu.pids()
    with stopped(pids["keeper"]):  # so no kill can be answered
        killer = kolu.start("kill", "--json", *terminals, terminals[0][:8])
        until(lambda: not any(map(alive, roots)), "every hang-up")
        assert len(kolu.records()) == 3
        kill_and_wait(pids["padi"])
    assert re.findall(r'"id": "(.*?)"', killer.communicate()[0]) == terminals
    assert killer.returncode == 0 and not kolu.records()


def test_terminals_without_a_record_are_adopted(kolu):
    terminal = kolu.shell("--name", "forgotten")
    pid = kolu.record(terminal)["pid"]
    with kolu.without_padi():
        for file in kolu.machine.glob("padi.db*"):
            file.unlink()
    record = kolu.record(terminal)
    assert (record["state"], record["pid"], record["cwd"]) == ("active", pid, str(kolu.home))
    kolu("rename", terminal, "found")
    kolu.crash("padi")
    assert kolu.evaluate("found", "$$") == str(pid)


def test_nothing_is_deleted_while_kaval_does_not_answer(kolu):
    terminal = kolu.shell("--name", "patient")
    pids = kolu.pids()
    os.kill(pids["kaval"], signal.SIGSTOP)
    kill_and_wait(pids["padi"])
    assert kolu.record(terminal)["state"] == "active"
    while (result := kolu.run("snapshot", "patient", status=None)).returncode:  # until kaval is replaced
        assert "kaval does not answer" in result.stderr
        until(lambda: not alive(pids["kaval"]))
    assert kolu.evaluate("patient", "back") == "back"


def test_a_record_from_another_boot_is_parked_and_its_pid_is_not_signalled(kolu):
    terminal = kolu.program(["sh", "-c", "trap '' HUP; echo on; exec sleep 1000"], "--intent", "kept")
    kolu.see(terminal, "on")
    pid, pids = kolu.record(terminal)["pid"], kolu.pids()
    kolu("rename", terminal, "saved by now")
    os.kill(pids["keeper"], signal.SIGSTOP)
    kill_and_wait(pids["padi"], pids["kaval"], pids["keeper"])
    edit_database(kolu, f"UPDATE terminals SET boot_id = '{uuid.UUID(int=5)}'")
    assert (kolu.record(terminal)["state"], kolu.record(terminal)["intent"]) == ("parked", "kept")
    parked_at = kolu.record(terminal)["parkedAt"]
    kolu("stop")
    assert kolu.record(terminal)["parkedAt"] == parked_at
    kolu("kill", terminal)
    assert alive(pid)


def ruin_the_start(kolu):
    (kolu.machine / "padi.db").write_bytes(b"not a database " * 500)


def ruin_a_page(kolu):
    edit_database(kolu, "PRAGMA wal_checkpoint(TRUNCATE)")
    with open(kolu.machine / "padi.db", "r+b") as file:
        file.seek(4096)
        file.write(b"\xa5" * 4096)


def make_it_newer(kolu):
    edit_database(kolu, "PRAGMA user_version = 99")


def make_it_too_old(kolu):
    edit_database(kolu, "PRAGMA user_version = 1")


@pytest.mark.parametrize("damage, cause", [(ruin_the_start, "damaged"), (ruin_a_page, "damaged"),
                                           (make_it_newer, "newer kolu"), (make_it_too_old, "older than any release")])
def test_a_bad_database_is_never_overwritten_and_terminals_stay_reachable(kolu, damage, cause):
    terminal, doomed = kolu.shell(), kolu.shell()
    with kolu.without_padi():
        shutil.rmtree(kolu.machine / "backups", ignore_errors=True)
        damage(kolu)
    content = (kolu.machine / "padi.db").read_bytes()

    listed = kolu.run("ls")
    assert terminal[:8] in listed.stdout and cause in listed.stderr
    assert kolu.evaluate(terminal, "reachable") == "reachable"
    assert cause in kolu.refusal("create", "--toplevel")
    assert cause in kolu.refusal("rename", terminal, "lost")
    kolu("kill", doomed)
    assert list(kolu.records()) == [terminal] and "name" not in kolu.record(terminal)
    assert (kolu.machine / "padi.db").read_bytes() == content

    (kolu.machine / "padi.db").rename(kolu.home / "aside.db")
    kolu("upgrade", "--force")
    assert len({terminal, kolu.shell()} & set(kolu.records())) == 2
    assert (kolu.home / "aside.db").read_bytes() == content


def test_a_damaged_saved_screen_is_named(kolu):
    terminal = kolu.program(["echo", "gone soon"])
    kolu.ending(terminal)
    (file,) = until(lambda: list(kolu.machine.glob(f"screens/{terminal}")))
    kolu("stop")
    file.write_bytes(file.read_bytes()[:-5])
    assert "damaged" in kolu.refusal("snapshot", terminal)


def test_stop_saves_the_last_screens_first(kolu):
    os.mkfifo(kolu.home / "go")
    made = [kolu.program(["sh", "-c", "seq 9000; echo on; cat go"]) for _ in range(20)]
    for terminal in made:
        kolu.see(terminal, "on")
    kolu.crash("padi")
    # Opening and closing the fifo gives end-of-file to the programs that are blocked on it.
    until(lambda: os.close(os.open(kolu.home / "go", os.O_RDWR)) or kolu.status()["terminals"] == 0)
    kolu("stop")
    assert [kolu.lines(terminal)[-1] for terminal in made] == ["on"] * 20


def test_a_name_counts_before_another_terminals_id_that_starts_with_it(kolu):
    named, other = kolu.program(["cat"]), kolu.program(["true"])
    kolu.ending(other)
    kolu("sleep", named)
    kolu("rename", named, other[:6])
    assert kolu.json("snapshot", other[:6])["id"] == named
