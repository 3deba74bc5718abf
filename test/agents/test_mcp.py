"""Real agents, registered by the lines in docs/mcp.md, use `kolu mcp`."""
import json
import re
import shlex

import pytest

from harness import PATIENCE_S, SOURCE, kill_and_wait, until
from mock_apis import Call

MANUAL = (SOURCE / "docs/mcp.md").read_text()
STEPS = [
    ("lifecycle_create", {"placement": {"kind": "toplevel"}, "name": "made", "run": "echo made-$((6*7))"}),
    ("wait_outputMatch", {"id": "made", "pattern": "made-42", "since": 0, "timeoutMs": PATIENCE_S * 1000}),
    ("screen_text", {"id": "made"}),
    ("screen_image", {"id": "made", "lines": 3}),
    ("screen_text", {"id": "nobody"}),
    ("watch_open", {"name": "mine", "ignoreSelf": True}),
]


@pytest.fixture(autouse=True)
def end_codex(kolu):
    """Its daemon outlives the terminal, and would keep its `kolu mcp` running."""
    yield
    kill_and_wait(*[pid for pid, name in kolu.own_processes().items() if name.startswith("codex")])


def register(kolu, agent):
    kolu.env["PATH"] = f"{kolu.bin}:{kolu.env['PATH']}"
    (line,) = re.findall(rf"^{agent} mcp add .*", MANUAL, re.M)
    assert kolu.ending(kolu.program(shlex.split(line))) == {"code": 0}


def use_the_tools(kolu, agents, agent, call):
    """Check what the model is given for each step, and return that of the last."""
    seen = []

    def script(results):
        seen[:] = results
        return call(*STEPS[len(results)]) if len(results) < len(STEPS) else "All done."
    agents.model.scripts["kolu"] = script
    terminal = agents.start(agent)
    agents.submit(terminal, "mock:kolu")

    def permit_until_done():
        if agents.agent(terminal).get("state") == "awaiting_user":
            kolu("send", terminal, "--key", "Enter")
        return len(seen) == len(STEPS)
    until(permit_until_done, lambda: f"more than {seen}\n{kolu('snapshot', terminal)}")

    created, waited, text, picture, refusal, last = map(json.dumps, seen)
    (made,) = [record for record in kolu.records().values() if record.get("name") == "made"]
    assert made["id"] in created and "matchedLine" in waited and "made-42" in text and "nobody" in refusal
    assert re.search(r'"(data": "|image_url": "data:image/png;base64,)iVBOR', picture)
    assert "kolu hosts terminals" in json.dumps(agents.model.requests[-1])
    return last


def test_claude_code_creates_a_terminal_and_reads_it(kolu, agents):
    register(kolu, "claude")
    assert "reattached" in use_the_tools(kolu, agents, "claude", lambda tool, input: Call(f"mcp__kolu__{tool}", input))


@pytest.mark.parametrize("root", ["default", "from the environment"])
def test_codex_does_too_but_cannot_know_its_own_terminal(kolu, agents, root):
    register(kolu, "codex")
    if root == "default":
        (kolu.home / ".local/state").mkdir(parents=True, exist_ok=True)
        (kolu.home / ".local/state/kolu").symlink_to(kolu.root)
    else:
        config, entry = kolu.home / ".codex/config.toml", "[mcp_servers.kolu]\n"
        (more,) = re.findall(r"```toml\n(.*?)```", MANUAL, re.S)
        config.write_text(config.read_text().replace(entry, entry + more))
    last = use_the_tools(kolu, agents, "codex", lambda tool, input: Call(tool, input, "mcp__kolu"))
    assert "ignore-self-unresolvable" in last
