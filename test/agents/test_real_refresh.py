"""Each real agent is marked when npm would have updated it, and is refreshed with nothing lost."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import process_fields, until
from standins import Standins

# The packages that an update replaces, and the files in them that are run.
PACKAGES = {
    "claude": {"@anthropic-ai/claude-code": "bin/claude.exe"},
    "codex": {"@openai/codex": "bin/codex.js", "@openai/codex-linux-x64": "vendor/*/bin/codex"},
    "gemini": {"@google/gemini-cli": "bundle/gemini.js"},
    "opencode": {"opencode-ai": "bin/opencode.exe"},
    "pi": {"@earendil-works/pi-coding-agent": "dist/bundle/cli.js"},
    "copilot": {"@github/copilot": "npm-loader.js", "@github/copilot-linux-x64": "copilot"},
    "grok": {"@xai-official/grok": "bin/grok-native"},
    "qwen": {"@qwen-code/qwen-code": "cli-entry.js"},
    "kimi": {"@moonshot-ai/kimi-code": "dist/main.mjs"},
}


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class Installation:
    """A private copy of an agent. Its files may be hard links to the shared ones, so none is ever written to."""

    def __init__(self, kolu, name):
        self.shared = Path(os.environ["KOLU_AGENTS_PREFIX"]) / "node_modules"
        self.modules, self.packages = kolu.folder / "prefix/node_modules", PACKAGES[name]
        for package in self.packages:
            shutil.copytree(self.shared / package, self.modules / package, symlinks=True, copy_function=link_or_copy)
        (self.modules.parent.parent / "node_modules").symlink_to(self.shared)  # Node finds the dependencies there
        (self.modules / ".bin").mkdir()
        (self.modules / ".bin" / name).symlink_to(os.readlink(self.shared / ".bin" / name))
        kolu.env["PATH"] = f"{self.modules}/.bin:{os.environ['PATH']}"

    def remove(self, package):
        shutil.rmtree((self.modules / package).rename(self.modules / ".retired"))

    def update(self, *packages):
        """As npm does: the old folder is moved aside and removed, and the new files have the old times."""
        for package in packages or self.packages:
            new = shutil.copytree(self.shared / package, self.modules / ".new", symlinks=True,
                                  copy_function=link_or_copy)
            for program in list(new.glob(self.packages[package])):
                program.unlink()
                shutil.copy2(self.shared / package / program.relative_to(new), program)
            if (self.modules / package).exists():
                self.remove(package)
            new.rename(self.modules / package)


@pytest.fixture
def installed(kolu, agents):
    yield lambda name: Installation(kolu, name)
    shutil.rmtree(kolu.folder / "prefix")


def results(kolu, status=0):
    return [row["result"] for row in kolu.json("refresh", status=status)["agents"]]


def remembers(agents, *words):
    return any(all(word in str(request) for word in words) for request in agents.model.requests)


@pytest.mark.parametrize("name", PACKAGES)
def test_an_update_in_mid_turn_is_taken_up_before_the_next_prompt(kolu, agents, installed, name):
    installation = installed(name)
    terminal = agents.start(name)
    session = agents.say(terminal, "apples")
    shell, started = kolu.record(terminal)["pid"], agents.agent(terminal)["startedAt"]
    kolu.crash("padi")
    assert results(kolu) == ["current"]

    kolu("ask", terminal, "--no-wait", f"pears mock:until={kolu.home}/go")
    kolu("ask", terminal, "--no-wait", "plums")
    until(lambda: remembers(agents, "pears"), "the turn to begin")
    installation.update()
    until(lambda: kolu.record(terminal).get("outdated"))
    refresh = kolu.start("refresh")
    assert "its turn" in refresh.stderr.readline()
    (kolu.home / "go").touch()
    out, err = refresh.communicate(timeout=120)
    assert (refresh.returncode, out, "kolu:" in err) == (0, terminal + "\n", False), err + kolu("snapshot", terminal)

    assert "You said: figs" in kolu("ask", terminal, "figs") and remembers(agents, "apples", "plums", "figs")
    record = kolu.record(terminal)
    assert record["pid"] == shell and not {"outdated", "attention"} & record.keys()
    turns = agents.turns(terminal, "outcome", "sessionId", "startedAt")
    assert [turn[:2] for turn in turns] == [("done", session)] * 4
    assert started < turns[1][2] < record["agent"]["startedAt"] < turns[2][2]


@pytest.mark.parametrize("name", PACKAGES)
def test_a_run_window_stays_and_keys_typed_meanwhile_reach_the_new_agent(kolu, agents, installed, window, name):
    installation = installed(name)
    kolu.pids()
    viewer = window(shell=True)
    viewer.type(f"cd {agents.project}; kolu run {name}\r".encode())
    (terminal,) = until(kolu.records)
    agents.reach(terminal, "waiting")
    session, old = agents.say(terminal, "apples"), kolu.record(terminal)["pid"]
    installation.update()
    refresh = kolu.start("refresh")
    until(lambda: not os.path.exists(f"/proc/{old}"), "the old agent to end")
    viewer.type(b"pears")
    out, err = refresh.communicate(timeout=120)
    assert (refresh.returncode, out, "kolu:" in err) == (0, terminal + "\n", False), err + kolu("snapshot", terminal)

    until(lambda: agents.box(terminal) == "draft" and "pears" in "".join(viewer.screen()), lambda: str(viewer.screen()))
    agents.press(terminal, "Enter", lambda: agents.box(terminal) != "draft")
    until(lambda: agents.turns(terminal, "prompt", "outcome", "sessionId") == [("apples", "done", session),
                                                                               ("pears", "done", session)])
    assert remembers(agents, "apples", "pears") and results(kolu) == ["current"]


def test_codex_without_its_native_part_is_left_running_and_that_part_alone_is_an_update(kolu, agents, installed):
    installation = installed("codex")
    terminal = agents.start("codex", "--no-daemon")
    session = agents.say(terminal, "apples")
    (kolu.folder / "node_modules").unlink()  # or Node would find the shared copy of that part
    installation.remove("@openai/codex-linux-x64")
    assert results(kolu, status=1) == ["refused"]
    installation.update("@openai/codex-linux-x64")
    assert results(kolu) == ["refreshed"] and agents.say(terminal, "pears") == session


def test_claude_follows_the_link_that_its_own_installer_moves(kolu, agents):
    program = Path(os.environ["KOLU_AGENTS_PREFIX"]) / "node_modules/.bin/claude"
    versions, link = kolu.home / ".local/share/claude/versions", kolu.home / ".local/bin/claude"
    versions.mkdir(parents=True)
    link.parent.mkdir()
    link_or_copy(program.resolve(), versions / "2.0.1")
    link.symlink_to(versions / "2.0.1")
    kolu.env["PATH"] = f"{link.parent}:{os.environ['PATH']}"
    terminal = kolu.shell(cwd=agents.project)
    kolu.type(terminal, "claude")
    session = agents.say(terminal, "apples")
    shutil.copy(program, versions / "2.0.2")
    assert results(kolu) == ["current"]

    link.unlink()
    link.symlink_to(versions / "2.0.2")
    until(lambda: kolu.record(terminal).get("outdated"))
    assert results(kolu) == ["refreshed"] and agents.say(terminal, "pears") == session
    group = process_fields(kolu.record(terminal)["pid"])[5]
    assert os.readlink(f"/proc/{group}/exe") == str(versions / "2.0.2")
    shutil.rmtree(versions)


def test_npm_itself_makes_the_mark_even_if_the_script_is_the_same(kolu):
    standins, package, prefix = Standins(kolu), kolu.folder / "package", kolu.folder / "global"
    package.mkdir()
    (standins.bin / "gemini").rename(package / "gemini")

    def install(version):
        (package / "package.json").write_text(json.dumps({"name": "agent", "version": version,
                                                          "bin": {"gemini": "gemini"}}))
        for words in (["pack", package], ["install", "-g", "--prefix", prefix, f"./agent-{version}.tgz"]):
            subprocess.run(["npm", "--offline", *words], cwd=kolu.home, check=True, capture_output=True,
                           env={"PATH": os.environ["PATH"], "HOME": kolu.home})

    install("1.0.0")
    kolu.env["PATH"] = f"{prefix}/bin:{kolu.env['PATH']}"
    terminal = standins.start("gemini")
    assert results(kolu) == ["current"]
    install("1.0.1")
    until(lambda: kolu.record(terminal).get("outdated"))
    assert results(kolu) == ["refreshed"] and results(kolu) == ["current"]


@pytest.mark.parametrize("name", ["pi", "kimi"])
def test_an_agent_that_writes_over_its_arguments_never_comes_back_without_its_flags(kolu, agents, installed, name):
    installation, flag = installed(name), {"pi": "--no-skills", "kimi": "--plan"}[name]
    given, bare, typed = agents.start(name, flag), kolu.shell(cwd=agents.project), kolu.shell(cwd=agents.project)
    kolu.type(bare, name)
    kolu.type(typed, f"{name} {flag}")
    sessions = {terminal: agents.say(terminal, "apples") for terminal in (given, bare, typed)}
    installation.update()
    until(lambda: kolu.record(given).get("outdated") and kolu.record(bare).get("outdated"))
    for _ in range(2):
        rows = {row["id"]: row for row in kolu.json("refresh", "--force", status=None)["agents"]}
        assert rows[given]["result"] == rows[bare]["result"] == "refreshed", rows
        assert flag in kolu.record(given)["restoreTarget"]["command"]
        # kolu may have read the typed flag before it was written over.
        assert ("written over its flags" in rows[typed].get("reason", "")
                or flag in kolu.record(typed)["restoreTarget"]["command"]), rows
        kolu.crash("padi")
    assert {terminal: agents.say(terminal, "pears") for terminal in sessions} == sessions
    assert not kolu.record(given).get("outdated") and not kolu.record(bare).get("outdated")
