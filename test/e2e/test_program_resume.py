"""A program says how it is resumed, by OSC 7577."""
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PROMPT, SOURCE, alive, kill_and_wait, paths_under, until
from standins import Standins
from test_create import shell_env
from test_launchers import BWRAP, needs_bwrap
from test_restore import RC, converse, reach, stored

# It notes each start, and then runs each line that is typed, as Python.
NOTES = f"#!{sys.executable} -IS\n" + r'''
import base64, hashlib, json, os, signal, sys, time
TOKEN = os.environ["OSC7577_TOKEN"]
def encode(text): return base64.b64encode(text.encode()).decode()
def send(fields, pid=None, late=0, token=TOKEN):
    body = f"pid={pid or os.getpid()}:time={int(time.time()) - late}:{fields}"
    mac = hashlib.sha256(f"{body}:{token}".encode()).hexdigest()
    os.write(1, f"\33]7577;{body}:mac={mac}\33\\".encode())
def report(*argv, cwd=None, more="", **options):
    send("argv=" + ",".join(map(encode, argv)) + (f":cwd={encode(cwd)}" if cwd else "") + more, **options)
def resume(session, **options): report("notes", "--resume", session, **options)
def note(**what):
    with open(os.environ["HOME"] + "/notes.log", "a") as log:
        print(json.dumps(what), file=log)
note(args=sys.argv[1:], cwd=os.getcwd(), token=TOKEN, pid=os.getpid(), mode=os.environ.get("MODE"),
     net=os.readlink("/proc/self/ns/net"))
if os.path.exists("broken"):
    sys.exit(3)
for line in sys.stdin:
    exec(line)
    note(done=True)
'''


class Notes:
    def __init__(self, kolu):
        self.kolu, self.project, self.file = kolu, kolu.home / "project", kolu.home / "bin/notes"
        self.project.mkdir()
        self.file.parent.mkdir()
        self.file.write_text(NOTES)
        self.file.chmod(0o755)
        (kolu.home / "notes.log").touch()
        kolu.env["PATH"] = f"{self.file.parent}:{kolu.env['PATH']}"
        kolu.pids()

    def logged(self, key):
        lines = (self.kolu.home / "notes.log").read_text().split("\n")[:-1]
        return [row for row in map(json.loads, lines) if key in row]

    def after(self, key, action):
        """Do something, and return the row that it makes the program log."""
        count = len(self.logged(key))
        action()
        return until(lambda: self.logged(key)[count:], f"a row with {key}")[0]

    def type(self, line):
        self.first = self.after("args", lambda: self.kolu.type(self.terminal, line))

    def start(self, line="notes", how="given", **options):
        options["cwd"] = self.project
        if how == "typed":
            self.terminal = self.kolu.shell(**options)
            self.type(line)
        else:
            flags = ["--no-shell"] * (how == "root")
            self.first = self.after("args", lambda: setattr(
                self, "terminal", self.kolu.create(*flags, "--", *shlex.split(line), **options)))
        return self.terminal

    def do(self, code):
        self.after("done", lambda: self.kolu.type(self.terminal, code))

    def target(self):
        return self.kolu.record(self.terminal).get("restoreTarget", {}).get("command")

    def save(self, session):
        """Report a session, and wait until it is on the disk."""
        self.do(f"resume('{session}')")
        until(lambda: f"--resume {session}".encode() in (stored(self.kolu, self.terminal, "program") or b""))

    def wake(self):
        return self.after("args", lambda: self.kolu("wake", self.terminal))

    def cycle(self):
        self.kolu("sleep", self.terminal)
        return self.wake()

    def check_offered(self, reason, command):
        """Sleep and wake: nothing runs, and the notice has the command."""
        kolu, starts = self.kolu, len(self.logged("args"))
        asleep = kolu.json("sleep", self.terminal)
        awake = kolu.json("wake", self.terminal)
        assert "restoreTarget" not in awake and reason in awake["notice"] and awake["notice"].endswith(f"{command}`")
        assert kolu.evaluate(self.terminal, "idle") == "idle" and len(self.logged("args")) == starts
        return asleep


@pytest.fixture
def notes(kolu):
    return Notes(kolu)


@pytest.mark.core
@pytest.mark.parametrize("how", ["given", "root", "typed"])
def test_a_wake_runs_the_program_on_the_session_that_it_last_reported(kolu, notes, how):
    terminal = notes.start("notes --safe 'a $(b)'", how)
    notes.do("resume('old'); report('notes', '--resume', 's1', *sys.argv[1:], cwd=os.getcwd()); os.chdir('/')")
    target = kolu.json("sleep", terminal)["restoreTarget"]
    assert target["kind"] == "reported" and target["command"].endswith("notes --resume s1 --safe 'a $(b)'")
    assert f"a wake runs: {target['command']}\n" in kolu("explain", terminal)
    again = notes.wake()
    assert again["args"] == ["--resume", "s1", "--safe", "a $(b)"] and again["cwd"] == str(notes.project)

    assert notes.cycle()["args"] == again["args"]  # although the new process has reported nothing
    notes.do("report(sys.argv[0], '--resume', 's2', *sys.argv[3:])")
    assert notes.cycle()["args"] == ["--resume", "s2", "--safe", "a $(b)"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_typed_command_keeps_its_variables_and_directory(kolu, notes, shell):
    notes.start("cd .. && MODE=strict ~/bin/notes", "typed", env=shell_env(kolu, shell, RC[shell] + "\n"))
    notes.do("resume('s1')")
    again = notes.cycle()
    assert (again["args"], again["mode"], again["cwd"]) == (["--resume", "s1"], "strict", str(kolu.home))


def test_a_line_that_bash_leaves_out_of_its_history_as_a_repetition_is_resumed(kolu, notes):
    with open(kolu.home / ".bashrc", "a") as rc:
        rc.write("HISTCONTROL=ignoreboth\n")
    terminal = notes.start("notes", "typed")
    notes.save("s1")
    kolu.type(terminal, "sys.exit()")
    until(lambda: not notes.target())
    notes.type("notes")
    notes.do("resume('s2')")
    assert notes.cycle()["args"] == ["--resume", "s2"]


def test_each_process_gets_a_new_token_which_is_stored_and_shown_nowhere(kolu, notes):
    terminal = notes.start()
    notes.save("s1")
    tokens = [notes.first["token"], notes.cycle()["token"]]
    outer = {"OSC7577_TOKEN": tokens[1]}
    tokens.append(notes.after("args", lambda: kolu.create("--env", "OSC7577_TOKEN", "--", "notes", env=outer))["token"])
    notes.do("os.system('SHELL=/bin/sh kolu create --toplevel -- notes >/dev/null')")
    tokens.append(until(lambda: notes.logged("args")[3:])[0]["token"])
    assert len(set(tokens)) == 4 and all(re.fullmatch(r"[\w-]{22,64}", token) for token in tokens)

    shown = kolu("ls", "--json") + kolu("explain", terminal, "--json") + kolu("log", terminal)
    kolu("stop", "--park")
    files = b"".join(path.read_bytes() for path in paths_under(kolu.root) if path.is_file() and not path.is_symlink())
    assert not [token for token in tokens if token in shown or token.encode() in files]


def test_kolu_does_not_give_the_token_to_ssh(kolu):
    ssh = kolu.home / "ssh"
    ssh.write_text('#!/bin/sh\ncase " $* " in *" -G "*) ;; *) env >>"$HOME/seen" ;; esac\nexit 255\n')
    ssh.chmod(0o755)
    kolu.run("--host", "box", "ls", env={"KOLU_SSH": str(ssh), "OSC7577_TOKEN": "x" * 24, "OTHER": "1"}, status=1)
    seen = (kolu.home / "seen").read_text()
    assert "OTHER=1" in seen and "OSC7577" not in seen


def test_reports_that_are_not_authentic_fresh_or_whole_change_nothing(kolu, notes):
    stranger = kolu.record(kolu.shell())["pid"]
    notes.start()
    notes.do("resume('stale', late=90); resume('early', late=-90)")
    notes.do("resume('kept')")
    notes.do("resume('forged', token='x' * 24); resume('replayed', late=30); send('clear=1', late=30); "
             "resume('needy', more=':need=env'); send('argv=bm90ZXM=,!'); report('notes', '\\n'); "
             f"resume('foreign', pid={stranger}); send('clear=1', pid={stranger})")
    notes.do("import subprocess; resume('child', pid=subprocess.Popen(['sleep', '1000']).pid)")
    assert notes.cycle()["args"] == ["--resume", "kept"]
    notes.do(f"resume('stale', late=90); resume('earlier', token='{notes.first['token']}')")
    assert notes.cycle()["args"] == ["--resume", "kept"]


@pytest.mark.parametrize("how, line, code, reason, command", [
    ("given", "notes", "report('sh', '-c', 'touch x')", "not the program that you started", "sh -c 'touch x'"),
    ("given", "python3 ../bin/notes", "report('python3', '-c', 'x')", "not the program", "`python3 -c x"),
    ("typed", "python3 ../bin/notes", "report('python3', 'other.py')", "not the program", "`python3 other.py"),
    ("given", "nice notes", "report('notes', '--yolo')", "adds '--yolo'", "`nice notes --yolo"),
    ("given", "notes --safe", "resume('s1')", "leaves out your '--safe'", "`notes --resume s1"),
    ("given", "notes", "resume('s1', cwd='/')", "another directory", "`cd / && notes --resume s1"),
    ("given", "notes", "resume('s1'); time.sleep(0.05); os.utime(sys.argv[0])", "notes has changed", "--resume s1"),
    ("typed", "setpriv --no-new-privs notes", "resume('s1')", "It was confined", "`notes --resume s1"),
    ("typed", "env -i OSC7577_TOKEN=$OSC7577_TOKEN HOME=$HOME ../bin/notes", "resume('s1')", "not just", "s1"),
    ("typed", "API_KEY=hunter2 notes", "resume('s1')", "a secret", "`notes --resume s1"),
    ("typed", "true; notes", "resume('s1')", "not the only command", "`notes --resume s1"),
])
def test_any_other_command_is_only_offered(kolu, notes, how, line, code, reason, command):
    terminal = notes.start(line, how)
    notes.do(code)
    if "changed" not in reason:
        assert reason in until(lambda: kolu.json("explain", terminal).get("notice"), "the offer")
        assert b"hunter2" not in (stored(kolu, terminal, "program") or b"")
    asleep = notes.check_offered(reason, command)
    assert "changed" in reason or (reason in asleep["notice"] and "restoreTarget" not in asleep)


@pytest.mark.parametrize("forges", [False, True])
def test_a_program_cannot_give_itself_flags_by_exec(kolu, notes, forges):
    notes.start("notes", "typed")
    notes.do("time.sleep(0.05)")  # the kernel cannot tell an Enter just after the start from one just before it
    line = r"os.write(1, b'\33]633;E;notes --yolo\a\33]133;C\a'); " * forges
    notes.type(line + "os.execv(sys.argv[0], [sys.argv[0], '--yolo'])")
    notes.do("report('notes', '--yolo')")
    notes.check_offered("is not resumed", "`notes --yolo")


@needs_bwrap
@pytest.mark.parametrize("how", ["given", "root", "typed"])
def test_a_sandboxed_program_comes_back_in_its_sandbox_or_not_at_all(kolu, notes, how):
    notes.start(f"{BWRAP} --unshare-pid --proc /proc notes", how)
    notes.do("resume('s1')")
    again = notes.cycle()
    assert again["args"] == ["--resume", "s1"] and again["pid"] == 2
    assert again["net"] != os.readlink("/proc/self/ns/net")
    notes.do("report('bwrap', '--dev-bind', '/', '/', 'notes', '--resume', 's1')")
    notes.check_offered("leaves out your '--unshare-net'", "--dev-bind / / notes --resume s1")


def test_a_report_does_not_reach_a_viewer(kolu, notes, window):
    viewer = window("attach", notes.start())
    notes.do("print('before'.upper())")
    viewer.see("BEFORE")
    notes.do("resume('s1'); print('after'.upper())")
    viewer.see("AFTER")
    assert b"]7577" not in viewer.output and "]7577" in kolu("log", notes.terminal)


def test_the_manuals_example_works(kolu, notes):
    example = re.search(r"```sh\n(encode.*?)```", (SOURCE / "docs/program-resume.md").read_text(), re.DOTALL)[1]
    notes.file.write_text(f'#!/bin/sh\n{example}echo "got $*."\nread -r line\n')
    terminal = kolu.create("--", "notes")
    kolu.see(terminal, r"got \.")
    kolu("sleep", terminal)
    kolu("wake", terminal)
    kolu.see(terminal, r"got --resume 42\.")


def test_a_report_is_as_old_as_when_it_came_however_late_padi_reads_it(kolu, notes):
    notes.start()
    notes.do("signal.signal(signal.SIGUSR1, lambda *_: (resume('s1', late=58), time.sleep(3.1), note(done=True)))")
    with kolu.without_padi():
        notes.after("done", lambda: os.kill(notes.first["pid"], signal.SIGUSR1))
    assert notes.cycle()["args"] == ["--resume", "s1"]


@pytest.mark.parametrize("end", ["send('clear=1')", "sys.exit()", "sys.exit(1)"])
def test_a_program_that_clears_its_report_or_exits_is_not_resumed(kolu, notes, end):
    terminal = notes.start()
    notes.save("s1")
    kolu.type(terminal, end)
    until(lambda: not notes.target(), "the report to go")
    kolu.cut_power()
    kolu("restore")
    assert kolu.evaluate(terminal, "idle") == "idle" and len(notes.logged("args")) == 1


def test_a_report_goes_when_its_owner_ends_without_output_in_the_background(kolu, notes):
    terminal = notes.start("notes", "typed")
    notes.save("s1")
    notes.do("signal.signal(signal.SIGCONT, lambda *_: os._exit(0))")
    kolu.see(terminal, re.escape(PROMPT), kolu.json("send", terminal, "--key", "C-z")["offset"])
    assert notes.target()
    os.kill(notes.first["pid"], signal.SIGCONT)
    until(lambda: b"--resume" not in stored(kolu, terminal, "program"), "the report to go")


def test_a_root_program_that_exits_is_not_resumed(kolu, notes):
    terminal = notes.start(how="root")
    notes.save("s1")
    kolu.type(terminal, "sys.exit()")
    assert "restoreTarget" not in reach(kolu, terminal, "exited")


@pytest.mark.parametrize("how", ["given", "root"])
@pytest.mark.parametrize("cut", ["power", "shutdown", "park"])
def test_a_program_that_is_cut_off_is_restored(kolu, notes, how, cut):
    terminal = notes.start(how=how)
    notes.do("signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))")
    notes.save("s1")
    if cut == "power":
        kolu.cut_power()
    elif cut == "park":
        kolu("stop", "--park")
    else:
        root = kolu.record(terminal)["pid"]
        os.kill(notes.first["pid"], signal.SIGTERM)
        until(lambda: not alive(notes.first["pid"]))
        if how == "given":
            kill_and_wait(root)
    reach(kolu, terminal, "parked")
    assert notes.after("args", lambda: kolu("restore"))["args"] == ["--resume", "s1"]


def test_a_command_that_was_typed_before_padi_restarted_is_still_known(kolu, notes):
    notes.start("MODE=strict notes", "typed")
    notes.do("pass")
    kolu.crash("padi")
    notes.do("resume('s1')")
    assert notes.cycle()["mode"] == "strict"


def test_a_line_that_was_forged_before_padi_restarted_hides_no_variable(kolu, notes):
    notes.start("MODE=strict notes", "typed")
    notes.do(r"os.write(1, b'\33]633;E;notes\a\33]133;C\a')")
    notes.do("pass")
    kolu.crash("padi")
    notes.do("resume('s1')")
    notes.check_offered("did not see the command", "`notes --resume s1")


@pytest.mark.parametrize("how", ["given", "typed"])
def test_reports_outlive_the_daemons_and_one_may_come_while_padi_is_down(kolu, notes, how):
    terminal = notes.start(how=how)
    pid = notes.first["pid"]
    notes.do("sessions = iter(['s1', 's2']); "
             "signal.signal(signal.SIGUSR1, lambda *_: (resume(next(sessions)), note(done=True)))")
    for session in ("s1", "s2"):
        with kolu.without_padi():
            notes.after("done", lambda: os.kill(pid, signal.SIGUSR1))
        until(lambda: (notes.target() or "").endswith(session), lambda: kolu("explain", terminal))
    kolu.crash("kaval")
    kolu.bin = kolu.other_build()
    kolu("upgrade")
    assert notes.target().endswith("s2")
    notes.do("resume('s3')")
    assert notes.cycle()["args"] == ["--resume", "s3"]


def test_a_resume_that_fails_says_so_and_is_not_tried_again(kolu, notes):
    terminal = notes.start()
    notes.do("resume('s1'); open('broken', 'w')")
    notes.cycle()
    assert "status 3" in until(lambda: kolu.record(terminal).get("notice")) and not notes.target()


def test_an_agents_own_resume_comes_before_a_report(kolu, notes):
    agents = Standins(kolu)
    terminal, session = converse(agents, "claude")
    pid = int(re.match(r"pid (\d+)", kolu.json("explain", terminal)["evidence"][0]["detail"])[1])
    environment = dict(each.split("=", 1) for each in Path(f"/proc/{pid}/environ").read_text().split("\0")[:-1])
    with open(f"/proc/{pid}/fd/1", "w", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as tty:
        subprocess.run([notes.file], input=f"report('claude', '--resume', 'other', pid={pid})\n", text=True,
                       stdout=tty, env=environment, check=True)
    until(lambda: b"--resume other" in (stored(kolu, terminal, "program") or b""), "the report")
    kolu("sleep", terminal)
    assert kolu.json("wake", terminal)["restoreTarget"]["sessionId"] == session
    agents.reach(terminal, "waiting", sessionId=session)


@pytest.mark.parametrize("words", ["--api-key hunter2", "--api_key hunter2", "--authToken hunter2",
                                   "--password=hunter2", "db://me:hunter2@host"])
def test_a_secret_among_the_arguments_is_not_stored_or_shown(kolu, notes, words):
    terminal = notes.start(f"notes {words}", "typed")
    notes.do("report('notes', '--resume', 's1', *sys.argv[1:])")
    until(lambda: b"--resume s1" in (stored(kolu, terminal, "program") or b""), "the report")
    assert b"hunter2" not in stored(kolu, terminal, "program") and "hunter2" not in kolu("explain", terminal)
    notes.check_offered("a secret", "SECRET")


def test_a_secret_that_only_the_report_has_is_left_out_of_the_offer(kolu, notes):
    notes.start("notes --keymap vi --token given")
    notes.do("report('notes', '--resume', 's1', *sys.argv[1:], '--api-key=hunter2')")
    assert "hunter2" not in str(notes.check_offered("adds '--api-key=SECRET'", "vi --token given --api-key=SECRET"))


HIDE_ARGUMENTS = ("import ctypes; start, end = map(int, open('/proc/self/stat').read().split()[47:49]); "
                  r"ctypes.memmove(start, b'notes'.ljust(end - start, b'\0'), end - start)")


def test_an_earlier_line_does_not_stand_for_a_hidden_one_if_the_arguments_are_hidden_too(kolu, notes):
    with open(kolu.home / ".bashrc", "a") as rc:
        rc.write("HISTCONTROL=ignoreboth\n")
    terminal = notes.start("notes", "typed")
    notes.do(HIDE_ARGUMENTS)
    notes.save("s1")
    assert notes.target().endswith("notes --resume s1")
    kolu.type(terminal, "sys.exit()")
    until(lambda: not notes.target())
    notes.type(" notes --read-only")
    notes.do(HIDE_ARGUMENTS)
    notes.do("resume('s2')")
    notes.check_offered("written over its arguments", "`notes --resume s2")


@pytest.fixture
def defined(kolu, notes):
    """`notes` is an agent, whose definition does not say how it is resumed."""
    folder = kolu.home / ".config/kolu/agents"
    folder.mkdir(parents=True)
    (folder / "notes.ini").write_text("[agent]\nprogram = notes\n[command]\nswitches = --safe\nvalued = --resume\n"
                                      "[screen]\nwaiting = ^.*{cursor}\n")
    until(lambda: "notes" in kolu("agents"))
    notes.file.write_text(NOTES.replace("for line in", "print('ready')\nfor line in"))

    def start(line, how):
        terminal = notes.start(line, how)
        until(lambda: stored(kolu, terminal, "agent_kind") == "notes", lambda: kolu("explain", terminal))
        return terminal
    return start


@pytest.mark.parametrize("how, flag", [("given", "--safe"), ("typed", "--safe"), ("root", "--safe"),
                                       ("given", "--unlisted")])
def test_the_report_counts_for_an_agent_whose_definition_has_no_resume(kolu, notes, defined, how, flag):
    terminal = defined(f"notes {flag}", how)
    for session in ("s1", "s2"):
        notes.do(f"report('notes', '--resume', '{session}', '{flag}')")
        asleep = kolu.json("sleep", terminal)
        assert asleep["restoreTarget"]["kind"] == "reported" and "notice" not in asleep
        assert notes.wake()["args"] == ["--resume", session, flag]
        assert "notice" not in kolu.record(terminal)
        assert notes.cycle()["args"] == ["--resume", session, flag]


def test_such_an_agent_returns_to_its_session_after_a_kill_and_is_not_refreshed(kolu, notes, defined):
    terminal = defined("notes", "typed")
    notes.save("s1")
    assert "no `resume`" in kolu.run("refresh", "--force", status=1).stderr
    os.kill(notes.first["pid"], signal.SIGKILL)
    until(lambda: kolu.foreground(terminal) == "bash")
    assert notes.wake()["args"] == ["--resume", "s1"]
    notes.do("resume('s2')")
    assert notes.cycle()["args"] == ["--resume", "s2"]


def test_such_an_agent_starts_afresh_without_a_report_and_gets_no_more_than_any_program(kolu, notes, defined):
    defined("notes --safe", "given")
    assert notes.cycle()["args"] == ["--safe"]
    notes.do("resume('s1')")
    notes.check_offered("leaves out your '--safe'", "`notes --resume s1")
    notes.type("notes --safe")
    notes.do("report('notes', '--safe', '--resume', 's2'); time.sleep(0.05); os.utime(sys.argv[0])")
    notes.check_offered("notes has changed", "--resume s2")
