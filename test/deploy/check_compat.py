"""An upgrade from an earlier commit to this tree. `make test-compat REF=COMMIT` runs this."""
import fcntl
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness import BUILD, DAEMONS, SOURCE, Kolu, alive, kill_and_wait, kill_together, stopped, until
from logs import all_lines, await_saved, log_of, numbers, printed
from models import Installer
from standins import Standins
from test_backups import await_backup, go_back, names_in
from test_launchers import BWRAP, YOLO, Launches, needs_bwrap
from test_program_resume import Notes
from traces import traces
from watching import StubAgent, call, drain
from web import Web, code_of, enrol
from window import Window
from wire import Wire

REF = os.environ.get("KOLU_COMPAT_REF")
NEW = BUILD / "bin"
pytestmark = pytest.mark.skipif(not REF, reason="no REF was given, and docs/compatibility.md names no release")

# The Record's fields that must survive an upgrade. The others are observed, and may change at any time.
KEPT = ("id", "name", "intent", "parentId", "state", "pid", "cols", "rows", "offset", "cwd", "exit", "pinned")


@pytest.fixture(scope="module")
def old():
    """Build REF, and return the folder of its programs. The tree stays in the build folder for the next run."""
    commit = subprocess.check_output(["git", "rev-parse", f"{REF}^{{commit}}"], cwd=SOURCE, text=True).strip()
    tree = BUILD / "compat" / commit
    tree.parent.mkdir(exist_ok=True)
    with open(tree.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # against the other pytest workers
        if not tree.exists():
            unpacking = tree.with_suffix(".new")
            shutil.rmtree(unpacking, ignore_errors=True)
            unpacking.mkdir()
            subprocess.run(["tar", "-x"], cwd=unpacking, check=True,
                           input=subprocess.check_output(["git", "archive", commit], cwd=SOURCE))
            unpacking.rename(tree)
        env = {name: text for name, text in os.environ.items() if name not in ("MAKEFLAGS", "CI", "BUILD", "VARIANT")}
        # Unoptimised programs build faster, and read and write the same formats.
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", "all"], cwd=tree, env=env, check=True)
    return tree / "build/bin"


@pytest.fixture
def kolu(tmp_path, old):
    instance = Kolu(tmp_path)
    instance.bin = old
    yield instance
    instance.close()


def call_unready(socket, method, **args):
    """Call padi as soon as it listens, even if it is not ready."""
    def attempt():
        with suppress(OSError, AssertionError), Wire(socket) as padi:
            return [padi.call(method, **args)]
    return until(attempt, "a padi")[0]


def populate(kolu):
    """A long history, a full-screen program, and a terminal that has ended. Returns the shell."""
    shell = kolu.shell("--name", "naïve", "--intent", "stays as it is")
    kolu.type(shell, r"seq -f $'\e[3%gm世界 %%\e[m' 1 7; seq 5000; mine=$$")
    kolu.see(shell, r"5000\r")
    (kolu.home / "notes").write_text("first note\n")
    editor = kolu("create", "--parent", shell, "--size", "100x30", "--", "vim", "-u", "NONE", "notes").strip()
    kolu.see(editor, "first note")
    kolu.ending(kolu.program(["sh", "-c", "echo last words; exit 3"], "--name", "ended"))
    until(lambda: list(kolu.machine.glob("screens/*")))
    for terminal in (shell, editor):
        kolu("wait", terminal, "--until", "idle:500")
    return shell


def everything(kolu):
    return {terminal: ({key: record.get(key) for key in KEPT}, kolu("snapshot", terminal, "--ansi"),
                       kolu("history", terminal)) for terminal, record in kolu.records().items()}


def works(kolu, shell):
    """Check the verbs that scripts depend on, with an old terminal and a new one."""
    assert kolu.evaluate(shell, "$mine") == str(kolu.record(shell)["pid"])
    other = kolu.create("--", "echo", "hooked")
    kolu.see(other, "^hooked")
    window = Window(kolu, "attach", other)
    window.see("^hooked")
    window.type(b"exit 5\r")
    assert window.finish() == 5
    window.close()
    kolu("kill", other)


def test_an_upgrade_keeps_screens_and_records_and_the_old_client_goes_on(kolu, old):
    shell = populate(kolu)
    viewer = Window(kolu, "attach", shell)
    viewer.see("^5000")
    waiter = kolu.start("wait", shell, "--until", "match:woken 42")
    before = everything(kolu)

    kolu.bin = NEW
    assert everything(kolu) == before
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status()
    assert everything(kolu) == before
    kolu.bin = old
    assert everything(kolu) == before

    viewer.type(b"echo woken $((6 * 7))\r")
    viewer.see("^woken 42")
    assert waiter.wait() == 0
    viewer.close()
    for kolu.bin in (old, NEW):
        works(kolu, shell)


@pytest.mark.parametrize("upgraded", [(), ("kaval",), ("keeper",), ("padi",), ("kaval", "keeper")], ids="+".join)
def test_daemons_of_both_builds_work_together(kolu, upgraded):
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = NEW
    for daemon in upgraded:
        kolu("upgrade", "--force", "--only", daemon)
    assert everything(kolu) == before
    works(kolu, shell)


def test_a_window_works_before_the_upgrade_and_asks_for_it_where_it_needs_it(kolu):
    kolu.shell("--name", "first"), kolu.shell("--name", "second")
    kolu.bin = NEW
    window = Window(kolu, "attach", "first")
    window.type(b"echo in $((6 * 7))\r")
    window.see("^in 42")
    window.type(b"\x1cs")
    window.see("kolu upgrade")
    kolu("upgrade", "--force")
    window.see("2 terminals")
    window.type(b"q\x1cnecho at $((6 * 7))\r")
    kolu.see("second", "^at 42")
    window.type(b"\x1cd")
    assert window.finish() == 0
    window.close()


def test_a_flag_that_the_old_padi_would_ignore_is_refused_with_nothing_done(kolu):
    shell = kolu.shell()
    kolu.bin = NEW
    create = ("create", "--toplevel")
    for name, words in (("prompt", (*create, "--prompt", "hello", "--", "claude")), ("tmux", (*create, "--tmux")),
                        ("restart", (*create, "--restart", "--", "cat")), ("park", ("stop", "--park")),
                        ("queue", ("ask", shell, "--no-wait", "hello")), ("all", ("inbox", "--all")),
                        ("all", ("inbox", "--all", "--all-hosts"))):
        assert f"would ignore `{name}`, so nothing was done" in kolu.refusal(*words)
    assert {terminal: record["state"] for terminal, record in kolu.records().items()} == {shell: "active"}
    kolu("upgrade")
    assert kolu.record(kolu.create("--tmux"))["tmux"] == "leader"


def test_old_terminals_outlive_what_new_ones_do(kolu):
    kolu.env["PRIVATE"] = "hunter2"
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = NEW
    kolu("upgrade", "--force")
    pids = kolu.pids()
    assert Path(f"/proc/{pids['keeper']}/cmdline").read_text().rstrip("\0") == "pty-keeper"
    assert not [pid for pid in pids.values() if b"hunter2" in Path(f"/proc/{pid}/environ").read_bytes()]

    for signo in (signal.SIGTERM, signal.SIGKILL):
        pids = kolu.pids()
        kolu.signal_by_pattern("kolu|kaval|padi", signo, spared=("bash",))
        os.kill(pids["keeper"], signal.SIGTERM)
        until(lambda: not alive(pids["padi"]) and not alive(pids["kaval"]))
        assert kolu.pids()["keeper"] == pids["keeper"]
    for spared in DAEMONS:
        kill_together(*(pid for daemon, pid in kolu.pids().items() if daemon != spared))
    assert everything(kolu) == before
    os.kill(kolu.pids()["keeper"], signal.SIGSTOP)
    works(kolu, shell)

    kolu("stop", "--park")
    kolu("restore")
    assert "5000" in kolu.lines(shell)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_an_upgrade_works_whichever_old_daemon_is_stuck(kolu, daemon):
    shell = kolu.shell()
    kolu.type(shell, "mine=$$")
    os.kill(kolu.pids()[daemon], signal.SIGSTOP)
    kolu.bin = NEW
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status()
    works(kolu, shell)


def test_going_back_to_the_old_build_takes_the_database_of_before_the_upgrade(kolu, old):
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = NEW
    kolu("upgrade", "--force")
    kolu("pin", shell)  # a change that going back will lose
    padi = kolu.pids()["padi"]
    kolu.bin = old
    assert "newer kolu" in kolu.run("upgrade", "--force", "--only", "padi", status=1).stderr
    assert kolu.pids()["padi"] == padi

    shutil.copy(kolu.machine / "padi.db.v2", kolu.machine / "padi.db.restore")
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status() and everything(kolu) == before
    works(kolu, shell)


def test_the_old_padi_serves_again_if_the_new_one_dies_before_it_is_ready(kolu):
    terminal = kolu.shell("--name", "kept", "--env", "KEY=value")
    pids, socket = kolu.pids(), kolu.status()["padi"]["socket"]
    with stopped(pids["kaval"]):  # a new padi is not ready until kaval answers
        call_unready(socket, "upgrade", directory=str(NEW))
        successor = until(lambda: (pid := call_unready(socket, "status")["pid"]) != pids["padi"] and pid)
        kill_and_wait(successor)
    assert kolu.pids()["padi"] == pids["padi"] and kolu.run("ls").stderr == ""
    kolu("sleep", "kept")
    kolu("wake", "kept")
    assert kolu.evaluate(terminal, "$KEY") == "value"


@pytest.mark.parametrize("how", ["upgrade", "reboot", "lost database"])
def test_the_values_of_env_leave_the_old_builds_files_and_so_do_the_terminals_it_killed(kolu, how):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"
    kolu.shell("--name", "plain")
    feed = kolu.start("watch")
    call(kolu, "watch_open", name="q")
    terminals = {name: kolu.shell("--name", name, "--intent", f"intent-{name}", "--env", f"KEY=secret-{name}",
                                  "--env", f"LC_TIME=secret-{name}") for name in ("running", "asleep", "killed")}
    kolu("sleep", "asleep")
    first = await_backup(kolu, "plain", *terminals)
    go_back(kolu)
    kolu("kill", terminals.pop("killed"))
    await_backup(kolu, "plain", *terminals)
    assert traces(kolu, "secret-killed") and "watch.db" in str(traces(kolu, "intent-killed")) and feed.poll() is None

    kolu.bin = NEW
    kolu("upgrade", "--force") if how == "upgrade" else kolu.cut_power()
    if how == "lost database":
        for suffix in "", "-wal":
            (kolu.machine / f"padi.db{suffix}").unlink()
    kolu("restore")
    expected = {f"env/{terminal}": {f"secret-{name}"} for name, terminal in terminals.items()}
    pattern = "secret-[a-z]+|intent-killed"
    until(lambda: traces(kolu, pattern) == expected, lambda: str(traces(kolu, pattern)))
    assert names_in(first) == {"plain", *terminals}
    for name in terminals:
        kolu("sleep", name)
        kolu("wake", name)
        assert kolu.evaluate(name, "$KEY") == f"secret-{name}"
        kolu("kill", name)
    assert not traces(kolu, "secret-|intent-")


@needs_bwrap
def test_agents_that_ran_or_slept_under_the_old_build_resume_with_what_they_had(kolu):
    agents = Launches(kolu)
    cases = [("typed", f"claude {YOLO}"), ("created", "claude"), ("root", "claude"),
             ("created", f"{BWRAP} claude {YOLO}")]
    asleep, running = ([agents.launch(*case) for case in cases] for _ in range(2))
    running.append(agents.launch("typed", f"{BWRAP} claude {YOLO}"))
    before = {terminal: {**agents.privileges(terminal), "env": None} for terminal, _ in asleep + running}
    for terminal, _ in asleep:
        kolu("sleep", terminal)

    kolu.bin = NEW
    kolu("upgrade", "--force")
    for terminal, _ in running:
        kolu("sleep", terminal)
    for terminal, session in asleep + running:
        woken = kolu.json("wake", terminal)
        assert (woken.get("notice"), (woken["agent"] or {}).get("sessionId")) == (None, session)
        assert {**agents.privileges(terminal), "env": None} == before[terminal]


def test_what_the_old_build_left_on_disk_is_read_after_a_reboot(kolu):
    populate(kolu)
    before = everything(kolu)
    kolu.cut_power()

    kolu.bin = NEW
    records = kolu.records()
    for terminal, (record, screen, _) in before.items():
        assert all(records[terminal].get(key) == record[key] for key in ("name", "intent", "parentId", "exit"))
        assert record["state"] != "exited" or kolu("snapshot", terminal, "--ansi") == screen


def test_the_old_builds_history_and_output_carry_on_in_the_log(kolu):
    heavy = "".join(f"\x1b[38;2;{x};1;2;48;2;3;{x};4m." for x in range(30))
    (kolu.home / "text").write_text("".join(f"{n} {heavy}\x1b[m\n" for n in range(9000)))
    running, asleep = kolu.shell(), printed(kolu, "cat text")
    kolu("exec", running, "--", "seq", 8000)
    kolu("sleep", asleep)
    before = {terminal: all_lines(kolu, terminal) for terminal in (running, asleep)}

    kolu.bin = NEW
    kolu("upgrade", "--force")
    last_output, remarks = log_of(kolu, asleep)
    assert last_output.endswith(b"all printed\r\n") and "between offsets 0 and" in remarks
    kolu("wake", asleep)
    for terminal in before:
        kolu("exec", terminal, "--", "seq", 500_000)
        await_saved(kolu, terminal)
    kolu.cut_power()
    for terminal, lines in before.items():
        after = all_lines(kolu, terminal)
        assert after[:len(lines) - 1] == lines[:-1] and after[-500_001:-1] == numbers(500_000).split()
        assert "outputLost" not in kolu.json("history", terminal)
    assert log_of(kolu, asleep)[0].startswith(last_output)
    output, remarks = log_of(kolu, running)
    assert numbers(8000, "\r\n").encode() in output and not remarks


def test_the_old_build_reads_the_stores_that_keep_a_backlog(kolu, old):
    """So an upgrade that fails at padi, or is taken back, leaves every terminal working."""
    kolu.env["KOLU_TEST_PACING_MS"] = "100"
    terminal = kolu.shell()
    kolu.bin = NEW
    kolu("upgrade", "--force")
    kolu("exec", terminal, "--", "seq", 50_000)
    shutil.copy(kolu.machine / "padi.db.v2", kolu.machine / "padi.db.restore")
    kolu.bin = old
    for daemons in (["--only", "padi"], []):
        kolu("upgrade", "--force", *daemons)
        kolu("exec", terminal, "--", "seq", 900_000)
        assert kolu.lines(terminal)[-10_001:-1] == numbers(900_000).split()[-10_000:]
    kolu("sleep", terminal)
    kolu("wake", terminal)  # which numbers the lines from 0 again
    before = all_lines(kolu, terminal)[:-1]

    kolu.bin = NEW
    kolu("upgrade", "--force")
    kolu("exec", terminal, "--", "seq", 30_000)
    kolu("sleep", terminal)
    after = all_lines(kolu, terminal)
    assert "\n".join(before) in "\n".join(after) and after[-30_001:-1] == numbers(30_000).split()


def test_the_old_builds_queues_keep_their_events_and_go_on(kolu):
    agent = StubAgent(kolu, "working")
    call(kolu, "watch_open", name="turns")
    agent.reach("awaiting", "which one?")
    before = until(lambda: call(kolu, "watch_next", name="turns", timeoutMs=1).get("met"))["events"]

    kolu.bin = NEW
    kolu("upgrade", "--force")
    assert drain(kolu, "turns") == before
    agent.reach("working")
    agent.reach("waiting")
    after = until(lambda: drain(kolu, "turns"))
    assert len(after) == 1 and after[0]["seq"] > before[-1]["seq"]


def test_the_old_builds_brain_keeps_its_goal_and_audit(kolu, models):
    program = Installer(kolu)
    program.watch()
    before = program.brain("log")

    kolu.bin = NEW
    kolu("upgrade", "--force")
    assert program.brain("log")[:len(before)] == before
    assert "finish the install" in kolu("brain", "status", program.id)
    program.show("\nStep 2. Continue? [y/n] ")
    program.reading(2)


def test_the_old_builds_web_token_and_authenticator_still_log_in(kolu):
    secret, _ = enrol(kolu)
    server = Web(kolu)
    token, port = server.token, server.port
    server.stop()

    kolu.bin = NEW
    server = Web(kolu, "--origin", "https://kolu.test", "--port", port)  # only another origin asks for a code
    assert server.token == token and server.log_in().status == 401
    assert server.log_in(code=code_of(secret, 1)).status == 200
    server.stop()


@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_an_agent_that_the_old_build_started_is_refreshed_once_all_is_upgraded(kolu, create):
    agents = Standins(kolu)
    terminal = agents.start("claude", create=create)
    agents.submit(terminal, "apples")
    session = until(lambda: agents.events("end"), "the turn's end")[0]["session"]
    kolu.bin = NEW
    for daemon, words in (("padi", "has no verb"), ("kaval", "kolu upgrade")):
        assert words in kolu.run("refresh", "--force", terminal, status=1).stderr
        assert len(agents.events("start")) == 1
        kolu("upgrade", "--force", "--only", daemon)
    assert kolu("refresh", "--force").split() == [terminal]
    assert [start["session"] for start in agents.events("start")] == [session] * 2


def test_a_terminal_that_the_old_build_started_takes_no_report_as_it_has_no_token(kolu):
    notes = Notes(kolu)
    notes.start("OSC7577_TOKEN= notes", "typed")
    kolu.bin = NEW
    kolu("upgrade", "--force")
    notes.do("resume('s1')")
    assert not {"restoreTarget", "notice"} & kolu.json("sleep", notes.terminal).keys()
    kolu("wake", notes.terminal)
    notes.type("notes")
    notes.do("resume('s2')")
    assert notes.cycle()["args"] == ["--resume", "s2"]
