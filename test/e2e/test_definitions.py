"""Agents that a user defines. The first definition in the manual is run against a small program."""
import importlib
import re
import sys

import pytest

from harness import PATIENCE_S, SOURCE, awaits_answer, process_fields, until
from standins import Agents, Standins

MANUAL = re.findall(r"```ini\n(.*?)```", (SOURCE / "docs/agent-definitions.md").read_text(), re.S)
CHAT = r"""
import json, os, sys, time, uuid
session = sys.argv[sys.argv.index("--resume") + 1] if "--resume" in sys.argv else uuid.uuid4().hex
log = os.path.expanduser(f"~/.chat/log/{session}.jsonl")
os.makedirs(os.path.dirname(log), exist_ok=True)

def write(role, text):
    with open(log, "a") as file:
        print(json.dumps({"at": time.time(), "role": role, "text": text}), file=file)

print("started with", *sys.argv[1:])
while True:
    prompt = input("> ")
    if prompt.startswith("show "):
        input(prompt[5:])
        continue
    write("user", prompt)
    print("(esc to stop)", end="", flush=True)
    while prompt.startswith("until ") and not os.path.exists(prompt[6:]):
        time.sleep(0.01)
    reply = f"You said: {prompt}"
    if prompt == "risky":
        reply = "chose " + input("\r\033[KAllow this?\n  \033[7m>\033[m 1. Yes\n    2. No\n") + "\n\n\n\n\n"
    write("assistant", reply.strip())
    print("\r\033[K" + reply)
"""


class Chat(Agents):
    def __init__(self, kolu):
        super().__init__(kolu)
        self.folder = kolu.home / ".config/kolu/agents"
        (kolu.folder / "bin").mkdir()
        (kolu.folder / "bin/chat").write_text(f"#!{sys.executable} -IS{CHAT}")
        (kolu.folder / "bin/chat").chmod(0o755)
        kolu.env["PATH"] = f"{kolu.folder / 'bin'}:{kolu.env['PATH']}"

    def define(self, text=MANUAL[0], name="chat.ini"):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / ".new").write_text(text)
        return (self.folder / ".new").rename(self.folder / name)


@pytest.fixture
def chat(kolu):
    return Chat(kolu)


def kinds(kolu):
    return {agent["kind"]: agent for agent in kolu.json("agents")}


def line_of(text, start):
    return next(number for number, line in enumerate(text.splitlines(), 1) if line.startswith(start))


def test_the_definition_in_the_manual_gives_states_turns_answers_and_a_resume(kolu, chat):
    assert kolu.run("agents", "--check", chat.define()).stdout == ""
    terminal = chat.start("chat", "--model", "big")
    assert chat.box(terminal) == "empty"
    assert f"looked for in {kolu.home}/.chat/log/*.jsonl" in kolu("explain", terminal)
    assert kolu("ask", terminal, "apples") == "You said: apples\n"
    kolu("ask", terminal, "--no-wait", "until go")
    chat.reach(terminal, "thinking")
    assert kolu.json("explain", terminal)["rule"] == f"chat.ini:{line_of(MANUAL[0], 'working')} (working)"
    assert "by the rule at chat.ini:" in kolu("explain", terminal).splitlines()[0]
    (kolu.home / "go").touch()
    session = chat.reach(terminal, "waiting")["sessionId"]

    dialog = kolu.json("ask", terminal, "risky", status=4)["dialog"]
    assert [choice["label"] for choice in dialog["choices"]] == ["Yes", "No"]
    kolu("answer", terminal, "yes")
    until(lambda: chat.turns(terminal, "prompt", "outcome")
          == [("apples", "done"), ("until go", "done"), ("risky", "done")], lambda: chat.turns(terminal))

    kolu("sleep", terminal)
    kolu("wake", terminal)
    chat.reach(terminal, "waiting", sessionId=session)
    chat.see(terminal, f"started with --resume {session} --model big")


def test_two_in_one_directory_each_get_their_own_conversation(kolu, chat):
    chat.define()
    terminals = {word: chat.start("chat") for word in ("aardvark", "bandicoot")}
    for word in reversed(terminals):
        assert kolu("ask", terminals[word], word) == f"You said: {word}\n"
    for word, terminal in terminals.items():
        session = until(lambda: chat.agent(terminal)["sessionId"], "a conversation")
        assert word in (kolu.home / f".chat/log/{session}.jsonl").read_text()


def test_a_pid_file_for_each_conversation_is_found_by_the_pid_in_it(kolu, chat):
    chat.define(MANUAL[0].partition("[transcript]")[0] + "[pid_file]\npath = *.json\nid = [pid={pid}].session\n")
    terminals = [chat.start("chat") for _ in range(2)]
    for terminal in terminals:
        pid = process_fields(kolu.record(terminal)["pid"])[5]  # of its foreground group
        (kolu.home / f".chat/of-{pid}.json").write_text(f'{{"pid": {pid}, "session": "of-{terminal}"}}')
    for terminal in terminals:
        chat.reach(terminal, "waiting", sessionId=f"of-{terminal}")
    for _ in range(2):  # the second time, only its command line names the conversation
        assert kolu.json("sleep", terminals[0])["restoreTarget"]["sessionId"] == f"of-{terminals[0]}"
        kolu("wake", terminals[0])
        chat.reach(terminals[0], "waiting", sessionId=f"of-{terminals[0]}")


def test_screen_rules_alone_give_turns_with_the_reply_off_the_screen(kolu, chat):
    chat.define("[agent]\nprogram = chat\n[screen]\nworking = \\(esc to stop\\){cursor}\nwaiting = ^> .*{cursor}\n")
    terminal = chat.start("chat")
    asker = kolu.start("ask", terminal, "until go")
    chat.reach(terminal, "thinking")
    (kolu.home / "go").touch()
    assert "You said: until go" in asker.communicate()[0] and asker.returncode == 0
    assert chat.turns(terminal, "prompt", "outcome") == [("until go", "done")]


def test_screen_rules_can_give_the_reply_and_a_failure(kolu, chat):
    chat.define(r"""[agent]
program = chat
[screen]
working = \(esc to stop\){cursor}
waiting = ^> .*{cursor}
reply = ^You said: (?<reply>.*)
failed = ^You said: until (?<reason>oops)\n> .*{cursor}
""")
    terminal = chat.start("chat")
    for file, status, said in ("one", 0, "until one\n"), ("oops", 6, ""), ("two", 0, "until two\n"):
        asker = kolu.start("ask", terminal, f"until {file}")
        chat.reach(terminal, "thinking")
        (kolu.home / file).touch()
        assert (asker.communicate()[0], asker.returncode) == (said, status)
    assert chat.turns(terminal, "outcome", "error") == [("done", None), ("failed", "oops"), ("done", None)]


def test_a_screen_that_no_rule_matches_is_unknown_and_gets_no_prompt(kolu, chat):
    chat.define()
    terminal = chat.start("chat")
    kolu.type(terminal, "show a menu: ")
    chat.reach(terminal, "unknown")
    assert kolu.json("wait", terminal, "--until", "waiting", "--timeout", 200, status=2)["result"] == "timeout"
    assert kolu.json("ask", terminal, "--timeout", 200, "never", status=2)["submitted"] is False


def test_keys_reach_a_first_screen_that_no_rule_knows(kolu, chat):
    kolu.env["KOLU_TEST_UNKNOWN_SCREEN_MS"] = "300"
    chat.define(MANUAL[0].replace("waiting = ^> ", "waiting = ^never "))
    terminal = kolu.create("--", "chat")
    kolu("send", terminal, "typed")
    chat.see(terminal, "> typed")


def test_a_definition_counts_at_once_for_a_program_that_is_running(kolu, chat):
    terminal = kolu.create("--", "chat")
    chat.see(terminal, "started with")
    assert chat.agent(terminal) == {}
    file = chat.define()
    chat.reach(terminal, "waiting", kind="chat")
    kolu("ask", terminal, "apples")
    session = until(lambda: chat.agent(terminal)["sessionId"], "a conversation")

    chat.define(MANUAL[0].replace("waiting = ^> ", "waiting = ^never "))
    chat.reach(terminal, "unknown", sessionId=session)
    chat.define()
    chat.reach(terminal, "waiting", sessionId=session)
    assert chat.turns(terminal, "prompt", "outcome") == [("apples", "done")]
    file.unlink()
    chat.lose(terminal)


def test_a_file_with_a_mistake_is_named_and_leaves_all_as_it_was(kolu, chat):
    agents = Standins(kolu)
    chat.define()
    terminal = chat.start("chat")
    broken = chat.define(MANUAL[0].replace("valued", "valeud") + "when = role = tool\n")
    chat.define("[agent]\nprogram = claude\n[screen]\nwaiting = (\n", "claude-code.ini")
    lines = line_of(MANUAL[0], "valued"), len(MANUAL[0].splitlines()) + 1

    checked = kolu.run("agents", "--check", broken, status=1)
    assert re.findall(rf"^kolu: {broken}:(\d+): ", checked.stderr, re.M) == list(map(str, lines))
    assert len(kolu.json("agents", "--check", broken, status=1)["problems"]) == 2
    listed = kolu.run("agents")
    assert checked.stderr in listed.stderr and "claude-code.ini:4: " in listed.stderr
    assert "`kolu agents` names it" in kolu.run("explain", terminal).stderr
    assert "did you mean valued?" in kolu("doctor", status=None)
    assert kinds(kolu)["claude-code"]["file"] is None
    assert kolu("ask", terminal, "still") == "You said: still\n"
    assert kolu("ask", agents.start("claude"), "hello") == "You said: hello\n"


def test_an_agent_whose_definition_has_gone_is_named_with_its_conversation_and_kept(kolu, chat):
    file = chat.define()
    terminal = chat.start("chat")
    kolu("ask", terminal, "apples")
    session = kolu.json("sleep", terminal)["restoreTarget"]["sessionId"]
    file.unlink()
    until(lambda: "chat" not in kinds(kolu), "the definition to go")
    assert session in kolu.refusal("wake", terminal) and kolu.record(terminal)["state"] == "sleeping"
    chat.define()
    until(lambda: "chat" in kinds(kolu), "the definition to be back")
    kolu("wake", terminal)
    chat.reach(terminal, "waiting", sessionId=session)


def test_a_definition_that_takes_a_program_from_another_kind_loses_no_conversation(kolu, chat):
    agents = Standins(kolu)
    terminal = agents.start("claude")
    kolu("ask", terminal, "apples")
    session = kolu.json("sleep", terminal)["restoreTarget"]["sessionId"]
    file = chat.define("[agent]\nextends = claude-code\n", "claude.ini")
    assert "name it claude-code.ini" in kolu.run("agents", "--check", file).stderr and "claude" in kinds(kolu)
    kolu("wake", terminal)
    agents.reach(terminal, "waiting", kind="claude", sessionId=session)


def test_a_slow_pattern_is_given_up_and_named_and_other_agents_go_on(kolu, chat):
    agents = Standins(kolu)
    text = MANUAL[0].replace("[screen]\n", "[screen]\nworking = (a|aa)+(a|aa)+\\d\n")
    chat.define(text)
    terminal = chat.start("chat")
    kolu("send", terminal, "a" * 70)
    chat.reach(terminal, "unknown")
    (screen,) = (each for each in kolu.json("explain", terminal)["evidence"] if each["source"] == "screen")
    assert screen["rule"] == f"chat.ini:{line_of(text, 'working = (a')} (working)" and "too long" in screen["detail"]
    assert kolu("ask", agents.start("gemini"), "hello") == "You said: hello\n"
    waiter = kolu.start("wait", terminal, "--until", "waiting")
    until(lambda: awaits_answer(waiter.pid), "the wait to begin")
    kolu("send", terminal, "--key", "C-u")
    assert waiter.wait(PATIENCE_S + 30) == 0


def test_a_built_in_definition_can_be_extended_or_replaced(kolu, chat):
    agents = Standins(kolu)
    chat.define(MANUAL[1], "claude-code.ini")
    terminal = agents.start("claude", "--a-new-flag", "value")
    kolu("ask", terminal, "hello")
    explained = kolu.json("explain", terminal)
    assert explained["resume"][-2:] == ["--a-new-flag", "value"]
    assert explained["definition"] == str(chat.folder / "claude-code.ini")

    chat.define(kolu("agents", "gemini").replace("name = Gemini CLI", "name = Mine"), "Gemini.INI")
    assert [kinds(kolu)["gemini"][key] for key in ("name", "overrides")] == ["Mine", True]
    assert "kolu agents" in kolu.refusal("agents", "nobody")


def test_only_the_config_folder_is_read(kolu, chat):
    for folder in ".kolu/agents", "kolu/agents", "config/kolu/agents":
        (kolu.home / folder).mkdir(parents=True)
        (kolu.home / folder / "chat.ini").write_text(MANUAL[0])
    kolu.env["XDG_CONFIG_HOME"] = "config"  # relative, so a repository's folder could be meant
    assert "chat" not in kinds(kolu) and "'chat'" not in kolu("shell-init", "bash")


def test_files_that_are_no_definitions_are_skipped_or_named(kolu, chat):
    for name in ".chat.ini.swp", "chat.ini~", "chat.ini.bak", "README", "chat.ini.txt", "my chat.ini":
        chat.define(name=name)
    (chat.folder / "folder.ini").mkdir()
    (chat.folder / "wide.ini").write_text(MANUAL[0], encoding="utf-16")
    problems = re.findall(r"^kolu: .*/agents/(.*?): ", kolu.run("agents").stderr, re.M)
    assert problems == ["chat.ini.txt", "folder.ini", "my chat.ini", "wide.ini"] and "chat" not in kinds(kolu)


def test_shell_init_wraps_every_defined_program_unless_the_config_file_lists_them(kolu, chat):
    def wrapped():
        return re.findall(r"'(\S+)'", re.search(r"for __kolu_agent in(.*);", kolu("shell-init", "bash"))[1])

    chat.define()
    assert wrapped() == sorted(agent["program"] for agent in kinds(kolu).values())
    assert {"chat", "claude", "pi"} < set(wrapped())
    kolu.configure("[shell]\nagents = aider\n")
    assert wrapped() == ["aider"]


def test_a_command_with_a_secret_is_neither_stored_nor_resumed(kolu, chat):
    chat.define(MANUAL[0].replace("[command]\n", "[command]\nsecrets = --key\n"))
    terminal = kolu.shell()
    kolu.type(terminal, "chat --key hunter$((1 + 1))")
    chat.reach(terminal, "waiting")
    kolu("ask", terminal, "apples")
    assert "--key SECRET" in kolu("explain", terminal) and "hunter2" not in kolu("explain", terminal)
    assert "hunter2" not in str(kolu.json("sleep", terminal))
    assert "secret" in kolu.json("wake", terminal)["notice"]
    assert not [path for path in kolu.root.rglob("*") if path.is_file() and "padi.db" in path.name
                and b"hunter2" in path.read_bytes()]


def test_each_built_in_definition_is_in_the_conformance_suite_and_its_table(kolu, monkeypatch):
    monkeypatch.syspath_prepend(SOURCE / "test/agents")
    setups = importlib.import_module("setups").SETUPS.values()
    tests = re.findall(r"^def test_(\w+)", (SOURCE / "test/agents/test_conformance.py").read_text(), re.M)
    table = re.search(r"^\| `kind` \| start .*?\n\n", (SOURCE / "docs/agents.md").read_text(), re.M | re.S)[0]
    heading, _, *rows = ([cell.strip(" `") for cell in row.split("|")[1:-1]] for row in table.strip().splitlines())
    assert [cell.replace(" ", "_") for cell in heading[1:]] == tests
    assert sorted(rows) == sorted([setup.kind, *("—" if test in setup.cannot else "✓" for test in tests)]
                                  for setup in setups)
    assert sorted(setup.kind for setup in setups) == list(kinds(kolu))
