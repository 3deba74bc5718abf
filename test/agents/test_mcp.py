"""Real agents, registered by the lines in docs/mcp.md, use `kolu mcp`."""
import json
import re
import shlex

import pytest

from harness import PATIENCE_S, SOURCE, kill_and_wait, until
from mcp_client import repository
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
    """Kill Codex's daemon, which outlives the terminal and would keep `kolu mcp` running."""
    yield
    kill_and_wait(*[pid for pid, name in kolu.own_processes().items() if name.startswith("codex")])


def register(kolu, agent):
    kolu.env["PATH"] = f"{kolu.bin}:{kolu.env['PATH']}"
    (line,) = re.findall(rf"^{agent} mcp add .*", MANUAL, re.M)
    assert kolu.ending(kolu.program(shlex.split(line))) == {"code": 0}


def play(kolu, agents, agent, call, steps):
    """Have the model call a tool for each step, and return the results that it is given."""
    seen = []

    def script(results):
        seen[:] = results
        return call(*steps[len(results)]) if len(results) < len(steps) else "All done."
    agents.model.scripts["kolu"] = script
    terminal = agents.start(agent)
    agents.submit(terminal, "mock:kolu")

    def permit_until_done():
        if agents.agent(terminal).get("state") == "awaiting_user":
            kolu("send", terminal, "--key", "Enter")
        return len(seen) == len(steps)
    until(permit_until_done, lambda: f"more than {str(seen)[-2000:]}\n{kolu('snapshot', terminal)}")
    return seen


def use_the_tools(kolu, agents, agent, call):
    """Check the result that the model is given for each step, and return the last result."""
    seen = play(kolu, agents, agent, call, STEPS)
    created, waited, text, picture, refusal, last = map(json.dumps, seen)
    (made,) = [record for record in kolu.records().values() if record.get("name") == "made"]
    assert made["id"] in created and "matchedLine" in waited and "made-42" in text and "nobody" in refusal
    assert re.search(r'"(data": "|image_url": "data:image/png;base64,)iVBOR', picture)
    assert "kolu hosts terminals" in json.dumps(agents.model.requests[-1])
    return last


def test_claude_code_creates_a_terminal_and_reads_it(kolu, agents):
    register(kolu, "claude")
    assert "reattached" in use_the_tools(kolu, agents, "claude", CALLS["claude"])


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
    last = use_the_tools(kolu, agents, "codex", CALLS["codex"])
    assert "ignore-self-unresolvable" in last


CALLS = {"claude": lambda tool, input: Call(f"mcp__kolu__{tool}", input),
         "codex": lambda tool, input: Call(tool, input, "mcp__kolu"),
         "gemini": lambda tool, input: Call(f"mcp_kolu_{tool}", input),
         "opencode": lambda tool, input: Call(f"kolu_{tool}", input)}


def add_server(kolu, agent):
    command = [str(kolu.bin / "kolu"), "--state-root", str(kolu.root), "mcp"]
    if agent in ("claude", "codex"):
        assert kolu.ending(kolu.program([agent, "mcp", "add", *(["--scope", "user"] if agent == "claude" else []),
                                         "kolu", "--", *command])) == {"code": 0}
        return
    name, entry = {
        "gemini": (".gemini/settings.json", {"mcpServers": {"kolu": {"command": command[0], "args": command[1:]}}}),
        "opencode": (".config/opencode/opencode.json", {"mcp": {"kolu": {"type": "local", "command": command}}}),
    }[agent]
    (kolu.home / name).write_text(json.dumps({**json.loads((kolu.home / name).read_text()), **entry}))


@pytest.mark.parametrize("agent", CALLS)
def test_long_results_reach_the_model_whole(kolu, agents, agent):
    repo = repository(kolu)
    (repo / "long").write_text("".join(f'line{n:04} "of a long file"\n' for n in range(4000)))
    add_server(kolu, agent)
    shell, here = kolu.shell(), {"repoPath": str(repo), "filePath": "long"}
    seen = play(kolu, agents, agent, CALLS[agent], [
        ("lifecycle_exec", {"id": shell, "argv": ["cat", str(repo / "long")]}), ("screen_text", {"id": shell}),
        ("fs_readFile", here), ("git_getDiff", {**here, "mode": "local"})])
    for text, end in zip(map(json.dumps, seen), (3999, 3999, 0, 0)):
        numbers = [int(number) for number in re.findall(r"line(\d{4})", text)]
        assert len(numbers) > 250 and end in numbers, text[:2000]
        assert numbers == list(range(numbers[0], numbers[-1] + 1)), re.sub(r"line\d{4}.{15,26}file\W+n", "", text)
