"""The daemons as services of a real user manager."""
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from account import UID
from counting import Counting
from harness import BUILD, DAEMONS, alive, kill_and_wait, kill_together, until
from window import Window


class ManagedCounting(Counting):
    def finish(self):
        super().finish()
        until(self.kolu.is_managed)


@pytest.fixture
def counting(user):
    user("setup")
    return ManagedCounting(user)


def kill_keeper_and_worker(user):
    pids = user.pids()
    kill_together(pids["kaval"], pids["keeper"])


def stored_terminals(user):
    return (int(user.show("kaval", "NFileDescriptorStore")) - 1) / 4


def test_the_units_are_valid(user):
    user("setup")
    assert not user.command("sh", "-c", "systemd-analyze --user verify --man=no kolu.target kaval.service "
                                        "padi.service 2>&1 | grep -E 'kaval|padi|kolu'", check=False)
    assert [user.show("kaval", name) for name in ("OOMPolicy", "ManagedOOMPreference")] == ["continue", "omit"]


@pytest.mark.parametrize("unit", ["kaval.service", "padi.service", "kolu.target"])
def test_twenty_quick_restarts_end_no_shell(user, counting, unit):
    viewer = Window(user, "attach", counting.shell)
    viewer.see("ready")
    before = user.pids()
    user.command("sh", "-ec", f"for _ in $(seq 20); do systemctl --user restart {unit}; done")
    counting.finish()
    after = user.pids()
    assert [d for d in DAEMONS if after[d] != before[d]] == ["keeper" if "kaval" in unit else "padi"]
    assert stored_terminals(user) == 2
    viewer.type(b"exit 7\r")
    status_is_kept = "kaval" not in unit or [int(n) for n in re.findall(r"\d+", os.uname().release)] >= [6, 15]
    assert viewer.finish() == 7 or not status_is_kept
    viewer.close()


def test_the_keeper_and_the_worker_can_be_killed_together(user, counting):
    for _ in range(10):
        kill_keeper_and_worker(user)
    counting.check()
    user.systemctl("daemon-reexec")
    kill_keeper_and_worker(user)
    for _ in range(3):
        user.crash_all()
    counting.finish()
    assert stored_terminals(user) == 2


def test_signals_by_pattern_or_to_the_keeper_end_no_shell(user, counting):
    keeper = user.pids()["keeper"]
    for signo in (signal.SIGTERM, signal.SIGKILL):
        before = user.pids()
        assert keeper not in user.signal_by_pattern("kaval|padi", signo)
        until(lambda: not alive(before["kaval"]) and not alive(before["padi"]))
        os.kill(keeper, signal.SIGTERM)
        counting.check()
    counting.finish()
    assert user.pids()["keeper"] == keeper


def test_stopping_a_scope_that_the_daemons_were_started_in_saves_all_and_is_not_held_up(user):
    """systemd sends the scope's processes only SIGTERM, which a shell ignores."""
    user.units.mkdir(parents=True)
    (user.units / "desktop.service").write_text(
        "[Service]\nType=oneshot\nRemainAfterExit=yes\nTimeoutStopSec=infinity\n"
        f"ExecStart='{str(user.programs).replace('%', '%%')}/kolu' create --toplevel --name shell\n")
    user.give(user.home)
    user.systemctl("daemon-reload")
    user.systemctl("start", "desktop")
    user.evaluate("shell", "last-words")
    user.systemctl("stop", "desktop")
    assert [user.status()[daemon] for daemon in DAEMONS] == [None] * 3
    assert [record["state"] for record in user.records().values()] == ["parked"]
    assert "=last-words" in user.lines("shell")


def test_more_terminals_than_the_usual_descriptor_limit_come_back(user):
    user("setup")
    user.command("sh", "-ec", 'for _ in $(seq 270); do "$0" create --toplevel --no-shell -- cat; done',
                 user.programs / "kolu")
    pids = {terminal: record["pid"] for terminal, record in user.records().items()}
    kill_keeper_and_worker(user)
    user.pids()
    user("upgrade", "--force")
    kill_keeper_and_worker(user)
    user.pids()
    assert {terminal: record["pid"] for terminal, record in user.records().items()} == pids
    assert user.status()["terminals"] == stored_terminals(user) == 270
    assert user.evaluate(user.shell(), '"$(ulimit -n)"') == user.command("sh", "-c", "ulimit -n")


def test_closing_a_terminal_releases_systemds_copy(user, counting):
    user("kill", counting.counter)
    user.ending(user.program(["true"]))
    until(lambda: stored_terminals(user) == 1)


def test_a_shell_inherits_nothing_of_the_service(user, counting):
    assert user.evaluate(counting.shell, '"$(env | grep -cE "^(NOTIFY|LISTEN|WATCHDOG|JOURNAL)_")"') == "0"
    kill_keeper_and_worker(user)
    cat = user.record(user.program(["cat"]))["pid"]
    # Cat briefly opens other files as it starts.
    until(lambda: sorted(os.listdir(f"/proc/{cat}/fd")) == ["0", "1", "2"])
    shutil.copy(shutil.which("id"), user.path("/run/root-id"))
    user.path("/run/root-id").chmod(0o4755)
    assert user.evaluate(counting.shell, '"$(id -u) $(/run/root-id -u)"') == f"{UID} 0"


@pytest.mark.skipif(not shutil.which("sudo"), reason="sudo is not installed")
def test_sudo_works_in_a_terminal(user, counting):
    user.path("/etc/sudoers.d/tester").write_text("Defaults !fqdn\ntester ALL=NOPASSWD: /usr/bin/id\n")
    assert user.evaluate(counting.shell, '"$(sudo -n /usr/bin/id -u)"') == "0"


def test_a_reload_is_the_upgrade(user, counting):
    before, newer = user.status(), new_build(user)
    for program in newer.iterdir():
        program.rename(user.programs / program.name)
    assert "upgradeWaiting" in user.status()
    user.systemctl("reload", "kaval")
    assert [user.status()[d]["build"] == before[d]["build"] for d in DAEMONS] == [False, False, True]
    user.systemctl("reload", "kolu.target")
    until(lambda: "upgradeWaiting" not in user.status() and not user.systemctl("list-jobs", "--no-legend"))
    user("upgrade", "--force")
    assert user.pids()["keeper"] == before["keeper"]["pid"]
    until(user.is_managed)
    assert user.show("kaval", "NRestarts") == user.show("padi", "NRestarts") == "0"

    padi = user.pids()["padi"]
    kill_and_wait(padi)
    until(lambda: user.show("padi", "MainPID") not in ("0", str(padi)), "systemd to miss the successor")
    kill_keeper_and_worker(user)
    counting.finish()
    assert stored_terminals(user) == 2


def new_build(user):
    wrappers, user.bin = user.bin, BUILD / "bin"
    try:
        return user.other_build()
    finally:
        user.bin = wrappers


def test_after_an_upgrade_from_another_folder_a_restart_does_not_go_back(user, counting):
    user.use(new_build(user))
    assert "the units now start" in user.run("upgrade").stderr
    assert user.run("upgrade").stderr == "— the daemons are up to date\n"
    shutil.rmtree(user.programs)
    user.systemctl("restart", "kaval", "padi")
    counting.finish()
    assert "upgradeWaiting" not in user.status()


def test_a_failed_upgrade_leaves_the_old_padi_as_the_service(user, counting):
    broken = new_build(user)
    shutil.copy(BUILD / "test/broken_daemon", broken / "padi")
    (broken / "boast").touch()
    padi = user.pids()["padi"]
    user.use(broken)
    assert "padi was not upgraded" in user.run("upgrade", status=1).stderr
    assert user.pids()["padi"] == padi
    counting.finish()


def test_the_watchdog_replaces_whatever_hangs(user):
    for unit in ("kaval.service", "padi.service"):
        user.override(unit, "WatchdogSec=3")
    user("setup")
    counting = ManagedCounting(user)
    user("upgrade", "--force")
    for hung in (("kaval", "padi"), ("keeper",)):
        before = user.pids()
        for daemon in hung:
            os.kill(before[daemon], signal.SIGSTOP)
        until(lambda: not any(alive(before[daemon]) for daemon in hung))
        assert all(alive(before[daemon]) for daemon in DAEMONS if daemon not in hung)

    # A new keeper may kill a worker that never connects, as systemd's descriptor store has a copy of every terminal.
    stuck = user.pids()["kaval"]
    os.kill(stuck, signal.SIGSTOP)
    user.systemctl("restart", "kaval")
    assert not alive(stuck)
    counting.finish()


def test_stopping_a_unit_ends_no_shell_and_the_next_verb_starts_it(user, counting):
    before = user.pids()
    user.systemctl("stop", "kolu.target")
    until(lambda: not alive(before["padi"]))
    assert alive(before["keeper"])
    user.systemctl("reload", "kaval")  # a reload needs padi, and so starts it
    assert user.is_managed()
    user.systemctl("stop", "padi", "kaval")
    assert not alive(before["keeper"]) and user.show("kaval", "NFileDescriptorStore") == "0"
    del user.env["XDG_RUNTIME_DIR"]
    counting.check()
    user.env["XDG_RUNTIME_DIR"] = f"/run/user/{UID}"
    user.systemctl("stop", "kaval")  # padi starts it again
    kill_keeper_and_worker(user)
    counting.finish()


def test_kolu_stop_is_not_undone_and_idleness_stops_nothing(user):
    for unit in ("kaval.service", "padi.service"):
        user.override(unit, "Environment=KOLU_IDLE_EXIT_MS=50")
    user("setup")
    pids = user.pids()
    user.systemctl("stop", "padi")
    subprocess.run(["sleep", "0.5"], check=True)  # the length of the observation
    assert alive(pids["kaval"])
    padi = user.pids()["padi"]
    subprocess.run(["sleep", "0.5"], check=True)
    assert alive(padi)

    shell = user.record(user.shell())["pid"]
    user("stop", "--kill-terminals")
    until(lambda: user.show("kaval", "ActiveState") == user.show("padi", "ActiveState") == "inactive")
    assert not alive(shell) and user.status()["kaval"] is None
    for _ in range(5):
        user("ls")
        assert user.is_managed()
        user("stop")


def test_another_state_root_is_not_the_units_business(user):
    user("setup")
    user("stop")
    for elsewhere in ({"KOLU_PADI_STATE_DIR": f"{user.home}/other"}, {"XDG_STATE_HOME": f"{user.home}/state"}):
        user("ls", env=elsewhere)
        assert user.show("padi", "MainPID") == "0"


def test_a_verb_starts_the_daemons_itself_if_the_units_fail(user):
    user("setup")
    user("stop")
    user.override("padi.service", "ExecStartPre=/bin/false\nRestart=no")
    user.systemctl("daemon-reload")
    assert user.evaluate(user.shell(), "served") == "served"
    assert "run outside them" in user("doctor", status=1)


def test_logs_go_to_the_journal_where_there_is_one(user):
    user("setup")
    user.crash("kaval")
    until(lambda: re.match(r"\d{4}-.*kaval was killed", (user.machine / "keeper.log").read_text()))
    user("stop")

    user.path("/run/systemd/journal").mkdir()
    with socket.socket(socket.AF_UNIX) as journal:
        journal.bind(str(user.path("/run/systemd/journal/stdout")))
        user.path("/run/systemd/journal/stdout").chmod(0o666)
        journal.listen()
        user.systemctl("start", "kaval")
        stream = journal.accept()[0]
        user.crash("kaval")
        pids = user.pids()
        assert any(re.match(r"pty-keeper\[\d+\]: kaval was killed", line) for line in stream.makefile())
        assert Path(f"/proc/{pids['kaval']}/fd/2").readlink() == Path(f"/proc/{pids['keeper']}/fd/2").readlink()
        assert "journalctl" in user("doctor", status=None)
        stream.close()


def test_an_upgrade_brings_a_running_page_to_the_new_build(user):
    (user.home / ".config/kolu").mkdir(parents=True)
    (user.home / ".config/kolu/config.ini").write_text("[web]\nport = 0\n")
    user.give(user.home)
    user("setup", "--web")
    assert user.json("upgrade") == {"replaced": []}
    for program in new_build(user).iterdir():
        program.rename(user.programs / program.name)
    assert user.json("upgrade")["replaced"] == ["kaval", "keeper", "padi", "web"]
    assert os.path.samefile(f"/proc/{user.show('kolu-web', 'MainPID')}/exe", user.programs / "kolu-web")
    user.systemctl("stop", "kolu-web")
    assert "web" not in user.json("upgrade", "--force")["replaced"] and user.show("kolu-web", "MainPID") == "0"
