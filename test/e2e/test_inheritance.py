"""A terminal is as its own caller would have it, whatever started the daemons."""
import os
import resource
import subprocess
from pathlib import Path

import pytest

from counting import Counting
from harness import DAEMONS
from watching import call

DESCRIBE = ("echo $(nice) $(ionice) $(ulimit -Sn) $(ulimit -St) $(cat /proc/self/oom_score_adj) "
            "$(chrt -p $$ | cut -d: -f2) $(grep -E 'Cpus_allowed_list|NoNewPrivs' /proc/self/status) .")
RESTRICTIONS = {
    "nice": ["nice", "-n", "10"],
    "idle": ["chrt", "--idle", "0"],
    "hard limit": ["prlimit", "--cpu=9000:9000"],
    "no_new_privs": ["setpriv", "--no-new-privs"],
    "others": ["ionice", "-c3", "taskset", "-c", min(os.sched_getaffinity(0)), "chrt", "--batch", "0",
               "choom", "-n", "900", "--", "prlimit", "--nofile=200:", "--cpu=9000:"],
}
PASSED_ON = """USER LOGNAME LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES LC_TIME LC_NUMERIC LC_COLLATE LC_MONETARY
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME DISPLAY WAYLAND_DISPLAY XAUTHORITY
    DBUS_SESSION_BUS_ADDRESS TMPDIR""".split()


def described(kolu, terminal):
    return kolu.see(terminal, r"^\d.* \.\r", kolu.type(terminal, DESCRIBE))


def outside(*command):
    return subprocess.check_output([*map(str, command), "bash", "-c", DESCRIBE], text=True).strip()


@pytest.mark.parametrize("restriction", RESTRICTIONS.values(), ids=RESTRICTIONS)
def test_the_first_callers_restrictions_reach_its_own_terminals_only(kolu, restriction):
    kolu.drop_privileges()
    plain = kolu.bin
    kolu.wrap(*restriction)
    restricted = kolu.bin
    counting, builds = Counting(kolu), [kolu.status()[daemon]["build"] for daemon in DAEMONS]
    assert described(kolu, counting.shell) == outside(*restriction) != outside()

    kolu.bin = plain
    later = kolu.shell()
    assert described(kolu, later) == outside()
    pids = kolu.pids()
    assert {os.getpriority(os.PRIO_PROCESS, pid) for pid in pids.values()} == {os.nice(0)}
    assert {resource.prlimit(pid, resource.RLIMIT_CPU) for pid in pids.values()} == \
        {resource.getrlimit(resource.RLIMIT_CPU)}
    assert [kolu.status()[daemon]["build"] for daemon in DAEMONS] == builds
    counting.finish()

    kolu.bin = restricted
    kolu("sleep", later)
    kolu("wake", later)
    assert kolu.pids() == pids
    assert described(kolu, later) == outside(*(restriction if "setpriv" not in restriction else []))


def test_the_daemons_keep_no_private_variable(kolu):
    kolu("ls", env={"DEPLOY_KEY": "hunter2", "ANTHROPIC_API_KEY": "hunter2", "GIT_DIR": "hunter2"})
    for pid in kolu.pids().values():
        assert b"hunter2" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_a_caller_that_is_worse_off_in_any_way_replaces_no_daemon(kolu):
    kolu.drop_privileges()
    plain = kolu.bin
    kolu.wrap("nice", "-n", "5")
    kolu.shell()
    pids, kolu.bin = kolu.pids(), plain
    kolu.wrap("prlimit", "--nofile=40:40")
    assert kolu.evaluate(kolu.shell(), '"$(ulimit -n)"') == "40" and kolu.pids() == pids


def test_each_listed_variable_comes_from_the_caller_or_else_from_padi_and_is_in_no_argv(kolu):
    def environment(terminal):
        kolu.see(terminal, "started")
        pairs = Path(f"/proc/{kolu.record(terminal)['pid']}/environ").read_text().split("\0")[:-1]
        return dict(pair.split("=", 1) for pair in pairs)

    argv = ["sh", "-c", "echo started; read x"]
    padis, callers = ({name: f"{kolu.home}/{whose}-value-of-{name}" for name in PASSED_ON} for whose in "ab")
    kolu("ls", env={**padis, "CLAUDECODE": "1"})
    (kolu.home / "sub").mkdir()
    terminal = kolu.program(argv, "--env", "TOKEN", env={**callers, "TOKEN": "value-of-TOKEN"}, cwd=kolu.home / "sub")
    assert environment(terminal).items() >= {**callers, "TOKEN": "value-of-TOKEN"}.items()
    assert kolu.record(terminal)["cwd"] == str(kolu.home / "sub")

    plain = environment(call(kolu, "lifecycle_create", placement={"kind": "toplevel"}, argv=argv, noShell=True)["id"])
    assert plain.items() >= padis.items() and "CLAUDECODE" not in plain

    hooked = kolu.shell("--env", "TOKEN", env={"TOKEN": "value-of-TOKEN"})
    for pid in [*kolu.pids().values(), *(kolu.record(each)["pid"] for each in (terminal, hooked))]:
        assert b"value-of" not in Path(f"/proc/{pid}/cmdline").read_bytes()
