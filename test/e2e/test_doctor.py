"""`kolu doctor` finds what is wrong, and names the remedy."""
import os
import resource

import pytest

from harness import UNDER_TSAN, stopped, until


def start_a_saved_shell(kolu):
    """The report counts saved screens, so a first save must not fall between two runs that are compared."""
    terminal = kolu.shell()
    until((kolu.machine / "screens" / terminal).exists, "the first save")


def examine(kolu, check, **options):
    """Check that the text and the JSON reports agree, and return the worst finding of one check."""
    result = kolu.run("doctor", status=None, **options)
    findings = kolu.json("doctor", status=result.returncode, **options)["findings"]
    assert result.returncode == any(finding["status"] == "problem" for finding in findings)
    for finding in findings:
        assert (finding["status"] == "ok") == (finding["remedy"] is None)
        assert finding["message"] in result.stdout
        assert (finding["remedy"] or "") in result.stdout
    return max((finding for finding in findings if finding["check"] == check),
               key=lambda finding: ["ok", "note", "problem"].index(finding["status"]))


@pytest.mark.core
def test_a_fresh_home_has_no_problem_and_nothing_is_started(kolu):
    findings = kolu.json("doctor")["findings"]
    assert {finding["check"] for finding in findings} == {
        "builds", "sockets", "units", "logs", "descriptors", "inotify", "git", "gh", "shell", "config",
        "agents"}
    assert not kolu.root.exists()


@pytest.mark.skipif(UNDER_TSAN, reason="the sanitizer turns vfork into fork, which hides why exec failed")
def test_builds_on_disk_are_compared_with_those_that_run(kolu):
    start_a_saved_shell(kolu)
    assert examine(kolu, "builds")["status"] == "ok"
    kolu.bin = kolu.other_build()
    assert examine(kolu, "builds")["remedy"] == "kolu upgrade"
    (kolu.bin / "kaval").unlink()
    assert "cannot run" in examine(kolu, "builds")["message"]


def test_a_daemon_that_is_stuck_or_missing_is_named(kolu):
    start_a_saved_shell(kolu)
    assert examine(kolu, "sockets")["status"] == "ok"
    with stopped(kolu.pids()["padi"]):
        finding = examine(kolu, "sockets")
    assert "padi does not answer" in finding["message"] and "kolu upgrade" in finding["remedy"]
    with kolu.without_padi():
        assert "padi is not running" in kolu("doctor", status=1)


def test_the_descriptor_limit_is_that_of_the_running_worker(kolu):
    kolu("ls", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    kolu.pids()
    finding = examine(kolu, "descriptors")
    assert "room for 64 terminals" in finding["message"] and "ulimit" in finding["remedy"]


def test_git_and_gh_are_looked_for_where_padi_would(kolu):
    tools = kolu.home / "tools"
    tools.mkdir()
    bare = {"PATH": str(tools)}
    assert examine(kolu, "git", env=bare)["remedy"] == "install git"
    (tools / "gh").write_text('#!/bin/sh\necho gh version 9\n[ "$1" = --version ] || [ -e "$HOME/token" ]\n')
    (tools / "gh").chmod(0o755)
    assert examine(kolu, "gh", env=bare)["remedy"] == "gh auth login"
    (kolu.home / "token").touch()
    assert examine(kolu, "gh", env=bare)["status"] == "ok"
    kolu("ls", env=bare)
    assert "not on padi's PATH" in examine(kolu, "git")["message"]


def test_shell_integration_counts_only_if_it_is_not_commented_out(kolu):
    for line, status in (('# eval "$(kolu shell-init bash)"', "note"), ('eval "$(kolu shell-init bash)"', "ok")):
        (kolu.home / ".bashrc").write_text(line)
        assert examine(kolu, "shell")["status"] == status


@pytest.mark.parametrize("make, words", [
    (lambda path: path.write_text("[history]\n\nsave = never\n"), ':3: [history] save cannot be "never"'),
    (lambda path: path.write_text("[history]", encoding="utf-16"), "save it as UTF-8"),
    (lambda path: path.write_text("#" * 300_000), "larger than"),
    (os.mkfifo, "not a regular file"),
    (lambda path: None, "no such file"),
], ids=["value", "utf16", "huge", "pipe", "missing"])
def test_a_bad_config_file_is_named_and_stops_no_terminal(kolu, make, words):
    kolu.env["KOLU_CONFIG"] = str(kolu.home / "my.ini")
    make(kolu.home / "my.ini")
    finding = examine(kolu, "config")
    assert finding["status"] == "problem" and words in finding["message"] and "my.ini" in finding["message"]
    assert kolu.evaluate(kolu.shell(), "started") == "started"


def test_a_log_file_does_not_grow_without_end(kolu):
    kolu.shell()
    log = kolu.machine / "keeper.log"
    log.write_bytes(b"x" * (2 << 20))
    kolu.crash("kaval")
    kolu.pids()
    assert log.stat().st_size < 1000 and "kaval was killed" in log.read_text()
