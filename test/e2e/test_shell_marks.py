"""The start-up hooks: what bash, zsh and fish say of themselves, beside whatever the user has set up."""
import os
import re
import socket
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

from harness import process_fields, python, until
from test_create import RC_FILES, shell_env
from test_exec import await_prompt

RING_AT = 64 * 1024
PROMPTS = {"bash": "PS1='ready$ '\n", "zsh": "PS1='ready$ '\n",
           "fish": "set fish_greeting; function fish_prompt; echo 'ready$ '; end\n"}


class Shell:
    """A terminal whose every byte of output is kept."""

    def __init__(self, kolu, name, rc="", *args):
        self.kolu, self.name = kolu, name
        self.id = kolu.create(*args, env=shell_env(kolu, name, PROMPTS[name] + rc))
        self.pid, self.keeper = kolu.record(self.id)["pid"], kolu.pids()["keeper"]
        kolu.see(self.id, r"133;D;(?s:.*)133;B" if "--" in args else "133;B")

    def output(self, since=0):
        """Read the raw output from the store's ring buffer, through the keeper's descriptor."""
        (path,) = (fd for fd in Path(f"/proc/{self.keeper}/fd").iterdir()
                   if "memfd" in os.path.realpath(fd))
        with open(path, "rb") as store:
            store.seek(RING_AT + since)
            return store.read(100_000).rstrip(b"\0").decode(errors="surrogateescape")

    def run(self, line):
        """Run a command line, and return its raw output up to the next prompt."""
        since = self.kolu.json("send", self.id, "--paste", "--", line)["offset"]
        self.kolu("send", self.id, "--key", "Enter")
        until(lambda: re.search(r"133;D;(?s:.*)133;B", self.output(since)), lambda: repr(self.output(since)))
        return self.output(since)


def marks(output):
    """Return the shell marks in order, without the repeats that a redrawn prompt causes."""
    found = re.findall(r"\x1b\](7;file|133;[AB]|133;C;aid|133;D;\d+;aid|633;E)", output)
    return [mark.removesuffix(";aid") for i, mark in enumerate(found) if found[i - 1:i] != [mark]]


def command_line(output):
    (escaped,) = re.findall(r"\x1b\]633;E;([^\a;]*)\a", output)
    return re.sub(r"\\x(..)", lambda m: chr(int(m[1], 16)), escaped)


def after_command(output):
    return marks(output[output.index("\x1b]633;E"):])


@pytest.mark.parametrize("name", RC_FILES)
def test_every_command_and_prompt_is_marked(kolu, name):
    shell = Shell(kolu, name, "", "--", "sh", "-c", "exit 3")
    assert after_command(shell.output()) == ["633;E", "133;C", "133;D;3", "7;file", "133;A", "133;B"]
    assert command_line(shell.output()) == "sh -c 'exit 3'"
    for line, status in (("true", 0), ("echo 'a;b\\x41é\n%s' | sh -c 'exit 7'", 7), ("true", 0), ("true", 0)):
        output = shell.run(line)
        assert after_command(output) == ["633;E", "133;C", f"133;D;{status}", "7;file", "133;A", "133;B"]
        assert command_line(output) == line and f"133;C;aid={shell.pid}\a" in output
    assert command_line(shell.run("true " + "x" * 2000)) == ""

    since = kolu.type(shell.id, "")
    kolu.see(shell.id, r"133;A(?s:.*)133;B", since)
    assert not re.search("133;[CD]", shell.output(since))


@pytest.mark.parametrize("name", RC_FILES)
def test_the_directory_is_reported_whatever_its_name(kolu, name):
    folder = kolu.home / os.fsdecode(b"odd \x1b%41;\x07\xc3\xa9\xff")
    folder.mkdir()
    host, path = re.findall(r"\x1b\]7;file://([^/]*)([!-~]*)\a", Shell(kolu, name).run("cd odd*"))[-1]
    assert (host, unquote_to_bytes(path)) == (socket.gethostname(), os.fsencode(folder))


@pytest.mark.parametrize("name", RC_FILES)
def test_an_interrupted_first_command_has_its_end_marked(kolu, name):
    terminal = kolu.create("--", "cat", env=shell_env(kolu, name, PROMPTS[name]))
    kolu.see(terminal, "here\r\nhere", kolu.type(terminal, "here"))
    kolu("send", terminal, "--key", "C-c")
    kolu.see(terminal, "133;D;130(?s:.*)133;B")


@pytest.mark.parametrize("name, rc", [
    ("bash", "PROMPT_COMMAND='PS1=\"[$? $_] \"'"),
    ("bash", "set -u; export PROMPT_COMMAND=(: 'PS1=\"[$? $_] \"'); PS0='zero\\n'; alias printf=false local=false"),
    ("bash", "PS1='[$? $_] '; set -o vi; IFS=; shopt -s nocasematch extglob nullglob"),
    ("zsh", "setopt no_unset ksh_arrays sh_word_split; build() { PS1=\"[$? last] \" }; precmd_functions+=(build)"),
    ("zsh", "PS1='[%? last] '; setopt warn_create_global no_clobber"),
    ("fish", "function fish_prompt; echo \"[$status last] \"; end"),
])
def test_the_users_prompt_sees_what_it_would_without_kolu(kolu, name, rc):
    shell = Shell(kolu, name, rc + "\n")
    for status in (5, 6):
        output = shell.run(f"sh -c 'exit {status}' last")
        assert after_command(output) == ["633;E", "133;C", f"133;D;{status}", "7;file", "133;A", "133;B"]
        assert kolu.lines(shell.id)[-1] == f"[{status} last]" and output.count("zero") == rc.count("zero")
    if name != "fish":
        assert "=last=" in shell.run('echo "=$_="')
    assert not re.search("kolu|not set|unbound", "".join(kolu.lines(shell.id)))


def test_bash_keeps_the_debug_trap_and_pipestatus_and_survives_a_reloaded_rc(kolu):
    shell = Shell(kolu, "bash", "trap 'echo \"$BASH_COMMAND\" >>~/traced' DEBUG\n"
                                "PROMPT_COMMAND='PS1=\"[${PIPESTATUS[*]}] \"'\n")
    shell.run(". ~/.bashrc; PROMPT_COMMAND+=('PS1+=late')")
    shell.run("true")
    assert "133;D;0" in shell.run("false | true") and kolu.lines(shell.id)[-1] == "[1 0] late"
    assert "false" in (kolu.home / "traced").read_text().split("\n")


def test_bash_does_not_take_an_older_line_for_one_kept_out_of_its_history(kolu):
    shell = Shell(kolu, "bash", "HISTCONTROL=ignoreboth HISTTIMEFORMAT='%F '\n")
    assert [command_line(shell.run(line)) for line in (": one", " : secret", ": two", "set +o history", ": 3")] == [
        ": one", "", ": two", "set +o history", ""]
    assert "133;C" in shell.run("shopt -u promptvars") and marks(shell.run("false"))[:2] == ["133;C", "133;D;1"]
    assert "kolu" not in "".join(kolu.lines(shell.id))


@pytest.mark.parametrize("name, rc", [
    ("bash", "export PS0= PS1 PROMPT_COMMAND=:"), ("zsh", "export PS1"), ("fish", "")])
def test_a_nested_shell_inherits_nothing_that_needs_the_hook(kolu, name, rc):
    shell = Shell(kolu, name, rc + "\n")
    inner = {"bash": "bash --norc", "zsh": "zsh -f", "fish": "fish"}[name]
    kolu.see(shell.id, r"133;C(?s:.*)2004h", kolu.type(shell.id, inner))
    kolu.see(shell.id, "inner 42", kolu.type(shell.id, "echo inner 4''2"))
    kolu.see(shell.id, "133;D;9", kolu.type(shell.id, "exit 9"))
    assert marks(shell.output()).count("133;C") == 1 and "kolu" not in "".join(kolu.lines(shell.id))


def test_commands_see_fishs_own_prompt_function(kolu):
    shell = Shell(kolu, "fish")
    assert "kolu" not in shell.run("functions --no-details fish_prompt")
    shell.run("functions -c fish_prompt old; function fish_prompt; echo -n '(venv) '; old; end")
    shell.run("true")
    assert kolu.lines(shell.id)[-1] == "(venv) ready$"


@pytest.mark.parametrize("name", RC_FILES)
def test_a_prompt_starts_no_process(kolu, name):
    shell = Shell(kolu, name)

    def faults_of_children():
        return process_fields(shell.pid)[8]
    shell.run("true")
    before = faults_of_children()
    for _ in range(3):
        kolu.see(shell.id, r"133;A(?s:.*)133;B", kolu.type(shell.id, ""))
    assert faults_of_children() == before


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_a_command_that_is_killed_leaves_no_modes_on(kolu, name):
    terminal = kolu.create(env=shell_env(kolu, name))
    kolu("exec", terminal, "--", "echo", "on the main screen")
    modes = r"\033[>1u\033[?1049h\033[>1u\033[?1003;1006;1004h\033[?25l"
    kolu.type(terminal, f"sh -c 'printf \"{modes}\"; touch set; kill -9 $$'")
    until((kolu.home / "set").exists)
    await_prompt(kolu, terminal)
    for _ in range(2):
        assert kolu.json("exec", terminal, "--", "sh", "-c", "kill -9 $$", status=137)["exitCode"] == 137
    assert "on the main screen" in kolu.lines(terminal)
    asked = kolu("exec", terminal, "--", *python(ASK_MODES))
    assert asked.split()[1:] == ["?1003;2$y", "?1004;2$y", "?1049;2$y", "?25;1$y", "?0u"]


ASK_MODES = r"""
import os, termios, tty
before, said = termios.tcgetattr(0), b""
tty.setraw(0)
os.write(1, b"\033[?1003$p\033[?1004$p\033[?1049$p\033[?25$p\033[?u")
while not said.endswith(b"u"):
    said += os.read(0, 99)
termios.tcsetattr(0, termios.TCSANOW, before)
print(said.decode().replace("\033[", " "))
"""
