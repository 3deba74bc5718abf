"""A wake gives each real agent the conversation that was on its screen, and the directory that it worked in."""
import json
import subprocess
from pathlib import Path

import pytest

from harness import until
from mock_apis import Call
from standins import KINDS


class Window:
    """One agent's terminal."""

    def __init__(self, agents, *argv):
        self.agents, self.kolu, self.name = agents, agents.kolu, argv[0]
        self.id = agents.start(*argv)

    def say(self, words):
        return self.agents.say(self.id, words)

    def command(self, text, menu=None, *keys):
        """Run a slash command, and make a choice in its menu."""
        self.agents.submit(self.id, text)
        if menu:
            self.agents.choose(self.id, menu, *keys)

    def see(self, text):
        self.agents.see(self.id, text)

    def await_gone(self, text):
        until(lambda: text not in self.kolu("snapshot", self.id, "--viewport") and self.agents.box(self.id) == "empty",
              lambda: f"{text!r} to go from\n{self.kolu('snapshot', self.id)}")

    def session(self):
        return self.agents.agent(self.id).get("sessionId")

    def sleep_and_wake(self):
        self.kolu("sleep", self.id)
        assert "notice" not in self.kolu.json("wake", self.id)
        self.agents.reach(self.id, "waiting")  # on a busy machine, OpenCode takes longer than a wake waits
        until(lambda: self.session() or self.kolu.record(self.id)["restoreTarget"]["kind"] == "fresh")
        return self.kolu.record(self.id)

    def sent_to_model(self, *words):
        """Send a new prompt, and return those of the words that the model's request contains."""
        prompt = f"question {len(self.agents.model.requests)}"
        self.say(prompt)
        request = next(text for text in map(str, self.agents.model.requests) if prompt in text)
        return [word for word in words if word in request]

    def works_in(self, directory, branch=None):
        def matches():
            record = self.kolu.record(self.id)
            return record["cwd"] == str(directory) and record["git"] and branch in (None, record["git"]["branch"])
        until(matches, lambda: f"{directory} on {branch}, not {self.kolu.record(self.id)}")


def git(agents, *args):
    return subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *map(str, args)], text=True,
                          cwd=agents.project, env=agents.kolu.env, check=True, capture_output=True).stdout


def worktrees(agents):
    return [line.split()[0] for line in git(agents, "worktree", "list").splitlines()][1:]


@pytest.fixture(autouse=True)
def repository(agents):
    (agents.project / "sub").mkdir()
    (agents.project / "sub/file").touch()
    git(agents, "init", "-b", "main")
    git(agents, "add", ".")
    git(agents, "commit", "-m", "first")


def test_codex_after_rewinds_and_compression(kolu, agents):
    window = Window(agents, "codex")
    session = window.say("apples")
    for unwanted, wanted in ("melons", "plums"), ("grapes", None):
        window.say(unwanted)
        agents.press(window.id, "Escape", lambda: "esc again" in kolu("snapshot", window.id, "--viewport").lower())
        kolu("send", window.id, "--key", "Escape")
        agents.press(window.id, "Enter", lambda: agents.box(window.id) == "draft")
        kolu("send", window.id, "--key", "C-u")
        if wanted:
            answer = kolu.json("ask", window.id, wanted)
            assert (answer["reply"], answer["source"]) == (f"You said: {wanted}", "transcript")
        assert window.sleep_and_wake()["agent"]["sessionId"] == session
    assert window.sent_to_model("apples", "melons", "plums", "grapes") == ["apples", "plums"]

    kolu.cut_power()
    subprocess.run(["zstd", "-q", "--rm", *kolu.home.glob(".codex/sessions/*/*/*/*.jsonl")], check=True)
    assert kolu.json("wake", window.id)["agent"]["sessionId"] == session
    assert window.sent_to_model("apples", "melons", "plums") == ["apples", "plums"] and window.session() == session


def test_codex_asks_before_it_resumes_an_archived_thread(kolu, agents):
    window = Window(agents, "codex", "--no-daemon")
    session = window.say("apples")
    kolu("sleep", window.id)
    kolu.ending(kolu.shell("--", "sh", "-c", f"codex archive {session}; kill -KILL $PPID"))
    assert kolu.json("wake", window.id)["agent"]["state"] == "awaiting_user"
    agents.choose(window.id, "Unarchive and resume")
    assert window.sent_to_model("apples") == ["apples"] and window.session() == session


NEW = {"claude": ["/clear"], "codex": ["/new", "Use current Git worktree"], "gemini": ["/clear"], "opencode": ["/new"]}
RESUME = {"claude": ["/resume", "Resume session"], "codex": ["/resume", "Resume a previous session", "Down"],
          "gemini": ["/resume", "Chat Sessions", "Down"], "opencode": ["/sessions", "Sessions", "Down"]}


@pytest.mark.parametrize("argv", [*([name] for name in KINDS), ["codex", "--no-daemon"]], ids=" ".join)
def test_a_conversation_that_was_begun_or_resumed_without_a_prompt(kolu, agents, argv):
    window = Window(agents, *argv)
    first = window.say("apples")
    window.command(*NEW[window.name])
    until(lambda: kolu.record(window.id)["restoreTarget"]["kind"] == "fresh" or window.session() not in ("", first))
    window.sleep_and_wake()
    window.say("melons")
    assert window.sent_to_model("apples", "melons") == ["melons"] and window.session() != first

    window.command(*RESUME[window.name])
    window.see("You said: apples")
    assert window.sleep_and_wake()["agent"]["sessionId"] == first
    assert window.sent_to_model("apples", "melons") == ["apples"]


FORK = {"claude": (["/branch"], "Branched"), "codex": (["/fork", "Use current Git worktree"], "Fork created"),
        "opencode": (["/fork", "Full session"], "You said: apples")}


@pytest.mark.parametrize("name", FORK)
def test_a_fork_is_not_taken_for_its_parent(kolu, agents, name):
    window = Window(agents, name)
    parent = window.say("apples")
    window.command(*FORK[name][0])
    window.see(FORK[name][1])
    fork = until(lambda: window.session() != parent and window.session(), "the fork")
    assert window.sleep_and_wake()["agent"]["sessionId"] == fork
    assert window.sent_to_model("apples") == ["apples"] and window.session() == fork


@pytest.mark.parametrize("name, flags", [("claude", "--resume {} --fork-session"), ("codex", "fork {}"),
                                         ("opencode", "--session {} --fork")])
def test_a_fork_from_the_command_line_leaves_each_terminal_its_own(agents, name, flags):
    first = Window(agents, name)
    parent = first.say("apples")
    second = Window(agents, name, *flags.format(parent).split())
    second.see("You said: apples")
    until(lambda: second.session() not in ("", parent), "the fork")
    second.sleep_and_wake()
    assert second.sent_to_model("apples") == ["apples"]
    assert first.session() == parent != second.session()


COMPACT = {"claude": ("/compact", "Compacted"), "codex": ("/compact", "Context compacted"),
           "gemini": ("/compress", "ompress"), "opencode": ("/compact", "Compaction")}


@pytest.mark.parametrize("name", KINDS)
def test_a_compacted_conversation(kolu, agents, name):
    window = Window(agents, name)
    window.say("apples")
    session = window.say("melons")
    window.command(COMPACT[name][0])
    window.see(COMPACT[name][1])
    agents.reach(window.id, "waiting")
    assert window.sleep_and_wake()["agent"]["sessionId"] == session
    assert window.say("plums") == session


@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_a_rewound_conversation(kolu, agents, name):
    window = Window(agents, name)
    session = window.say("apples")
    window.say("melons")
    if name == "opencode":
        kolu("send", window.id, "--paste", "/undo")
        window.see("/undo")
        agents.press(window.id, "Enter", lambda: "You said: melons" not in kolu("snapshot", window.id, "--viewport"))
    else:
        window.command("/rewind")
        window.see("Rewind")
        kolu("send", window.id, "--key", "Up")
        agents.press(window.id, "Enter", lambda: agents.box(window.id) == "draft")
    until(lambda: agents.box(window.id) == "draft", "the prompt to come back")
    kolu("send", window.id, "--key", "C-u")
    window.say("plums")
    assert window.sleep_and_wake()["agent"]["sessionId"] == window.session()
    assert window.sent_to_model("apples", "melons", "plums") == ["apples", "plums"]
    assert name == "claude" or window.session() == session


def test_a_side_question_leaves_codex_on_its_thread(kolu, agents):
    window = Window(agents, "codex")
    session = window.say("apples")
    window.command("/side")
    window.await_gone("You said: apples")
    assert window.sleep_and_wake()["agent"]["sessionId"] == session


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_directory_after_cd(kolu, agents, name):
    (agents.project / "extra.json").write_text("{}")
    window = Window(agents, name, *(["--settings", "extra.json"] if name == "claude" else []))
    window.say("apples")
    window.command("/cd sub")
    window.works_in(agents.project / "sub")
    woken = window.sleep_and_wake()
    assert woken["cwd"] == str(agents.project / "sub")
    assert window.sent_to_model("apples", "project/sub") == ["apples", "project/sub"]


@pytest.mark.parametrize("argv", [["codex", "-C", "sub"], ["opencode", "sub"]], ids=" ".join)
def test_a_directory_on_the_command_line(agents, argv):
    window = Window(agents, *argv)
    for words in None, "apples", "melons":
        if words:
            window.say(words)
        window.works_in(agents.project / "sub")
        window.sleep_and_wake()
    assert window.sent_to_model("apples", "melons", "project/sub") == ["apples", "melons", "project/sub"]


@pytest.mark.parametrize("prompted", [True, False])
@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_worktree_of_its_own_making(kolu, agents, name, prompted):
    settings = kolu.home / ".gemini/settings.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "experimental": {"worktrees": True}}))
    window = Window(agents, name, "--worktree")
    if prompted:
        window.say("apples")
    (worktree,) = worktrees(agents)
    window.works_in(worktree)
    assert window.sleep_and_wake()["cwd"] == worktree
    assert window.sent_to_model("apples", worktree) == ["apples"] * prompted + [worktree]
    assert worktrees(agents) == [worktree] and kolu.record(window.id)["git"]["branch"] != "main"


def test_claude_enters_a_worktree_by_its_tool_and_leaves_it(agents):
    agents.model.scripts["enter"] = lambda results: "Entered" if results else Call("EnterWorktree", {"name": "fix"})
    agents.model.scripts["leave"] = lambda results: "Left" if results else Call("ExitWorktree", {"action": "keep"})
    window = Window(agents, "claude")
    window.command("mock:enter")
    window.see("Entered")
    (worktree,) = worktrees(agents)
    window.works_in(worktree, "worktree-fix")
    assert window.sleep_and_wake()["cwd"] == worktree
    window.command("mock:leave")
    window.works_in(agents.project, "main")
    assert window.sleep_and_wake()["cwd"] == str(agents.project)
    assert window.sent_to_model("mock:enter") == ["mock:enter"] and worktrees(agents) == [worktree]


def test_opencode_moves_a_session_to_another_worktree(kolu, agents):
    worktree = kolu.home / "elsewhere"
    git(agents, "worktree", "add", "-b", "fix", worktree)
    window = Window(agents, "opencode")
    session = window.say("apples")
    window.command("/move")
    window.see("elsewhere")
    agents.choose(window.id, "Move session", "Down")
    window.works_in(worktree, "fix")
    woken = window.sleep_and_wake()
    assert (woken["cwd"], woken["agent"]["sessionId"]) == (str(worktree), session)
    assert window.sent_to_model("apples", str(worktree)) == ["apples", str(worktree)]


def test_codexs_second_window_acts_for_itself_and_its_turn_ends_with_it(kolu, agents):
    first, second = Window(agents, "codex"), Window(agents, "codex")
    second.say("apples")
    second.command(f'!PATH={kolu.bin}; kolu create --parent "$KAVAL_TERMINAL_ID" --name child; '
                   'kolu kill "$KAVAL_TERMINAL_ID"')
    second.see("in this Codex")
    assert [record["parentId"] for record in kolu.records().values() if "name" in record] == [second.id]

    for window, verb, prompt, state in [(first, "kill", "mock:tool", "awaiting_user"),
                                        (second, "sleep", f"mock:until={kolu.home}/never", "thinking")]:
        agents.reach(window.id, "waiting")
        window.command(prompt)
        session = until(lambda: agents.reach(window.id, state)["sessionId"])
        kolu(verb, window.id)
        (rollout,) = kolu.home.glob(f".codex/sessions/*/*/*/*{session}.jsonl")
        until(lambda: "turn_aborted" in rollout.read_text(), "the daemon to end the turn")


def test_opencode_starts_while_its_database_is_read_and_meets_no_lock(kolu, agents):
    first = Window(agents, "opencode")
    session = first.say("apples")
    folder = kolu.home / ".local/share/opencode"
    files = [f":{path.stat().st_ino} " for path in folder.glob("opencode.db*")]
    padi, second = f" {kolu.pids()['padi']} ", kolu.create("--", "opencode", cwd=agents.project)

    def has_started():
        (folder / "opencode.db-wal").touch()  # this makes padi read the database
        for _ in range(300):
            locks = Path("/proc/locks").read_text().splitlines()
            assert not [lock for lock in locks if padi in lock and any(file in lock for file in files)]
        return agents.agent(second).get("state") == "waiting"
    until(has_started)
    assert agents.say(second, "melons") != session == first.session()
