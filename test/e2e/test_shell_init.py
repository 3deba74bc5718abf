"""Agents go through `kolu run` with no change of habit."""
import re
import resource
import shutil
import signal
import subprocess
from types import SimpleNamespace

import pytest

from harness import SOURCE, until
from window import Window

STARTUP = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
AGENT = """#!/bin/sh
printf '%s %s' "${0##*/}" "${TERM_PROGRAM:-plain}"; for word; do printf ' <%s>' "$word"; done; echo
[ "$1" != stay ] || exec cat
exit 7
"""


@pytest.fixture(params=STARTUP)
def shell(request, kolu):
    """Opens that shell in a window, after `kolu setup` has added its line below the given text."""
    name, windows = request.param, []
    kolu.bin = kolu.other_build("it's here")
    tools = kolu.home / "tools"
    tools.mkdir()
    for agent in ("claude", "codex", "aider"):
        (tools / agent).write_text(AGENT)
        (tools / agent).chmod(0o755)
    kolu.env.update(PATH=f"{tools}:{kolu.env['PATH']}", SHELL=shutil.which(name), XDG_STATE_HOME=str(kolu.folder))
    kolu.root = kolu.folder / "kolu"
    del kolu.env["KOLU_PADI_STATE_DIR"]
    (kolu.home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish starts to generate them
    (kolu.folder / "kolu-as-shell").mkdir()
    (kolu.folder / "kolu-as-shell/kolu").symlink_to(shutil.which("env"))

    def open_shell(before=""):
        startup = kolu.home / STARTUP[name]
        startup.parent.mkdir(parents=True, exist_ok=True)
        startup.write_text(f"{before}\necho started")
        assert "no systemd user manager" in kolu.run("setup", "--shell-init", status=1).stderr
        windows.append(Window(SimpleNamespace(bin=kolu.folder / "kolu-as-shell", env=kolu.env, home=kolu.home),
                              name, "-i", size=(200, 50)))
        windows[-1].see("^started")
        return windows[-1]
    open_shell.name, open_shell.status = name, "$status" if name == "fish" else "$?"
    yield open_shell
    for window in windows:
        window.close()


def test_an_agent_goes_through_kolu_with_its_arguments_and_its_status(kolu, shell):
    window = shell()
    window.type(f"claude --name 'two  words' '' '$x'; echo status {shell.status}; claude piped | cat; "
                "aider unlisted; codex stay\r".encode())
    window.see(r"^claude kolu <--name> <two  words> <> <\$x>\nstatus 7\nclaude plain <piped>\n"
               r"aider plain <unlisted>\ncodex kolu <stay>")
    window.close()
    until(lambda: [r["viewers"] for r in kolu.records().values() if r["state"] == "active"] == [0])


def test_without_kolu_an_agent_starts_as_before_and_silently(kolu, shell):
    window = shell()
    shutil.rmtree(kolu.bin)
    window.type(f"clear; claude; echo status {shell.status}\r".encode())
    window.see(r"\Aclaude plain\nstatus 7")
    later = subprocess.run([shell.name, "-ic", "claude"], env=kolu.env, capture_output=True, text=True,
                           stdin=subprocess.DEVNULL, start_new_session=True)
    assert later.stdout == "started\nclaude plain\n" and "kolu" not in later.stderr


def test_the_list_comes_from_the_config_file_whose_mistakes_stop_nothing(kolu, shell):
    config = kolu.home / ".config/kolu/config.ini"
    config.parent.mkdir(parents=True)
    config.write_bytes(b'\xef\xbb\xbf[Shell]\r\n  Agents = "aider, amp" ; mine\r\nagnets = claude\r\n')
    window = shell()
    window.see(r'config.ini:3: \[shell\] has no key "agnets"')
    window.type(f"claude; aider; amp; echo status {shell.status}\r".encode())
    window.see(r"^claude plain\naider kolu\n(?s:.*)status 127")


def test_an_empty_list_wraps_nothing(kolu, shell):
    (kolu.home / "none.ini").write_text("[shell]\nagents =\n")
    kolu.env["KOLU_CONFIG"] = str(kolu.home / "none.ini")
    window = shell()
    window.type(b"claude\r")
    window.see(r"\Astarted\n(?s:.*)^claude plain")
    assert "rror" not in "".join(window.screen())


def test_the_users_own_aliases_and_functions_keep_working(kolu, shell):
    if shell.name == "fish":
        window = shell("function codex; echo mine; end")
        expected = "claude kolu\nmine"
    else:
        window = shell("alias claude='claude --flag' gemini='~/tools/aider -x'\ncodex() { echo mine; }")
        expected = "claude kolu <--flag>\nmine\naider kolu <-x> <y>"
    window.type(b"claude; codex; gemini y\r")
    window.see(expected)


def test_an_agent_started_in_the_background_is_not_stopped(kolu, shell):
    if shell.name != "fish":  # fish cannot run a function in the background
        window = shell()
        window.type(b"claude behind & wait\r")
        window.see("claude plain <behind>")


def test_the_manuals_three_lines_put_a_program_under_kolu(kolu, tmp_path):
    lines = re.search(r"```sh\n(if .*\n.*kolu run.*\nfi\n)```", (SOURCE / "docs/deployment.md").read_text())[1]
    program = tmp_path / "tool/kolu"  # what a Window runs
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n{lines}echo "${{TERM_PROGRAM:-plain}} <$1>"\n')
    program.chmod(0o755)
    for env, expected in [({"PATH": f"{kolu.bin}:{kolu.env['PATH']}"}, "kolu"), ({"PATH": str(kolu.home)}, "plain"),
                          ({"PATH": f"{kolu.bin}:{kolu.env['PATH']}", "KOLU_DISABLE": "1"}, "plain")]:
        window = Window(SimpleNamespace(bin=program.parent, env={**kolu.env, "PATH": "/usr/bin"}, home=kolu.home),
                        "a b", env={**env, "PATH": env["PATH"] + ":" + str(only_setsid(tmp_path))})
        assert window.finish() == 0
        assert window.screen() == [f"{expected} <a b>"]
        window.close()


def only_setsid(folder):
    (folder / "setsid").mkdir(exist_ok=True)
    shutil.copy(shutil.which("setsid"), folder / "setsid")
    return folder / "setsid"


@pytest.fixture
def bashrc(kolu):
    del kolu.env["KOLU_PADI_STATE_DIR"]
    return kolu.home / ".bashrc"


def test_undo_takes_out_only_what_setup_wrote(kolu, bashrc):
    bashrc.write_text("")
    kolu("setup", "--shell-init", status=1)
    line = bashrc.read_text()
    bashrc.write_text(f"{line}export MINE=1; {line}if true; then\n  {line}fi\n")
    kolu("setup", "--undo")
    assert bashrc.read_text() == f"export MINE=1; {line}if true; then\n  :\nfi\n"


def test_a_full_disk_leaves_no_half_line(kolu, bashrc):
    def leave_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 20,) * 2)
    before = bashrc.read_text()
    kolu("setup", "--shell-init", status=1, preexec_fn=leave_little_room)
    assert bashrc.read_text() == before


def test_other_shells_and_other_roots_are_refused(kolu):
    assert "bash, zsh and fish" in kolu.refusal("shell-init", "tcsh")
    assert "only the default state root" in kolu.refusal("setup")
    assert "at most one" in kolu.refusal("setup", "--undo", "--shell-init")
