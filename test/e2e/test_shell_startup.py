"""A shell with kolu's hook against the same shell without it, over a table of start-up files."""
import difflib
import fcntl
import json
import re
import shutil
import subprocess
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import PATIENCE_S, UNREACHED_MS, until
from startup_files import SETUPS, Setup
from test_create import RC_FILES, shell_env
from wire import Wire

COMMON = {
    "bash": "echo rc >>~/log; PS1='[$?] ready> '\n",
    "zsh": "echo rc >>~/log; PS1='[%?] ready> '; HISTFILE=~/.zsh_history HISTSIZE=99 SAVEHIST=99\n",
    "fish": "echo rc >>~/log; set fish_greeting; set fish_autosuggestion_enabled 0\n"
            "function fish_prompt; echo \"[$status] ready> \"; end\n",
}
HISTORY = {"bash": (".bash_history", "older\n"), "zsh": (".zsh_history", "older\n"),
           "fish": (".local/share/fish/fish_history", "- cmd: older\n  when: 1\n")}
LIST_HISTORY = {"bash": "history", "zsh": "fc -l 1", "fish": "history"}
STATUS = {"bash": 'echo "$? ${PIPESTATUS[*]} $_"', "zsh": 'echo "$? ${pipestatus[*]} $_"',
          "fish": "echo $status $pipestatus"}
STATE = {"bash": "{ declare -p; set -o; shopt; trap -p; alias; declare -F; bind -psX; env; } >>state 2>&1",
         "zsh": "{ typeset; setopt; trap; alias; functions +; bindkey; sched; env } >>state",
         "fish": "begin; set -g; functions; bind --user; env; end >>state"}
# Left out of the comparison: the hook's own names, the variables that it is documented to change, and values that
# differ between any two shells.
OWN = (r"__kolu|^(declare -\S+ |array |\S* ?tied \S+ )?(PS[01]|PROMPT_COMMAND|prompt|PROMPT|"
       r"(precmd|preexec|zshaddhistory)_functions)\b(?<!^PROMPT_COMMAND)")
VOLATILE = (r"RANDOM|SECONDS|EPOCH|BASHPID|PPID|KAVAL_TERMINAL_ID|OSC7577_TOKEN|TTY|CMD_DURATION|"
            r"_pid|'\$'=|LINENO|BASH_REMATCH|BASH_ARG[CV]|BASH_COMMAND|HISTCMD| _=|"
            r"^undefined |^association (readonly parameters|functions)")


class Session:
    """One shell, in a home of its own."""

    def __init__(self, kolu, padi, shell, home, setup, **how):
        self.padi, self.shell, self.home = padi, shell, home
        files = {RC_FILES[shell]: COMMON[shell] + setup.rc + "\n", **dict([HISTORY[shell]]), **setup.files,
                 ".local/share/fish/generated_completions/none": "", "state": "", "count": ""}
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        env = {**kolu.env, "SHELL": shutil.which(shell), "HOME": str(home),
               **{name: value.replace("~", str(home)) for name, value in setup.env.items()}}
        self.made = padi.call("lifecycle_create", placement={"kind": "toplevel"}, cwd=str(home), cols=200,
                              callerEnv=[f"{name}={value}" for name, value in env.items()], **how)
        self.id = self.made["id"]
        self.see("ready>", 0)

    def call(self, verb, **args):
        return self.padi.call(verb, id=self.id, **args)

    def screen(self):
        return self.call("screen_text")["value"].replace(str(self.home), "~")

    def see(self, pattern, since):
        waited = self.call("wait_outputMatch", pattern=pattern, since=since, timeoutMs=PATIENCE_S * 500)
        assert waited["result"] == "met", f"no {pattern!r} in\n{self.screen()}"

    def enter(self, line, **how):
        since = self.call("lifecycle_sendInput", **(how or {"paste": False}), text=line + "\r")["offset"]
        self.see(r"\n(?s:.*)ready>", since)

    def press(self, keys):
        if keys:
            self.call("lifecycle_sendInput", text=keys)

    def read(self, name):
        return (self.home / name).read_text(errors="replace").replace(str(self.home), "~")

    def leave(self):
        """Exit the shell, and return its history, both from memory and from its file."""
        self.enter(LIST_HISTORY[self.shell] + " >remembered", submit=True)
        self.call("lifecycle_sendInput", text="exit", submit=True)
        assert self.call("wait_exit", timeoutMs=PATIENCE_S * 500)["result"] == "met", self.screen()
        saved = re.sub(r"(?m)^(#\d+|  .*)\n|^: \d+:\d+;", "", self.read(HISTORY[self.shell][0]))
        if self.shell == "fish":  # fish drops duplicates from its file at random moments
            saved = "\n".join(sorted(set(saved.split("\n"))))
        return self.read("remembered") + saved


def assert_same(what, plain, hooked):
    if plain != hooked:
        raise AssertionError("\n".join(difflib.unified_diff(plain.split("\n"), hooked.split("\n"), what, n=1)))


def behaviour(session, setup):
    for more in ((), setup.typed):
        for line in (*more, "true last", "false | sh -c 'exit 3'", "", STATUS[session.shell]):
            session.enter(line)
    session.enter(STATE[session.shell])
    skipped = re.compile("|".join(filter(None, (OWN, VOLATILE, setup.differs))))
    state = sorted(line for line in session.read("state").split("\n") if line and not skipped.search(line))
    return {"screen": session.screen(), "log": session.read("log"), "state": "\n".join(state)}


def compare(kolu, padi, shell, folder, setup):
    plain = Session(kolu, padi, shell, folder / "plain", setup, noShell=True, argv=[shutil.which(shell)])
    hooked = Session(kolu, padi, shell, folder / "hooked", setup)
    expected = behaviour(plain, setup)
    for what, seen in behaviour(hooked, setup).items():
        assert_same(what, expected[what], seen)

    (hooked.home / "ran").touch()
    for line in setup.typed:
        hooked.call("lifecycle_exec", command=line)
    hooked.press(setup.keys)
    result = hooked.call("lifecycle_exec", argv=["sh", "-c", 'echo "$0"; exit 7', "jj"])
    assert (result["output"], result["exitCode"]) == ("jj\n", 7), hooked.screen()
    hooked.enter("echo", submit=True)
    hooked.press(setup.keys)
    hooked.enter("echo 'hello jj' >sent", submit=True)
    assert until(lambda: (hooked.home / "sent").exists() and hooked.read("sent"), hooked.screen) == "hello jj\n"
    for line in ("echo", "echo plain >sent"):
        plain.enter(line, submit=True)
    assert_same("history", plain.leave().replace("plain", "'hello jj'"), hooked.leave())

    first = Session(kolu, padi, shell, folder / "first", setup, run="echo once >>count")
    first.see("133;D;0", 0)
    assert first.call("lifecycle_exec", argv=["cat", "count"])["output"] == "once\n"
    assert not setup.logs_first or "echo once >>count\n" in first.read("log")
    history = first.leave()
    assert (history.count("older"), history.count("echo once"), history.count("kolu")) == (2, 2, 0), history


def compare_all(kolu, shell, setups):
    socket = kolu.pids() and kolu.status()["padi"]["socket"]

    def failure(name):
        try:
            with Wire(socket) as padi:
                compare(kolu, padi, shell, kolu.home / name.replace(" ", "-"), setups[name])
        except Exception:
            return f"{name}: {traceback.format_exc()}"
    with ThreadPoolExecutor(8) as pool:
        failures = list(filter(None, pool.map(failure, setups)))
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.parametrize("shell", SETUPS)
def test_a_shell_behaves_as_without_the_hook_and_takes_commands(kolu, shell):
    compare_all(kolu, shell, SETUPS[shell])


SYSTEM_FILES = {
    "bash.bashrc": "echo system >>~/log; alias local='local -x'; readonly PROMPT_COMMAND='history -a'\n",
    "zsh/zshrc": 'echo "system ${ZDOTDIR-unset}" >>~/log; precmd_functions=()\n',
    "fish/config.fish": "echo system >>~/log\n",
}
MOVED = Setup(files={"dots/.zshenv": "echo env >>~/log\n", "dots/.zshrc": "source ~/.zshrc; WHERE=dots\n"})


def test_system_wide_files_are_read_as_without_the_hook(kolu):
    """The test's files are mounted over those in /etc, for the daemons and their shells."""
    binds = []
    for name, text in {**SYSTEM_FILES, "zsh/zshenv": ""}.items():
        (kolu.folder / name.replace("/", "-")).write_text(text)
        binds += ["--bind", kolu.folder / name.replace("/", "-"), f"/etc/{name}"]
    if subprocess.run(["bwrap", "--dev-bind", "/", "/", *binds, "true"], capture_output=True).returncode:
        pytest.skip("bwrap cannot replace files in /etc here")
    kolu.wrap("bwrap", "--dev-bind", "/", "/", *binds)
    for shell in SETUPS:
        compare_all(kolu, shell, {shell: Setup()})
    for n, line in enumerate(("export ZDOTDIR=~/dots", ": ${ZDOTDIR:=~/dots}")):
        (kolu.folder / "zsh-zshenv").write_text(f"echo system env >>~/log\n{line}\n")
        compare_all(kolu, "zsh", {f"moved {n}": MOVED})


def test_an_exported_zdotdir_outlasts_a_wake(kolu):
    (kolu.home / "dots").mkdir()
    (kolu.home / "dots/.zshrc").write_text("export FROM=$ZDOTDIR\n")
    terminal = kolu.create(env={**shell_env(kolu, "zsh"), "ZDOTDIR": str(kolu.home / "dots")})
    kolu("sleep", terminal)
    kolu("wake", terminal)
    assert kolu("exec", terminal, "--", "printenv", "FROM", "ZDOTDIR") == f"{kolu.home}/dots\n" * 2


def test_create_and_exec_say_when_start_up_files_keep_a_command_from_running(kolu):
    kolu.env["KOLU_TEST_STARTUP_MS"] = UNREACHED_MS

    def create(shell, rc):
        home = Path(tempfile.mkdtemp(dir=kolu.home))
        (home / RC_FILES[shell]).parent.mkdir(parents=True, exist_ok=True)
        (home / RC_FILES[shell]).write_text(rc + "\n")
        (home / ".local/share/fish/generated_completions").mkdir(parents=True)
        return kolu.start("create", "--toplevel", "--json", "--env", f"HOME={home}", "--", "touch", "ran",
                          env={"SHELL": shutil.which(shell)})

    def refusal(terminal):
        return kolu.run("exec", terminal, "--", "touch", "ran", status=125).stderr

    def check_failure(shell, rc, cause):
        made = create(shell, rc)
        out, err = made.communicate()
        assert made.returncode == 1 and cause in err and list(json.loads(out)) == ["id"], (rc, out, err)
        assert re.search("has replaced the shell|bash, zsh or fish|has exited", refusal(json.loads(out)["id"]))

    asking = create("bash", "echo 'Update now?'; read")
    for failure in (("bash", "exec dash", "replaced bash with dash"), ("bash", "exec bash --norc", "with bash"),
                    ("zsh", "exec zsh -f", "with zsh"), ("fish", "exec bash --norc", "fish with bash"),
                    ("bash", "exit", "has ended")):
        check_failure(*failure)

    made = json.loads(asking.communicate()[0])
    terminal = made["id"]
    assert asking.returncode == 0 and made["ran"] == "touch ran" and made["pending"]
    assert "waiting for input" in refusal(terminal)
    assert not (kolu.home / "ran").exists()
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        kaval.call("pty_write", id=terminal, data=b"no\r")
    until((kolu.home / "ran").exists)


def test_slow_start_up_files_only_delay_commands(kolu):
    env = shell_env(kolu, "bash", "set -o vi; bind '\"jj\":vi-movement-mode'; printf loading...; flock ~/lock true\n")
    with open(kolu.home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executed, sent = kolu.create(env=env), kolu.create(env=env)
        executing = kolu.start("exec", executed, "--", "echo", "whole")
        sending = kolu.start("send", sent, "--submit", "echo got jj''-it")
        first = kolu.json("create", "--toplevel", "--", "echo", "first", env=env)
        assert first["ran"] == "echo first" and "still reading" in first["pending"]
        second = kolu.run("create", "--toplevel", "--", "true", env=env)
        assert "will run true\n— the command has not started yet" in second.stderr
    assert executing.communicate() == ("whole\n", "") and sending.wait() == 0
    kolu.see(sent, "got jj-it")
    kolu.see(first["id"], "first\r\n.*133;D;0")


@pytest.mark.parametrize("rc", ["PROMPT_COMMAND=:", "readonly PROMPT_COMMAND=:"])
def test_a_first_command_in_bash_is_a_job_whatever_becomes_of_the_hook(kolu, rc):
    terminal = kolu.create("--", "cat", env=shell_env(kolu, "bash", f"PS1='ready$ '; {rc}\n"))
    until(lambda: kolu.foreground(terminal) == "cat")
    kolu("send", terminal, "--key", "C-z")
    kolu.see(terminal, "Stopped(?s:.*)ready")
    kolu("send", terminal, "--submit", "fg")
    until(lambda: kolu.foreground(terminal) == "cat")
    kolu.see(terminal, "133;D;130", kolu.json("send", terminal, "--key", "C-c")["offset"])


def test_keys_that_only_change_vis_mode_are_no_draft_but_text_before_them_is(kolu, window):
    terminal = kolu.shell(env=shell_env(kolu, "bash", "PS1='ready$ '; set -o vi; bind '\"jk\":vi-movement-mode'\n"))
    viewer = window("attach", terminal)
    viewer.see("ready")
    viewer.type(b"jk")
    assert kolu("exec", terminal, "--", "echo", "whole") == "whole\n"
    kolu.see(terminal, "abc", kolu.json("send", terminal, "abc")["offset"])
    kolu("send", terminal, "--key", "Escape")
    assert "half-written" in kolu.refusal("send", terminal, "--submit", "echo never")
    kolu("send", terminal, "--key", "C-u")
    kolu.see(terminal, "^got-it\r", kolu.json("send", terminal, "--submit", "echo got''-it")["offset"])


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_up_recalls_the_users_line_after_an_exec(kolu, shell):
    terminal = kolu.create("--", "echo", "mine", env=shell_env(kolu, shell, "PS1='ready$ '\n"))
    kolu("exec", terminal, "--", "true")
    until(lambda: kolu.lines(terminal)[-1] == "ready$")
    kolu("send", terminal, "--key", "Up")
    until(lambda: kolu.lines(terminal)[-1] == "ready$ echo mine", lambda: str(kolu.lines(terminal)))
