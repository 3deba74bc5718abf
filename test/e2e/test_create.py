"""create: what a new terminal is, and what is refused."""
import os
import re
import shutil
import uuid

import pytest

from harness import PROMPT, python, until
from wire import Refused, Wire

RC_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
AWKWARD = ["it's", 'a "b"', "$HOME", "back\\slash", "!!", "*", "", "two\nlines", "é ☃", "=x", "~", "a;b"]


def shell_env(kolu, shell, rc=""):
    if shell in RC_FILES:
        path = kolu.home / RC_FILES[shell]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(rc)
    # Without this folder, fish starts to generate completions from every man page.
    (kolu.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    return {"SHELL": shutil.which(shell)}


def environment_of(kolu, *args, **options):
    kolu.ending(kolu.program(["sh", "-c", "cat /proc/$$/environ >\"$HOME/environ\""], *args, **options))
    return dict(pair.split("=", 1) for pair in (kolu.home / "environ").read_text().split("\0")[:-1])


@pytest.mark.core
def test_create_prints_the_id_and_the_record_has_the_stated_fields(kolu):
    made = kolu.run("create", "--toplevel")
    parent = made.stdout.strip()
    assert str(uuid.UUID(parent)) == parent
    assert made.stderr == f"— created {parent[:8]} · top-level\n"

    (kolu.home / "sub").mkdir()
    made = kolu.run("create", "--parent", parent[:6].upper(), "--cwd", "sub", "--name", "n",
                    "--intent", "why", "--size", "100x30", "--", "sleep", "1000")
    child = made.stdout.strip()
    assert re.match(f"— created {child[:8]} · split of {parent[:8]} · (ran|will run) sleep 1000\n", made.stderr)
    until(lambda: (kolu.record(child)["foreground"] or {}).get("name") == "sleep")
    record = until(lambda: (r := kolu.record(child))["ports"]["status"] == "known" and r["pr"]["kind"] != "pending"
                   and r)
    assert all(record.pop(key) > 0 for key in ("pid", "offset", "createdAt", "lastActivityAt"))
    assert record == {
        "id": child, "name": "n", "state": "active", "cwd": str(kolu.home / "sub"), "git": None,
        "pr": {"kind": "absent"}, "agent": None, "foreground": {"name": "sleep", "title": None},
        "ports": {"status": "known", "list": []}, "location": {"kind": "local"}, "parentId": parent,
        "intent": "why", "cols": 100, "rows": 30, "pinned": False, "viewers": 0,
    }
    made = kolu.run("create", "--toplevel", "--json", "--", "echo", "a b")
    assert re.fullmatch(r"""{\n  "id": "[-\w]{36}",\n  "ran": "echo 'a b'"(,\n  "pending": ".*")?\n}\n""", made.stdout)
    assert made.stderr == ""


@pytest.mark.core
def test_directory_foreground_and_title_are_observed(kolu):
    terminal = kolu.shell()
    assert (kolu.record(terminal)["cols"], kolu.record(terminal)["rows"]) == (80, 24)
    kolu.type(terminal, r"cd /usr; printf '\e]2;my title\a'; cat")
    until(lambda: kolu.record(terminal)["foreground"] == {"name": "cat", "title": "my title"})
    assert kolu.record(terminal)["cwd"] == "/usr"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "dash"])
def test_the_command_arrives_exactly_at_any_length_and_the_shell_outlives_it(kolu, shell):
    words = AWKWARD + ["é" * 50_000] * 3
    script = "open('got', 'w').write(repr(sys.argv[1:])); print('do' + 'ne')"
    terminal = kolu.create("--", *python(script, *words), env=shell_env(kolu, shell))
    kolu.see(terminal, "done\r")
    assert (kolu.home / "got").read_text() == repr(words)
    kolu.see(terminal, "left=0", kolu.type(terminal, "env | grep -c KOLU_COMMAND | sed s/^/left=/"))


@pytest.mark.parametrize("shell", RC_FILES)
def test_the_users_own_files_run_first_and_are_untouched(kolu, shell):
    rc = "alias greet='echo hello from'\nexport PATH=/usr/bin:/bin\nexport OURS=rc\n"
    env = shell_env(kolu, shell, rc)
    terminal = kolu.create("--", "greet", "alias", env=env)
    kolu.see(terminal, "^hello from alias")
    since = kolu.type(terminal, "sh -c 'echo \"got $OURS $PATH [$ZDOTDIR]\"'")
    assert kolu.see(terminal, r"got rc.*\r", since) == f"got rc {kolu.machine}/bin:/usr/bin:/bin []"
    assert (kolu.home / RC_FILES[shell]).read_text() == rc


def test_zsh_follows_the_users_zdotdir(kolu):
    (kolu.home / "dots").mkdir()
    (kolu.home / ".zshenv").write_text("export ZDOTDIR=~/dots\n")
    (kolu.home / "dots/.zshrc").write_text("export FROM=$ZDOTDIR\n")
    terminal = kolu.create("--", "printenv", "FROM", "ZDOTDIR", env={"SHELL": shutil.which("zsh")})
    kolu.see(terminal, f"({kolu.home}/dots\r\n){{2}}")


@pytest.mark.parametrize("hook", ["PROMPT_COMMAND='export SEEN=yes;'", "PROMPT_COMMAND=(: 'export SEEN=yes')"])
def test_bash_runs_the_command_once_after_the_users_prompt_hooks(kolu, hook):
    (kolu.home / ".bashrc").write_text(f"set -u; PS1='{PROMPT} '; {hook}\n")
    terminal = kolu.create("--", "printenv", "SEEN")
    kolu.see(terminal, r"yes\r\n.*ready")
    kolu.evaluate(terminal, '"$(history 2 | head -1 | tr -s " ")"')
    lines = kolu.lines(terminal)
    assert lines[:2] == [f"{PROMPT} printenv SEEN", "yes"]
    assert lines.count("yes") == 1 and "= 1 printenv SEEN" in lines


@pytest.mark.parametrize("shell", RC_FILES)
def test_the_command_is_a_job_and_early_input_is_held_for_it(kolu, shell):
    env = shell_env(kolu, shell, "sh -c 'timeout --foreground 0.5 cat >stolen'\n")
    terminal = kolu.create("--", "sed", "-u", "s/^/got /", env=env)
    kolu.type(terminal, "early")
    kolu.see(terminal, "got early")
    assert (kolu.home / "stolen").read_text() == ""

    def foreground():
        return kolu.record(terminal)["foreground"]["name"]
    kolu("send", terminal, "--key", "C-z")
    until(lambda: foreground() == shell)
    kolu.type(terminal, "fg")
    until(lambda: foreground() == "sed")
    kolu("send", terminal, "--key", "C-c")
    until(lambda: foreground() == shell)


def test_a_start_up_file_that_asks_a_question_can_be_answered_and_blocks_nobody(kolu):
    kolu.env["KOLU_TEST_SEND_STALL_MS"] = "8000"
    (kolu.home / ".bashrc").write_text("read -p 'really? ' answer; echo \"you said $answer\"\n")
    asking, stuck = kolu.create(), kolu.create("--", "cat")
    held = kolu.start("send", stuck, "never")
    kolu.see(asking, "really")
    kolu.type(asking, "yes")
    kolu.see(asking, "you said yes")
    assert "nothing was sent" in held.communicate()[1] and held.returncode == 1
    assert kolu.lines(stuck) == ["really?"]


@pytest.mark.core
def test_the_environment_is_the_stated_list_and_nothing_else(kolu):
    kolu("ls", env={"FROM_THE_DAEMON": "1", "DISPLAY": ":daemon"})
    env = environment_of(kolu, "--env", "A=1=2", "--env", "B", "--env", "KAVAL_TERMINAL_ID=forged",
                         env={"B": "b", "C": "c", "CLAUDECODE": "1", "TMUX": "t", "LC_TIME": "C"})
    status, tools = kolu.status(), f"{kolu.machine}/bin"
    assert env.pop("USER") == env.pop("LOGNAME") and env.pop("TERM_PROGRAM_VERSION") in kolu("-v")
    assert env.pop("OSC7577_TOKEN")
    assert env == {
        **{name: kolu.env[name] for name in ("HOME", "SHELL", "LANG", "XDG_RUNTIME_DIR")},
        "A": "1=2", "B": "b", "LC_TIME": "C", "PATH": f"{tools}:{kolu.env['PATH']}",
        "KAVAL_TERMINAL_ID": list(kolu.records())[0], "KAVAL_SOCKET": status["kaval"]["socket"],
        "PADI_SOCKET": status["padi"]["socket"], "KOLU_PADI_STATE_DIR": str(kolu.root),
        "KOLU_TERMINAL_TOOLS_PATH": tools, "TERM": "xterm-256color", "COLORTERM": "truecolor",
        "TERM_PROGRAM": "kolu", "VTE_VERSION": "7603",
    }


def test_a_program_starts_with_clean_signals_descriptors_and_the_callers_umask(kolu):
    terminal = kolu.program(["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/$$/fd; umask"],
                            umask=0o027)
    kolu.ending(terminal)
    assert " ".join(kolu.lines(terminal)).split() == [
        "SigBlk:", "0" * 16, "SigIgn:", "0" * 16, "0", "1", "2", "0027"]


def test_paths_and_arguments_need_not_be_utf8(kolu):
    odd = os.fsdecode(b"caf\xe9")
    (kolu.home / odd).mkdir()
    terminal = kolu.program(["touch", odd], "--cwd", odd)
    assert kolu.ending(terminal) == {"code": 0} and (kolu.home / odd / odd).exists()
    assert kolu.record(terminal)["cwd"].endswith("caf\ufffd")


@pytest.mark.parametrize("args, cause", [
    (["--cwd", "/no/such/place"], "/no/such/place: No such file"),
    (["--cwd", "/etc/passwd"], "Not a directory"),
    (["--no-shell", "--", "no-such-program"], "no-such-program: No such file"),
    (["--no-shell", "--", "/etc/passwd"], "Permission denied"),
    (["--env", "SHELL=/no/such/bash"], "/no/such/bash: No such file"),
    (["--name", "TAKEN"], "is taken by terminal"),
    (["--name", "a\x1bb"], "control characters"),
    (["--name", "n" * 129], "limit is 128"),
    (["--name", str(uuid.UUID(int=1))], "look like"),
    (["--env", "UNSET"], "not set"),
])
def test_a_refused_create_names_the_cause_and_leaves_nothing(kolu, args, cause):
    first = kolu.program(["cat"], "--name", "taken")
    assert cause in kolu.refusal("create", "--toplevel", *args)
    kolu.crash("padi")
    assert list(kolu.records()) == [first] and kolu.status()["terminals"] == 1


def test_of_two_that_want_one_name_one_gets_it(kolu):
    racers = [kolu.start("create", "--toplevel", "--name", "only/one") for _ in range(8)]
    assert sorted(racer.wait() for racer in racers) == [0] + [1] * 7
    assert len(kolu.records()) == 1


def test_the_same_id_is_never_started_twice(kolu):
    kolu("ls")
    request = dict(id=str(uuid.uuid4()), placement={"kind": "toplevel"}, noShell=True,
                   argv=["sh", "-c", "echo once >>runs"])
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        made = padi.call("lifecycle_create", **request)
        kolu.ending(made["id"])
        assert padi.call("lifecycle_create", **request) == made
        with pytest.raises(Refused, match="cannot enter /nowhere"):
            padi.call("lifecycle_create", placement={"kind": "toplevel"}, cwd="/nowhere")
    assert (kolu.home / "runs").read_text() == "once\n"


def test_creates_that_race_a_crash_are_whole_or_retried(kolu):
    made = []
    for n in range(30):
        victim = kolu.pids()[("padi", "kaval", "keeper")[n % 3]]
        makers = [kolu.start("create", "--toplevel", "--name", f"t{n}.{i}", "--no-shell", "--",
                             "sh", "-c", "echo $KAVAL_TERMINAL_ID >>started; exec cat") for i in range(3)]
        os.kill(victim, 9)
        results = [(maker.communicate(), maker.returncode) for maker in makers]
        assert all(status == 0 for _, status in results), results
        made += [out.strip() for (out, _), _ in results]
    until(lambda: len((kolu.home / "started").read_text().split()) >= len(made))
    assert sorted((kolu.home / "started").read_text().split()) == sorted(made) == list(kolu.records())
    assert all(record["name"] for record in kolu.records().values())


def test_a_start_up_file_that_replaces_the_shell_is_named_as_the_cause(kolu):
    (kolu.home / ".bashrc").write_text("exec dash\n")
    terminal = kolu.create("--", "cat", status=None)
    assert "replaced bash with dash" in kolu.refusal("send", terminal, "meant for cat")
    kolu.see(terminal, "42", kolu.type(terminal, "echo $((6 * 7))"))


def test_fields_for_user_interfaces_are_kept_unless_too_deep_to_list(kolu):
    kolu("ls")
    fields = {"themeName": "Nord", "canvasLayout": {"x": -1.5, "y": 2, "w": 3, "h": 4}, "subPanel": {"a": [[[[[]]]]]}}
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        terminal = padi.call("lifecycle_create", placement={"kind": "toplevel"}, **fields)["id"]
        with pytest.raises(Refused, match="nested"):
            padi.call("lifecycle_create", placement={"kind": "toplevel"}, subPanel={"a": [[[[[[]]]]]]})
    kolu.crash("padi")
    assert fields.items() <= kolu.record(terminal).items()
