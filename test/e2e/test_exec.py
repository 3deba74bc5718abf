"""exec: exactly one command's output and status, from a live shell."""
import os
import random
import shutil
import subprocess

import pytest

from harness import python, until
from test_create import AWKWARD, RC_FILES, shell_env
from wire import Refused, Wire

# Start-up files that print around every command, as title hooks and themes do.
NOISY = {
    "bash": "PS0='before\\n'; PROMPT_COMMAND='echo after'; trap 'printf \"\\e]0;t\\a\"' DEBUG\n",
    "zsh": "preexec() { echo before }; precmd() { echo after }; RPS1=right\n",
    "fish": "function b --on-event fish_preexec; echo before; end\n"
            "function a --on-event fish_postexec; echo after; end\n",
}


def raw(kolu, *args, status=0):
    """stdout, with no newline translated."""
    with open(kolu.home / "stdout", "wb") as out:
        kolu.run("exec", *args, stdout=out, status=status)
    return (kolu.home / "stdout").read_bytes()


def await_prompt(kolu, terminal):
    """Wait for the prompt, since exec itself waits only a second for a busy shell."""
    until(lambda: kolu.run("exec", terminal, "--", "true", status=None).returncode == 0, "the prompt")


@pytest.mark.core
@pytest.mark.parametrize("shell", RC_FILES)
def test_output_and_status_are_the_commands_own(kolu, shell):
    terminal = kolu.create(env=shell_env(kolu, shell, NOISY[shell] + "alias greet='echo hello'\n"))
    assert kolu.json("exec", terminal, "--", "greet", "there") == {
        "id": terminal, "exitCode": 0, "output": "hello there\n"}
    result = kolu.run("exec", terminal, "--", "sh", "-c", "echo out; printf err >&2; exit 42", status=42)
    assert (result.stdout, result.stderr) == ("out\nerr", "")
    assert kolu("exec", terminal, "--", "cd", "/usr") == "" and kolu("exec", terminal, "--", "pwd") == "/usr\n"
    kolu("exec", terminal, "--", "export", "KEPT=yes")
    assert kolu("exec", terminal, "--", "printenv", "KEPT") == "yes\n"
    kolu("exec", terminal, "--", "no-such-program", status=127)

    data = b"\r\n\r\r\n\0\xff\x1b[31m\x1b]133;D;9\a\x1b]633;P;KoluExec=0:1\a\x1b]" + bytes(range(32, 256)) + b"\r"
    (kolu.home / "data").write_bytes(data)
    assert raw(kolu, terminal, "--", "cat", kolu.home / "data") == data


@pytest.mark.parametrize("shell", RC_FILES)
def test_any_words_arrive_at_any_length(kolu, shell):
    terminal = kolu.create(env=shell_env(kolu, shell))
    script = "print(__import__('hashlib').md5(os.fsencode(repr(sys.argv[1:]))).hexdigest())"
    odd = os.fsdecode(bytes(range(1, 256)))
    for words in ([w for w in AWKWARD if w.isascii() and w.isprintable()] + ["a=b", "#", "%1", "{a,b}", "-n"],
                  AWKWARD + [odd, "\x1b[201~\r"], ["é" * 50_000] * 4):
        expected = subprocess.run(python(script, *words), env=kolu.env, capture_output=True, text=True).stdout
        assert kolu("exec", terminal, "--", *python(script, *words)) == expected
    for word in AWKWARD[:7] + ["=x", "~", "a;b", "#", "%1", "{a,b}"]:
        assert kolu("exec", terminal, "--", "printf", "[%s]", word) == f"[{word}]"
    until(lambda: not list(kolu.machine.glob("shell/exec-*")))


@pytest.mark.parametrize("shell", RC_FILES)
def test_a_timeout_leaves_the_command_running_and_an_interrupt_ends_the_exec(kolu, shell):
    terminal = kolu.create(env=shell_env(kolu, shell))
    kolu("exec", terminal, "--", "true")
    until(lambda: "still running" in kolu.run("exec", terminal, "--timeout", 500, "--", "cat", status=124).stderr)
    until(lambda: kolu.foreground(terminal) == "cat")
    refused = kolu.run("exec", terminal, "--", "touch", "never", status=125)
    assert "cat is in the foreground" in refused.stderr and "C-c" in refused.stderr
    kolu("send", terminal, "--key", "C-d")
    await_prompt(kolu, terminal)

    since = kolu.record(terminal)["offset"]
    running = kolu.start("exec", terminal, "--", "sh", "-c", "echo be''gun; exec cat")
    kolu.see(terminal, "begun", since)
    kolu("send", terminal, "--key", "C-c")
    assert running.communicate()[0].startswith("begun\n") and running.returncode == 130
    kolu("exec", terminal, "--", "test", "-e", "never", status=1)


def test_it_is_refused_unless_a_known_shell_has_an_empty_line(kolu, window):
    def refusal(terminal):
        return kolu.run("exec", terminal, "--", "touch", "never", status=125).stderr
    assert "bash, zsh or fish" in refusal(kolu.program(["cat"]))
    assert "bash, zsh or fish" in refusal(kolu.create(env={"SHELL": "/bin/dash"}))
    assert "no terminal" in refusal("absent").lower()
    terminal = kolu.shell()
    viewer = window("attach", terminal)
    viewer.see("ready")
    viewer.type(b"echo 'half")
    viewer.see("half")
    assert "half-written" in refusal(terminal)
    viewer.type(b"\r")
    viewer.see("^>")
    assert "not at its prompt" in refusal(terminal)
    viewer.type(b"\x03")
    until(lambda: kolu.lines(terminal)[-1] == "ready$")
    viewer.type(b"unset -f __kolu_exec\r")
    until(lambda: kolu.lines(terminal)[-2:] == ["ready$ unset -f __kolu_exec", "ready$"])
    assert "start-up hook" in refusal(terminal)
    kolu("send", terminal, "--submit", "exec bash")
    until(lambda: "`exec bash` has replaced" in refusal(terminal))
    assert not (kolu.home / "never").exists()


@pytest.mark.parametrize("shell, rc", [("bash", "PROMPT_COMMAND='sleep 1.3'"), ("zsh", "precmd() { sleep 1.3 }")])
def test_a_slow_prompt_is_waited_for(kolu, shell, rc):
    terminal = kolu.create(env=shell_env(kolu, shell, rc))
    assert [kolu("exec", terminal, "--", "echo", n) for n in (1, 2)] == ["1\n", "2\n"]


@pytest.mark.parametrize("shell", RC_FILES)
def test_a_command_runs_whole_straight_after_an_interrupt(kolu, shell):
    terminal = kolu.create(env=shell_env(kolu, shell))
    for n in range(4):
        assert kolu("exec", terminal, "--", "echo", n) == f"{n}\n"
        kolu("send", terminal, "--key", "C-c")


def test_a_shell_that_ends_is_kolus_failure(kolu):
    terminal = kolu.shell()
    assert kolu.json("exec", terminal, "--", "exit", "3", status=125)["result"] == "gone"
    assert "has exited" in kolu.run("exec", terminal, "--", "true", status=125).stderr


def test_execs_queue_and_each_runs_once_as_daemons_die(kolu):
    terminal, rng = kolu.shell(), random.Random(1)
    runs = kolu.home / "runs"
    runs.touch()
    execs = [kolu.start("exec", terminal, "--", "sh", "-c",
                        f"echo {n} >>runs; echo a{n}; sleep .1; echo b{n}; exit {n}")
             for n in range(10)]
    for n in range(1, 9):
        until(lambda: len(runs.read_text().split()) >= n)
        kolu.crash(rng.choice(("padi", "kaval")))
    assert [(*each.communicate(), each.returncode) for each in execs] == [(f"a{n}\nb{n}\n", "", n) for n in range(10)]
    assert sorted(map(int, runs.read_text().split())) == list(range(10))


def test_long_output_is_whole_or_says_what_is_missing(kolu):
    terminal = kolu.shell()
    assert kolu("exec", terminal, "--", "seq", 100_000) == "".join(f"{n + 1}\n" for n in range(100_000))
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        result = padi.call("lifecycle_exec", id=terminal, command="seq 9999 | tac; (exit 3)", maxBytes=1024, token=7)
        assert (result["exitCode"], result["truncated"], len(result["output"])) == (3, True, 1024)
        assert result["output"].endswith("\n2\n1\n")
        with pytest.raises(Refused, match="one of argv and command"):
            padi.call("lifecycle_exec", id=terminal)

        # Retry a call whose output has left the ring.
        flood = dict(id=terminal, argv=["seq", "400000"], token=8)
        padi.call("lifecycle_exec", **flood)
        result = padi.call("lifecycle_exec", **flood, retryAfterMs=1)
        assert (result["exitCode"], "outputLost" in result, result["output"][-7:]) == (0, False, "400000\n")


@pytest.mark.parametrize("name, file, line", [
    ("bash", ".bashrc", ""), ("bash", ".bashrc", "set -o vi"), ("zsh", ".zshrc", "bindkey -e"),
    ("zsh", ".zshrc", "bindkey -v"), ("fish", ".unused", ""),
    pytest.param("zsh", ".zshrc", "TRAPINT() { return $((++n == 1 ? 0 : 130)) }", id="zsh that misses a C-c")])
def test_an_unread_answer_to_a_query_corrupts_no_later_command(kolu, name, file, line):
    (kolu.home / file).write_text(line)
    terminal = kolu.create(env={"SHELL": shutil.which(name)})
    for query in (r"\033[6n", r"\033[>q", r"\033]11;?\a", r"\033[c"):
        kolu("exec", terminal, "--", "printf", query)
        assert kolu("exec", terminal, "--", "echo", "hi") == "hi\n"
    kolu("exec", terminal, "--", "printf", r"\033[>q")
    kolu.see(terminal, r"sent-42", kolu.json("send", terminal, "--submit", "printf 'sent-%d\\n' 42")["offset"])


def test_text_that_is_submitted_just_after_an_exec_waits_for_the_prompt(kolu):
    (kolu.home / ".bashrc").write_text("""set -o vi; bind '"jj": vi-movement-mode'; PROMPT_COMMAND='sleep .3'""")
    terminal = kolu.create()
    kolu("exec", terminal, "--", "true")
    sent = kolu.json("send", terminal, "--submit", "echo hello-jj-$((6*7))")
    assert sent["paste"] and kolu.see(terminal, "hello-jj-42", sent["offset"])
