"""`kolu surface`: the tools and resources of MCP for a shell, with its own exit statuses."""
import json
import os
import pty
import re
import select
import shlex
import signal

import pytest

from harness import PATIENCE_S, until
from mcp_client import TOPLEVEL, Mcp, repository, sockets_of
from test_mcp_tools import BAD_INPUTS, REFUSALS


@pytest.fixture
def surface(kolu):
    def call(*words, **options):
        result = kolu.run("surface", *words, **options)
        assert result.stderr == "" and result.stdout.count("\n") == 1
        return json.loads(result.stdout)
    return call


def failure(kolu, status, *words, **options):
    result = kolu.run(*words, status=status, **options)
    assert result.stdout == "" and re.fullmatch(r"kolu: .*\n", result.stderr), result
    return result.stderr


@pytest.mark.core
def test_fields_are_words_and_flags(kolu, surface):
    made = surface("lifecycle_create", "--placement", json.dumps(TOPLEVEL), "--name=t", "--cols", "100", "--rows=30",
                   "--run", "cat", "--json")
    assert (kolu.record(made["id"])["cols"], made["ran"]) == (100, "cat")
    for text in ("--json", "--help", "-", " ", "42"):
        assert surface("lifecycle_sendInput", "--text", text, "--", "t")["sent"] == {"textBytes": len(text)}
    assert surface("wait_outputMatch", "--id", "t", "--pattern", "42", "--since", "0")["result"] == "met"
    assert surface("screen_text", "t", "--tail", "1").strip() == "--json--help- 42"
    outcome = surface("wait_agentState", "t", "--until", "working", "--until", "waiting", "--timeoutMs", "1")
    assert outcome["result"] == "timeout"
    assert surface("screen_image", "t", "--lines", "2")["data"].startswith("iVBORw0KGgo")

    kolu.ending(kolu.program(["true"]))
    assert [len(surface("terminals_list", *flag)["terminals"]) for flag in ([], ["--all"], ["--no-all"])] == [1, 2, 1]
    assert surface("watch_open", "--name", "w", "--ids", "t")["reattached"] is False
    assert surface("watch_next", "w", "--timeoutMs", "1")["id"] == "w"
    assert surface("watch_close", "w") == {}
    repo, content = repository(kolu), "\x1b]0;é\x07\x7f\x9b\r\n"
    (repo / "a.txt").write_bytes(content.encode())
    assert surface("fs_readFile", repo, "a.txt")["content"] == content
    assert surface("lifecycle_kill", "t") == {"id": made["id"], "pid": made["pid"]}


def test_input_is_json_from_the_flag_or_stdin_with_or_without_a_bom(kolu, surface):
    text = json.dumps({"id": kolu.shell(), "tail": 1}, indent=2).replace("\n", "\r\n")
    for given in (text, "\ufeff" + text):
        assert surface("screen_text", "--input", given).strip() == "ready$"
        assert surface("screen_text", "--input", "-", input=given).strip() == "ready$"


def test_output_is_indented_only_on_a_terminal(kolu):
    ours, theirs = pty.openpty()
    kolu.run("surface", "terminals_list", stdout=theirs)
    assert os.read(ours, 100) == b'{\r\n  "terminals": []\r\n}\r\n'
    os.close(ours)
    os.close(theirs)
    assert kolu("surface", "terminals_list", "--json") == '{"terminals":[]}\n'


def test_a_refusal_is_bare_json_on_stderr_and_status_1(kolu):
    kolu.shell("--name", "t")
    for tool, arguments, expected in REFUSALS:
        result = kolu.run("surface", tool, "--input", json.dumps(arguments), status=1)
        assert result.stdout == "" and expected.items() <= json.loads(result.stderr).items(), result


def test_bad_input_is_status_2_and_an_unknown_verb_or_flag_1_before_anything_starts(kolu):
    for tool, arguments, expected in BAD_INPUTS:
        said = failure(kolu, 2, "surface", tool, "--input", "-", input=json.dumps(arguments))
        assert expected.get("field", "") in said
    for status, words, said in [
        (2, "screen_text", "needs id"),
        (2, "screen_text a b", "unexpected argument 'b'"),
        (2, "screen_text a --id b", "unexpected argument 'a'"),
        (2, "screen_text a --tail", "needs a value"),
        (2, "screen_text a --tail 1x", "whole number from 1"),
        (2, "screen_text a --tail 99999999999999999999", "whole number from 1"),
        (2, "screen_text a --tail 1 --tail 2", "given twice"),
        (2, "screen_text \udcff", "UTF-8"),
        (2, "screen_text --tail 1 --input '{\"id\":\"a\"}'", "whole input"),
        (2, "screen_text --input '{'", "invalid JSON"),
        (2, "screen_text --input '[]'", "object"),
        (2, "screen_text --input -", "invalid JSON"),
        (2, "screen_text --input {} --input {}", "given twice"),
        (2, "terminals_list --all=yes", "--no-all"),
        (2, "lifecycle_create --placement toplevel", "--placement takes JSON"),
        (2, "get", "usage"),
        (2, "get nothing", "terminals, urgency"),
        (2, "get terminals", "keys terminals"),
        (2, "get urgency x", "unexpected"),
        (2, "keys urgency", "is a cell"),
        (2, "list x", "no arguments"),
        (1, "stop", "unknown verb"),
        (1, "--follow", "unknown flag"),
        (1, "screen_text a --Tail 1", "unknown flag --Tail"),
        (1, "screen_text a --no-tail", "unknown flag"),
        (1, "screen_text a --follow", "unknown flag"),
        (1, "lifecycle_create --argv id", "unknown flag"),
        (1, "get urgency --tail 1", "unknown flag"),
    ]:
        assert said in failure(kolu, status, "surface", *shlex.split(words)), words
    assert "limit" in failure(kolu, 2, "surface", "screen_text", "--input", "-", input=" " * (9 << 20))
    assert not kolu.root.exists()


def test_an_unreachable_or_contradictory_endpoint_is_status_3(kolu):
    nowhere = ["--socket", kolu.runtime / "none"]
    for words in (["terminals_list"], ["wait_exit", "t"], ["get", "urgency"], ["keys", "terminals", "--follow"]):
        assert "no padi answers" in failure(kolu, 3, "surface", *words, *nowhere)
    assert "at most one" in failure(kolu, 3, "--state-root", kolu.root, "surface", "terminals_list", *nowhere)
    assert "terminals_list" in kolu("surface", "list", *nowhere)


@pytest.mark.parametrize("signo", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_wait_is_status_130(kolu, signo):
    terminal, padi = kolu.shell(), kolu.pids()["padi"]
    child = kolu.start("surface", "wait_exit", terminal)
    until(lambda: sockets_of(child.pid) and sockets_of(padi))
    child.send_signal(signo)
    assert (child.communicate(), child.returncode) == (("", ""), 130)


def test_get_and_keys_read_what_mcp_reads(kolu, surface):
    terminal, mcp = kolu.shell("--name", "t"), Mcp(kolu)
    for cell in ("urgency", "status", "identity"):
        assert surface("get", cell) == mcp.read(f"cells/{cell}")
    assert surface("keys", "terminals") == [terminal]
    assert surface("get", "terminals", "t")["id"] == terminal
    assert surface("get", "daemonStatus", *surface("keys", "daemonStatus"))["state"] == "connected"
    ended, failed = kolu.program(["true"]), kolu.program(["false"])
    assert (kolu.ending(ended), kolu.ending(failed)) == ({"code": 0}, surface("get", "terminals", failed)["exit"])
    assert surface("keys", "terminals") == sorted([terminal, failed])
    for words in (["terminals", "nobody"], ["terminals", ended], ["daemonStatus", "nobody"]):
        assert surface("get", *words) == {"present": False, "why": "absent"}
    assert json.loads(kolu.run("surface", "get", "terminals", "", status=1).stderr)["kind"] == "blank-field"


class Feed:
    def __init__(self, kolu, *words):
        self.child = kolu.start("surface", *words, "--follow")

    def next(self):
        line, fd = b"", self.child.stdout.fileno()
        while not line.endswith(b"\n"):
            assert select.select([fd], [], [], PATIENCE_S)[0] and (byte := os.read(fd, 1))
            line += byte
        return json.loads(line)

    def reach(self, condition):
        return until(lambda: condition(self.next()))


def test_follow_prints_each_change_across_restarts_until_the_daemons_are_stopped(kolu):
    keys, item = Feed(kolu, "keys", "terminals"), Feed(kolu, "get", "terminals", "t")
    assert (keys.next(), item.next()) == ([], {"present": False, "why": "absent"})
    terminal = kolu.shell("--name", "t")
    assert (keys.next(), item.next()["id"]) == ([terminal], terminal)
    kolu.crash("padi")
    kolu("resize", "t", "99x20")
    item.reach(lambda record: record["cols"] == 99)
    kolu("kill", "t")
    assert keys.next() == []
    item.reach(lambda record: record.get("present") is False)
    kolu("stop")
    assert (keys.child.wait(PATIENCE_S), item.child.wait(PATIENCE_S)) == (3, 3)
    assert not kolu.status()["padi"]


def test_follow_ends_with_its_reader(kolu):
    follower = kolu.start("surface", "keys", "terminals", "--follow")
    assert follower.stdout.readline() == "[]\n"
    follower.stdout.close()
    assert follower.wait(PATIENCE_S) == 0


@pytest.mark.core
def test_list_and_help_come_from_the_table_and_every_example_is_valid(kolu, surface):
    listed, page, table = surface("list", "--json"), kolu("surface", "--help"), kolu("surface", "list")
    assert kolu.run("surface", status=1).stderr == page
    names = [row["name"] for row in listed["verbs"] + listed["resources"]]
    assert [line.split()[0] for line in table.splitlines()[1:]] == names
    examples = [shlex.split(line) for line in re.findall(r"^ {6}kolu surface (.*)", page, re.M)]
    assert {words[0] for words in examples} == {row["name"] for row in listed["verbs"]} | {"get", "keys", "list"}
    for words in examples:  # each must be valid, and fail only at connecting
        kolu.run("surface", *words, "--socket", kolu.runtime / "none", status=0 if words[0] == "list" else 3)
    for row in listed["verbs"]:
        text = kolu("surface", row["name"], "--help")
        assert all(re.search(rf"^  (--(\[no-\])?)?{field}\b", text, re.M) for field in row["input"]["properties"])
    assert not kolu.root.exists()
    assert [(row["name"], row["input"]) for row in listed["verbs"]] == \
        [(tool["name"], tool["inputSchema"]) for tool in Mcp(kolu).ask("tools/list")["result"]["tools"]]
