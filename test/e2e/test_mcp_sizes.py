"""Over MCP every result is small enough for agents to pass on whole, and the rest of it can be read."""
import json

import pytest

from harness import PATIENCE_S, until
from mcp_client import TOPLEVEL, Mcp, repository
from standins import Standins

TIMEOUT = {"timeoutMs": PATIENCE_S * 1000}
# Each line has characters that grow when they are escaped, or that take several bytes.
LINES = [f'{n} "\\ \u00a0é語😀"' for n in range(4000)]
TEXT = "".join(f"{line}\n" for line in LINES)


class Measured(Mcp):
    """Checks the size of every result."""

    def __init__(self, kolu, *flags, limit=32000, name="test"):
        super().__init__(kolu, *flags, revision=None)
        self.limit = limit
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": name, "version": "1"})

    def call(self, tool, /, **arguments):
        result = self.answer(self.begin(tool, **arguments))["result"]
        assert not result.get("isError"), result
        whole = json.dumps(result["structuredContent"], ensure_ascii=False, separators=(",", ":"))
        assert len(whole.encode()) <= self.limit and len(result["content"][0]["text"].encode()) <= self.limit
        return result["structuredContent"]

    def pages(self, result):
        assert result.get("truncated") and "more" in result, result
        while "more" in result:
            result = self.call(result["more"]["tool"], cursor=result["more"]["cursor"])
            yield result["text"]


@pytest.mark.parametrize("client", [{}, {"name": "codex-mcp-client", "limit": 10000}])
def test_long_output_comes_in_pages_with_nothing_missing(kolu, client):
    (kolu.home / "text").write_text(TEXT)
    mcp, shell = Measured(kolu, **client), kolu.shell()
    ran = mcp.call("lifecycle_exec", id=shell, command="cat ~/text; (exit 3)", **TIMEOUT)
    assert ran["exitCode"] == 3 and len(json.dumps(ran)) > mcp.limit / 2
    assert "".join([ran["output"], *mcp.pages(ran)][::-1]) == TEXT

    page = mcp.call("screen_text", id=shell)
    rows = page["value"].split("\n")[1:]
    while not page.get("exhausted"):
        page = mcp.call("screen_history", id=shell, max=9999, before=page["topLine"], epoch=page["epoch"])
        rows[:0] = page["chunk"].split("\n")
    assert [row for row in rows if "語" in row] == LINES

    found = []
    while (page := mcp.call("screen_grep", pattern="^1.*語", max=9999, skip=len(found)))["matches"]:
        found += [match["text"] for match in page["matches"]]
    assert found == [line for line in LINES if line[0] == "1"]

    met = mcp.call("wait_outputSettled", id=shell, idleMs=1, screenTail=1800, **TIMEOUT)["met"]
    assert "".join([met["screen"], *mcp.pages(met)][::-1]).split("\n")[:-1] == LINES[-1799:]

    one_line = mcp.call("lifecycle_exec", id=shell, command=r"printf '\033[m語%.0s' $(seq 9000)", **TIMEOUT)
    assert "".join([one_line["output"], *mcp.pages(one_line)][::-1]) == "\033[m語" * 9000


def test_a_long_file_diff_and_listing_come_in_pages(kolu):
    repo, names = repository(kolu), [f"a file with a long name, {n:04}" for n in range(1500)]
    for name in names:
        (repo / name).touch()
    (repo / "text").write_text(TEXT)
    (repo / "huge").write_text(TEXT * 13)
    mcp, here = Measured(kolu), {"repoPath": str(repo)}

    text, page = "", {"nextOffset": 0}
    while "nextOffset" in page:
        page = mcp.call("fs_readFile", **here, filePath="huge", offset=page["nextOffset"])
        assert page["truncated"] == ("nextOffset" in page)
        text += page["content"]
    assert text == TEXT * 13 and len(text.encode()) > 1 << 20
    assert mcp.call("fs_readFile", **here, filePath="huge", line=51999)["content"].splitlines() == LINES[-2:]
    for past_the_end in ({"line": 5000}, {"offset": 1 << 62}):
        assert mcp.call("fs_readFile", **here, filePath="text", **past_the_end) == {"content": "", "truncated": False}
    assert mcp.refusal("fs_readFile", **here, filePath="text", line=1, offset=0)["kind"] == "bad-argument"

    diff = mcp.call("git_getDiff", **here, filePath="text", mode="local")
    assert "".join([*diff["hunks"], *mcp.pages(diff)]).splitlines()[1:] == [f"+{line}" for line in LINES]
    cut_twice = list(mcp.pages(mcp.call("git_getDiff", **here, filePath="huge", mode="local")))
    assert cut_twice[-1].endswith("[kolu: what came after this was cut.]\n")

    listing = mcp.call("fs_listAll", **here)
    assert listing["paths"] + "".join(mcp.pages(listing)).split("\n") == [*names, "a.txt", "huge", "text"]
    status = mcp.call("git_getStatus", **here, mode="local")
    files = status["files"] + [json.loads(line) for line in "".join(mcp.pages(status)).split("\n")]
    assert sorted(file["path"] for file in files) == [*names, "a.txt", "huge", "text"]

    # A caller that sets a larger limit gets a larger result, and so does a script.
    assert Mcp(kolu).call("fs_readFile", **here, filePath="text", maxBytes=1 << 20)["content"] == TEXT
    assert len(Mcp(kolu, "--max-bytes", 1 << 20).call("fs_listAll", **here)["paths"]) == 1503
    assert json.loads(kolu("surface", "fs_readFile", repo, "text"))["content"] == TEXT
    assert "--max-bytes must be a whole number" in kolu.refusal("mcp", "--max-bytes", "1")

    for cursor in (listing["more"]["cursor"], "f0-1", "b-1--1", "x"):
        assert Mcp(kolu).refusal("result_more", cursor=cursor)["kind"] == "unknown-cursor"


def test_events_that_do_not_fit_are_not_acknowledged(kolu):
    Standins(kolu)
    mcp = Measured(kolu, "--max-bytes", 4096, limit=4096)
    made = [mcp.call("lifecycle_create", placement=TOPLEVEL, run="claude", intent="x" * size)["id"]
            for size in (1500, 1500, 1500, 9000)]
    until(lambda: all((record["agent"] or {}).get("state") == "waiting" for record in kolu.records().values()))
    listed = mcp.call("terminals_list")
    records = listed["terminals"] + [json.loads(line) for line in "".join(mcp.pages(listed)).split("\n")]
    assert [record["id"] for record in records] == sorted(made)

    mcp.call("watch_open", name="all", states=["waiting"])
    seen, met = [], {"ackAfter": 0}
    while len(seen) < len(made):
        met = mcp.call("watch_next", name="all", after=met["ackAfter"], **TIMEOUT)["met"]
        seen += met["events"] or [json.loads("".join(mcp.pages(met)))]
    assert sorted(event["id"] for event in seen) == sorted(made)
