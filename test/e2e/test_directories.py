"""A terminal's directory: by the path that its user gave, and also under a program such as `script`."""
import shutil
import sys

import pytest

from harness import until
from mcp_client import TOPLEVEL, Mcp, repository


@pytest.fixture
def link(kolu):
    (kolu.home / "deep/real/sub").mkdir(parents=True)
    (kolu.home / "a link").symlink_to("deep/real")
    (kolu.home / "another").symlink_to("deep/real/sub")
    return kolu.home / "a link"


def pwd(kolu, terminal):
    return kolu("exec", terminal, "--", "pwd").rstrip("\n")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_starts_and_wakes_at_the_path_that_was_given(kolu, link, shell):
    kolu.env["SHELL"] = shutil.which(shell)
    (kolu.home / ".zshrc").touch()
    terminal = kolu.create("--cwd", link)
    assert pwd(kolu, terminal) == str(link) and kolu.record(terminal)["cwd"] == str(link.resolve())
    for place in (link, kolu.home / "another", link.resolve()):
        kolu("exec", terminal, "--", "cd", place)
        kolu("exec", terminal, "--", "true")  # the prompt in between reports the directory
        kolu("sleep", terminal)
        kolu("wake", terminal)
        assert pwd(kolu, terminal) == str(place)


def test_every_way_to_name_a_directory_keeps_its_links(kolu, link):
    inside = {"cwd": link, "env": {"PWD": str(link)}}
    for terminal, wanted in [
            (kolu.create(**inside), link), (kolu.create("--cwd", "./sub/../sub/", **inside), link / "sub"),
            (kolu.create("--cwd", "..", **inside), kolu.home / "deep"), (kolu.create("--cwd", "a link"), link),
            (kolu.create(cwd=link, env={"PWD": "/"}), link.resolve()),
            (Mcp(kolu).call("lifecycle_create", placement=TOPLEVEL, cwd=str(link))["id"], link)]:
        assert pwd(kolu, terminal) == str(wanted)
    program = kolu.program(["printenv", "PWD"], "--cwd", link)
    assert kolu.see(program, "link$") == str(link)
    kolu.ending(program)
    kolu("wake", program)
    assert pwd(kolu, program) == str(link)


def test_a_wake_goes_where_the_shell_was_whatever_a_link_or_a_report_says(kolu, link):
    real = link.resolve()
    moved, misled = kolu.shell("--cwd", link), kolu.shell("--cwd", link)
    kolu.see(misled, "^said", kolu.type(misled, r"printf '\033]7;file:///etc\asaid\n'; read"))
    link.unlink()
    link.symlink_to("/usr")
    for terminal in (moved, misled):
        kolu("sleep", terminal)
        kolu("wake", terminal)
        assert pwd(kolu, terminal) == str(real)


REPORT = r"""PROMPT_COMMAND='printf "\033]7;file://$HOSTNAME%s\a" "${PWD// /%20}"'; PS1='inner$ '"""


@pytest.mark.parametrize("between", [
    "script -q /dev/null -c 'bash --rcfile ~/inner'",
    f"{sys.executable} -c 'import pty; pty.spawn([\"bash\", \"--rcfile\", \"inner\"])'"])
def test_the_directory_and_branch_follow_a_shell_on_an_inner_terminal(kolu, link, between):
    repo, terminal = repository(kolu), kolu.shell()
    (kolu.home / "inner").write_text(REPORT)

    def reaches(line, directory, branch=None):
        kolu.see(terminal, "^done", kolu.type(terminal, f"{line}; echo done"))
        until(lambda: (now := kolu.record(terminal))["cwd"] == str(directory) and
              (now["git"] or {}).get("branch") == branch, lambda: f"{directory} in {kolu.record(terminal)}")

    kolu.see(terminal, r"inner\$", kolu.type(terminal, between))
    reaches(f"cd {repo}", repo, "main")
    with kolu.without_padi():
        pass
    reaches("cd ~/'a link'", link.resolve())
    with kolu.without_padi():
        pass
    reaches("true", link.resolve())
    reaches(rf"unset PROMPT_COMMAND; printf '\033]7;file://{repo}\a'", link.resolve())
    kolu.see(terminal, r"ready\$", kolu.type(terminal, "exit"))
    reaches(rf"(cd {repo}; sleep 600) & unset PROMPT_COMMAND; printf '\033]7;file://{repo}\a'", kolu.home)


def test_a_terminal_that_a_background_job_has_opened_is_not_followed(kolu):
    terminal = kolu.shell()
    kolu("exec", terminal, "--", "eval", "script -qc 'touch started; sleep 600' /dev/null </dev/null >/dev/null &")
    until((kolu.home / "started").exists)
    for directory in (str(kolu.home), "/usr"):
        kolu("exec", terminal, "--", "cd", directory)
        until(lambda: kolu.record(terminal)["cwd"] == directory)
