"""The command line's contract, as a table: each flag, JSON shape, trailer and exit status.

A row is a command line, its status, and patterns for the whole of stdout and the start of stderr. A shape in place of
the stdout pattern is matched as JSON. In a line, sh is a shell that has counted to 30, bot an agent that has
answered, asker one that awaits permission, done a program that has exited with 7, and nap a sleeper.
"""
import json
import re
import shlex
import signal
import subprocess

import pytest

from harness import Kolu, until
from standins import Standins

ID, ID8 = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[0-9a-f]{8}"
TIME = r"\d\d:\d\d:\d\d"
ANY = "(?s:.*)"
AGENT = {"kind": "claude-code", "state": str, "sessionId": ID, "model": object, "summary": object,
         "taskProgress": object, "contextTokens": object, "startedAt": object, "source": str}
GIT = {"repoRoot": str, "repoName": "home", "worktreePath": str, "branch": "main", "isWorktree": False,
       "mainRepoRoot": str, "remoteUrl": None, "dirty": object, "ahead": None, "behind": None}
RECORD = {"id": ID, "state": str, "cwd": str, "git": object, "pr": {"kind": str}, "location": {"kind": "local"},
          "lastActivityAt": object, "pid": int, "cols": int, "rows": int, "offset": int, "pinned": bool, "viewers": 0}
DAEMON = {"pid": int, "build": str, "startedAt": int, "socket": str}
MET = {"id": ID, "result": "met", "elapsedMs": int}

ANSWERS = [
    ("-v", 0, r"kolu \S+ \(build \w+\)\n", ""), ("--version", 0, "kolu .*\n", ""),
    ("-h", 0, f"usage: {ANY}", ""), ("ls --help", 0, f"usage: kolu ls{ANY}", ""), ("", 1, "", "usage: kolu VERB"),
    ("ls", 0,
     rf"ID +STATE +REPO·BRANCH +PR +AGENT +FOREGROUND.*\n{ANY}"
     rf"{ID8}  active +home·main +— +claude · waiting .*\n{ANY}", ""),
    ("ls --json", 0, [RECORD], ""), ("ls --all --json", 0, [RECORD], ""),
    ("--state-root ROOT ls --json", 0, [RECORD], ""), ("ls --json --socket SOCKET", 0, [RECORD], ""),

    ("create --toplevel", 0, f"{ID}\n", f"— created {ID8} · top-level\n"),
    ("create --parent SH --intent why --cwd / -- echo 'a b'", 0, f"{ID}\n",
     f"— created {ID8} · split of {ID8} · (ran|will run) echo 'a b'\n"),
    ("create --toplevel --json --name n --size 90x9 --env A=b --env HOME --no-shell -- cat", 0,
     {"id": ID, "ran": "cat"}, ""),
    ("create --toplevel --worktree w1", 0, f"{ID}\n", rf"— created {ID8} · top-level · worktree .*/\.worktrees/w1\n"),
    ("create --toplevel --worktree w4 -- true", 0, f"{ID}\n",
     "— created .* · top-level · worktree .* · (ran|will run) true\n"),
    ("create --toplevel --worktree w2 --repo . --base HEAD --json", 0,
     {"id": ID, "worktree": {"path": r".*/home/\.worktrees/w2", "branch": "w2"}}, ""),
    ("create --toplevel --worktree w3 --json --no-shell -- /no/such", 1,
     {"worktree": {"path": ".*/w3", "branch": "w3"}}, "kolu: the worktree .* was made, but no terminal: cannot run"),
    ("worktree ls", 0, f"{ANY}w3{ANY}", ""), ("worktree rm w3", 0, "", "— "), ("worktree rm w2 --force", 0, "", "— "),

    ("send n two words", 0, "", f"— sent 9 bytes to {ID8}\n"),
    ("send n --key C-u --key enter", 0, "", f"— sent 2 bytes to {ID8} · keys: C-u, enter\n"),
    ("send n --paste x", 0, "", f"— sent 13 bytes to {ID8} · pasted\n"),
    ("send n --no-paste --file .bashrc --json", 0,
     {"id": ID, "bytes": 14, "paste": False, "keys": [], "offset": int}, ""),
    ("send n --submit hello", 0, "", "— sent"),

    ("wait sh --until idle:1", 0, "", "— "), ("wait sh --until idle:1 --json", 0, {**MET, "fired": "idle"}, ""),
    ("wait sh --until match:^29 --since 0 --json", 0, {**MET, "fired": "match", "matchedLine": "29"}, ""),
    ("wait sh --until idle:1 --settled 5 --snapshot 2", 0, r"30\nready\$\n", "— "),
    ("wait bot --until ' Working, WAITING' --snapshot 9 --json", 0,
     {**MET, "fired": "agent", "agent": AGENT, "screen": str}, ""),
    ("wait done --until exit --json", 0, {**MET, "fired": "exit", "exit": {"code": 7}}, ""),
    ("wait sh --until waiting --timeout 20", 2, "", "kolu: |— "),
    ("wait sh --until match:never --timeout 20 --json", 2, {"id": ID, "result": "timeout", "elapsedMs": int}, ""),
    ("wait done --until match:never --json", 3, {"id": ID, "result": "gone", "elapsedMs": int}, ""),
    ("wait nap --until waiting", 3, "", "kolu: |— "),
    ("debrief bot --quiet 5", 0, f"{ANY}You said: hello{ANY}", "— "),
    ("debrief asker --quiet 5 --tail 3 --timeout 60000 --json", 0,
     {**MET, "fired": "agent", "agent": {**AGENT, "state": "awaiting_user", "question": str},
      "screen": ".*\n.*\n.*\n?"}, ""),
    ("debrief sh --timeout 20", 2, "", "kolu: |— "),

    ("snapshot sh --tail 2", 0, r"30\nready\$\n", f"— {ID8} · 2 lines\n"),
    ("snapshot sh --viewport --ansi --join --json", 0, {"id": ID, "text": str, "cols": 80, "rows": 24, "offset": int,
                                                        "cursor": {"x": 7, "y": 23}, "hash": r"\w+"}, ""),
    ("snapshot done", 0, "bye\n+", "— "), ("history sh --lines 2", 0, "6\n7\n", f"— {ID8} · "),
    ("history sh --lines 2 --json", 0, {"id": ID, "text": "6\n7", "lines": 2}, ""),
    ("screenshot sh", 0, "", rf"— {ID8} · 80x24 · \d+ bytes → kolu-screenshot.png\n"),
    ("screenshot sh --lines 3 --out a.png", 0, "", rf"— {ID8} · 80x3 · \d+ bytes → a.png\n"),
    ("screenshot sh -o -", 0, f".PNG{ANY}", "— "),
    ("grep ^29$ sh", 0, f"{ID8}:30:29\n", ""), ("grep 'no such text'", 1, "", ""),

    ("exec sh -- sh -c 'echo out; exit 9'", 9, "out\n", ""),
    ("exec sh --json -- echo hi", 0, {"id": ID, "exitCode": 0, "output": "hi\n"}, ""),
    ("exec nap -- true", 125, "", "kolu: "), ("exec sh --timeout 300 -- sleep 1000", 124, "", "kolu: "),
    ("ask bot --timeout 60000 a question", 0, "You said: a question\n", ""),
    ("ask bot --file .bashrc", 0, f"You said: PS1{ANY}", ""), ("ask asker more", 4, ANY, ""),
    ("inbox", 0, f"{ANY}asker{ANY}", ""), ("explain bot", 0, f"{ANY}waiting{ANY}", ""),
    ("explain bot --json", 0, {"id": ID}, ""),

    ("resize n 100x10 --json", 0, {"id": ID, "cols": 100, "rows": 10}, ""),
    ("rename n m --json", 0, {"id": ID, "name": "m"}, ""), ("detach m", 0, "", "— detached 0"),
    ("pin m", 0, "", f"— pinned {ID8}\n"), ("unpin m --json", 0, {"id": ID, "pinned": False}, ""),
    ("sleep m --json", 0, {**RECORD, "state": "sleeping", "sleptAt": int, "git": GIT}, ""),
    ("wake m --json", 0,
     {**RECORD, "state": "active", "agent": None, "foreground": object, "ports": {"status": str}}, ""),
    ("restore", 0, "", "— nothing to restore\n"), ("kill m", 0, "", rf"— killed {ID8} \(pid \d+\)\n"),
    ("status --json", 0, {"stateRoot": str, "terminals": int, "keeper": DAEMON, "kaval": DAEMON, "padi": DAEMON}, ""),
    ("upgrade", 0, "", "— "), ("upgrade --force", 0, "", "— "), ("completion bash", 0, f"{ANY}complete {ANY}", ""),
]

# Each exits with 1, prints nothing on stdout, and names the rule.
REFUSALS = [
    ("snapshot nobody", "no terminal matches"), ("snapshot ''", "empty"), ("dance", "unknown verb"),
    ("ls --socket x --state-root y", "--socket"), ("ls --colour", "unknown flag"), ("stop", "--kill-terminals"),
    ("ls --host=-x", "dash"),
    ("create", "exactly one of"), ("create --toplevel --parent sh", "exactly one of"),
    ("create --toplevel --intent ' '", "blank"), ("create --toplevel --name sh", "taken"),
    ("create --toplevel --repo .", "needs --worktree"), ("create --toplevel --cwd . --worktree w", "excludes"),
    ("create --toplevel --worktree main", "exists"), ("create --toplevel --worktree w --repo /", "repository"),
    *((f"create --toplevel --worktree '{name}'", "name") for name in ["a b", "a..b", *(f"a{c}" for c in "~^:?*[\\")]),
    ("send sh", "nothing"), ("send sh ''", "empty"), ("send sh a --file .bashrc", "one"),
    ("send sh a --key Enter", "--key"), ("send sh --key Hyper", "Hyper"), ("send sh --paste --no-paste a", "paste"),
    ("send nap a", "sleeping"), ("send done a", "exited"), ("send asker --submit a", "await"),
    ("send sh --if-screen 0123456789abcdef a", "nothing was sent"),
    ("wait sh", "--until"), ("wait sh --until idle:1s", "whole number"),
    ("wait sh --until idle:2147483648", "2147483647"),
    ("wait sh --until match:", "pattern"), ("wait sh --until 'match:('", "pattern"),
    ("wait sh --until 'match:a*'", "empty"),
    ("wait sh --until asleep", "asleep"), ("wait sh --until exit --timeout 0", "from 1"),
    ("wait sh --until idle:1 --snapshot 0", "from 1"), ("debrief bot --tail 0", "from 1"),
    ("snapshot sh --tail 0", "from 1"), ("history sh --lines x", "whole number"), ("screenshot sh --lines 201", "200"),
    ("watch --nag 0", "--nag"), ("watch --heartbeat 0s", "--heartbeat"), ("watch --held-for 1w", "--held-for"),
    ("watch --states asleep", "asleep"), ("watch --ignore-self", "KAVAL_TERMINAL_ID"),
    ("watch bot --ignore bot", "ignore"),
    ("grep '('", "pattern"), ("resize sh 80", "COLSxROWS"), ("rename bot sh", "taken"), ("sleep done", "exited"),
    ("worktree rm w1", "terminal"), ("mcp --socket /no/such", "/no/such"),
]

# The first lines of a feed.
FEEDS = [
    ("watch bot", [rf"{TIME}  {ID8}  active  home·main  claude · waiting(  ●)?  \[bot]"]),
    ("watch bot --json", [{**RECORD, "kind": "terminal", "live": bool, "agent": AGENT}]),
    ("watch --states waiting --ignore asker", [rf"{TIME}  {ID8}  snapshot +waiting +\w+  its purpose  \[bot]"]),
    ("watch asker --held-for 0 --nag 20ms --json",
     [{"seq": int, "id": ID, "kind": kind, "state": "awaiting", "since": int, "at": int}
      for kind in ("snapshot", "nag")]),
    ("watch sh --states working --heartbeat 20ms --json", [{"kind": "heartbeat", "at": int}] * 2),
    ("watch sh --states working --heartbeat 1h", [rf"{TIME} +heartbeat"]),
]


def fits(value, shape):
    """A map may have more keys than its shape; a list's shape is that of each item."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in value and fits(value[key], shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and bool(value) == bool(shape) and all(fits(item, shape[0]) for item in value)
    if isinstance(shape, str):
        return isinstance(value, str) and bool(re.fullmatch(shape, value))
    return isinstance(value, shape) if isinstance(shape, type) else value == shape


@pytest.fixture
def expand(kolu: Kolu):
    agents = Standins(kolu)
    subprocess.run("git init -qb main && git -c user.name=t -c user.email=t@example.org commit -qm first --allow-empty",
                   shell=True, check=True, cwd=kolu.home, env=kolu.env)
    for name, prompt, state in [("bot", "hello", "waiting"), ("asker", "mock:tool", "awaiting_user")]:
        terminal = agents.start(create=("--name", name, "--intent", "its purpose"))
        agents.submit(terminal, prompt)
        until(lambda: agents.events("end", terminal) or agents.events("dialog", terminal), "its turn")
        until(lambda: kolu.record(terminal)["git"] and agents.agent(terminal)["sessionId"], "the sensors")
        agents.reach(terminal, state)
    kolu.type(kolu.shell("--name", "sh"), "seq 30")
    until(lambda: kolu.lines("sh")[-2:] == ["30", "ready$"])
    kolu.ending(kolu.program(["sh", "-c", "echo bye; exit 7"], "--name", "done"))
    kolu("sleep", kolu.shell("--name", "nap"))
    known = {"ROOT": str(kolu.root), "SOCKET": kolu.status()["padi"]["socket"]}
    return lambda line: [known.get(word, word) for word in shlex.split(line)]


@pytest.mark.core
def test_each_answer_and_refusal(kolu, expand):
    wrong = []
    for line, status, out, err in [*ANSWERS, *((line, 1, "", f"kolu: .*{re.escape(rule)}") for line, rule in REFUSALS)]:
        result = kolu.run(*expand(line), status=None)
        if isinstance(out, str):
            right = fits(result.stdout, out)
        else:
            value = json.loads(result.stdout or "null")
            right = fits(value, out) and result.stdout == json.dumps(value, indent=2, ensure_ascii=False) + "\n"
            right = right and "—" not in result.stderr
        if not (right and result.returncode == status and re.match(err, result.stderr)):
            wrong.append(f"kolu {line}: {result.returncode} {result.stdout[:1500]!r} {result.stderr!r}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.core
def test_each_feed_and_its_interruption(kolu, expand):
    for (line, shapes), how in zip(FEEDS, [signal.SIGINT, signal.SIGTERM] * len(FEEDS)):
        feed = kolu.start(*expand(line))
        for shape in shapes:
            text = feed.stdout.readline().rstrip("\n")
            assert fits(text if isinstance(shape, str) else json.loads(text), shape), (line, text)
        feed.send_signal(how)
        assert feed.wait() == 130

    feed = kolu.start("watch", "--heartbeat", "10ms")
    feed.stdout.readline()
    feed.stdout.close()
    assert feed.wait() == 0
    feed.stdout = None
