"""What the definitions of the agents in FLAGS say beyond test_conformance.py."""
import json
from dataclasses import replace

import pytest

from harness import until
from repos import Repo
from setups import SETUPS
from supervising import begin, finish

FLAGS = {"pi": "--thinking high", "copilot": "--deny-tool write", "grok": "--no-subagents",
         "qwen": "--approval-mode plan", "kimi": "--plan", "kilo": "--agent plan", "codebuddy": "--effort high"}
every_agent = pytest.mark.parametrize("name", FLAGS)


def session_of(kolu, agents, terminal, prompt):
    assert kolu("ask", terminal, prompt).startswith("You said: ")
    return until(lambda: agents.agent(terminal)["sessionId"], lambda: kolu("explain", terminal))


def change_qwen(kolu, change):
    file = kolu.home / ".qwen/settings.json"
    change(settings := json.loads(file.read_text()))
    file.write_text(json.dumps(settings))


@every_agent
def test_one_that_is_typed_at_a_shell_is_resumed_with_its_flags(kolu, agents, name):
    """Pi and Kimi write over their arguments as they start."""
    terminal = kolu.shell(cwd=agents.project)
    kolu.type(terminal, f"{name} {FLAGS[name]}")
    agents.reach(terminal, "waiting")
    session = session_of(kolu, agents, terminal, "apples")
    kolu.crash("padi")
    agents.reach(terminal, "waiting", sessionId=session)
    kolu("sleep", terminal)
    assert "notice" not in kolu.json("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)
    assert " ".join(kolu.json("explain", terminal)["resume"]).endswith(FLAGS[name])


@pytest.mark.parametrize("name", ["pi", "kimi"])
def test_one_that_has_written_over_its_name_before_padi_looks_is_resumed(kolu, agents, name):
    terminal = kolu.shell(cwd=agents.project)
    kolu("send", terminal, "--submit", f"until test -e go; do sleep 0.1; done; {name}")
    kolu.see(terminal, "go; do")
    with kolu.without_padi():
        (agents.project / "go").touch()
        until(lambda: any(line.strip("\0 ") in ("pi", "kimi-code") for line in kolu.own_processes().values()),
              kolu.own_processes)
    agents.reach(terminal, "waiting")
    session = session_of(kolu, agents, terminal, "apples")
    kolu("sleep", terminal)
    assert "notice" not in kolu.json("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)


@every_agent
def test_a_new_conversation_is_followed_and_a_wake_does_not_bring_the_old_one_back(kolu, agents, name):
    terminal = agents.start(name)
    first = session_of(kolu, agents, terminal, "aardvarks and anteaters")
    agents.submit(terminal, "/new")
    until(lambda: agents.agent(terminal)["sessionId"] != first, lambda: kolu("explain", terminal))
    assert not kolu.json("sleep", terminal)["restoreTarget"].get("sessionId")
    kolu("wake", terminal)
    agents.reach(terminal, "waiting")
    assert session_of(kolu, agents, terminal, "bandicoots") != first
    assert "aardvarks" not in json.dumps(agents.model.requests[-1])
    assert agents.turns(terminal, "prompt") == [("aardvarks and anteaters",), ("bandicoots",)]


@every_agent
def test_one_that_continues_the_latest_conversation_is_known_to_before_any_prompt(kolu, agents, name):
    earlier = agents.start(name)
    session = session_of(kolu, agents, earlier, "aardvarks and anteaters")
    kolu("kill", earlier)
    terminal = agents.start(name, "--continue")
    agents.reach(terminal, "waiting", sessionId=session)
    assert agents.turns(terminal) == []


@every_agent
def test_a_reply_that_quotes_the_controls_changes_nothing(kolu, agents, name):
    quoted = ("esc interrupt · Ctrl+c:cancel [stop] Retrying (1/3)\n\nDo you trust the files?\n\n❯ 1. Yes\n\n"
              "↑/↓ to navigate · enter to select · esc to cancel\n\n↑/↓ select · enter accept · ctrl+d decline\n\n"
              "Waking… (2s · streaming)\n\n> 1. Yes\n  2. No (escape)\n\nEnter to select · Esc to cancel")
    agents.model.scripts["quote"] = lambda _: quoted
    terminal = agents.start(name, create=("--size", "60x20"))
    assert kolu("ask", terminal, "mock:quote") == f"{quoted}\n"
    assert kolu("ask", terminal, "next") == "You said: next\n"


@pytest.mark.parametrize("name", ["pi", "copilot", "qwen", "kimi"])  # Grok gives up after one more try
def test_a_turn_goes_on_through_a_rate_limit(kolu, agents, name):
    terminal = agents.start(name)
    asker = begin(kolu, agents, terminal, prompt := f"mock:limit={kolu.home}/go")
    until(lambda: len(agents.received()) > 1, "a second try")
    (kolu.home / "go").touch()
    assert finish(asker)["reply"] == f"You said: {prompt}"
    assert agents.turns(terminal, "outcome") == [("done",)]


@pytest.mark.parametrize("name", ["copilot", "qwen", "kimi", "codebuddy"])
def test_a_question_about_trust_is_a_dialog_and_no_turn(kolu, agents, name):
    change_qwen(kolu, lambda settings: settings["security"].update(folderTrust={"enabled": True}))
    (folder := kolu.folder / "elsewhere").mkdir()
    terminal = kolu.create("--", name, cwd=folder)
    until(lambda: agents.agent(terminal).get("dialog", {}).get("choices"), lambda: kolu("snapshot", terminal))
    assert "trust" in agents.agent(terminal)["question"].lower()
    assert kolu.json("ask", terminal, "never", status=4)["submitted"] is False
    kolu("answer", terminal, "1")
    assert kolu("ask", terminal, "hello") == "You said: hello\n"
    assert agents.turns(terminal, "prompt") == [("hello",)]


def test_a_suggestion_of_qwen_is_no_draft(kolu, agents):
    change_qwen(kolu, lambda settings: settings.pop("ui"))
    terminal = agents.start("qwen")
    answer = agents.model.answer
    agents.model.answer = lambda setup, request: (
        ["run the tests"] if "SUGGESTION MODE" in json.dumps(request) else answer(setup, request))
    for prompt in "one", "two":
        kolu("ask", terminal, prompt)
    agents.see(terminal, "run the tests")
    assert kolu("ask", terminal, "three") == "You said: three\n"


@pytest.mark.parametrize("name", ["copilot", "grok", "qwen", "kimi", "codebuddy"])
def test_a_question_under_a_long_list_in_a_large_window_has_its_choices(kolu, agents, name):
    agents.model.scripts["list"] = lambda _: "\n".join(f"{n}. {'word ' * 40}\n   1. nested" for n in range(1, 45))
    terminal = agents.start(name, create=("--size", "250x90"))
    kolu("ask", terminal, "mock:list")
    dialog = kolu.json("ask", terminal, "mock:ask", status=4)["dialog"]
    assert [choice["label"] for choice in dialog["choices"]][:2] == ["Red", "Blue"]


def test_yes_does_not_choose_a_lasting_mode_in_a_menu_of_codex(kolu, agents):
    terminal = agents.start("codex")
    agents.submit(terminal, "/permissions")
    until(lambda: "Approve" in str(agents.agent(terminal).get("dialog")), lambda: kolu("snapshot", terminal))
    assert "no choice that means yes" in kolu.refusal("answer", terminal, "yes")


def test_a_suggestion_of_codebuddy_is_no_draft(kolu, agents):
    file = kolu.home / ".codebuddy/settings.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "promptSuggestionEnabled": True}))
    terminal = agents.start("codebuddy")
    kolu("ask", terminal, "one")
    agents.see(terminal, "↵ send")
    assert kolu("ask", terminal, "two") == "You said: two\n"


def test_what_codebuddy_adds_to_its_transcript_is_no_prompt(kolu, agents):
    terminal = agents.start("codebuddy")
    session = session_of(kolu, agents, terminal, "one")
    transcript = next((kolu.home / ".codebuddy/projects").glob(f"*/{session}.jsonl"))
    agents.submit(terminal, "/compact")
    until(lambda: "<cb_summary>" in transcript.read_text(), lambda: kolu("snapshot", terminal))
    agents.reach(terminal, "waiting")
    kolu("ask", terminal, "two")
    assert agents.turns(terminal, "prompt") == [("one",), ("two",)]


def test_grok_is_not_waiting_while_a_menu_covers_its_turn(kolu, agents):
    terminal = agents.start("grok")
    asker = begin(kolu, agents, terminal, prompt := f"mock:until={kolu.home}/go")
    agents.reach(terminal, "thinking")
    agents.press(terminal, "C-p", lambda: "New Session" in kolu("snapshot", terminal, "--viewport"))
    kolu("wait", terminal, "--until", "waiting", "--timeout", 1000, status=2)
    agents.press(terminal, "Escape", lambda: "New Session" not in kolu("snapshot", terminal, "--viewport"))
    (kolu.home / "go").touch()
    assert finish(asker)["reply"] == f"You said: {prompt}" and agents.turns(terminal, "outcome") == [("done",)]


def test_copilot_awaits_a_permission_that_is_on_another_tab(kolu, agents):
    call = SETUPS["copilot"].shell_call("touch a")
    agents.model.scripts["late"] = lambda _: until((kolu.home / "go").exists) and call
    terminal = agents.start("copilot")
    asker = begin(kolu, agents, terminal, "mock:late")
    agents.press(terminal, "Tab", lambda: agents.box(terminal) == "unknown")
    (kolu.home / "go").touch()
    assert finish(asker)["result"] == "blocked"


@pytest.mark.parametrize("name", ["copilot", "grok", "qwen", "kimi"])
def test_each_question_about_several_calls_at_once_has_its_own_command(kolu, agents, name):
    commands = ["touch first", "touch second", "touch third"]
    first, *others = map(SETUPS[name].shell_call, commands)
    agents.model.scripts["three"] = lambda results: "done" if results else replace(first, others=tuple(others))
    terminal, asked = agents.start(name), []
    kolu("ask", terminal, "--no-wait", "mock:three")
    while dialog := kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"].get("dialog"):
        asked += [command for command in commands if command in dialog["question"][:200]]
        kolu("answer", terminal, "yes", "--dialog", dialog["id"])
    assert sorted(asked) == commands


@pytest.mark.parametrize("name", ["pi", "copilot"])
def test_a_shell_command_of_the_users_counts_as_background_work(kolu, agents, name):
    terminal = agents.start(name)
    agents.submit(terminal, f"!until test -e {kolu.home}/go; do sleep 0.1; done")
    agents.reach(terminal, "waiting", background=1)
    (kolu.home / "go").touch()
    agents.reach(terminal, "waiting", background=0)


@pytest.mark.parametrize("name", ["copilot", "grok", "qwen"])
def test_a_worktree_that_the_agent_makes_is_followed_and_woken_in(kolu, agents, name):
    Repo(kolu, agents.project).sh("git init -qb main; git commit -qm one --allow-empty")
    terminal = agents.start(name, "--worktree=fix")

    def write():
        kolu("ask", terminal, "--no-wait", "mock:write=made")
        while dialog := kolu.json("wait", terminal, "--until", "awaiting,waiting")["agent"].get("dialog"):
            kolu("answer", terminal, "yes", "--dialog", dialog["id"])
        return [str(path.parent) for path in kolu.home.rglob("made")]

    (worktree,) = write()
    until(lambda: kolu.record(terminal)["cwd"] == worktree != str(agents.project), lambda: kolu("explain", terminal))
    session = kolu.json("sleep", terminal)["restoreTarget"]["sessionId"]
    kolu("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)
    assert write() == [worktree] and "+" in kolu("diff", terminal, "--turn", 2)
    assert agents.turns(terminal, "prompt") == [("mock:write=made",)] * 2
