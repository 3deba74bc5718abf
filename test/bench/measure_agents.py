"""How soon a change in an agent's state reaches a client, and what idle agents cost."""
from __future__ import annotations

import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import IO

from report import table

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Kolu  # noqa: E402
from standins import KINDS, Standins  # noqa: E402

ROUNDS = 20
PAUSE_MS = 300
RESTING, REST_S = 20, 5
# For each state, the stand-in's event that leads to it.
CHANGES = {"thinking": "prompt", "awaiting_user": "dialog", "waiting": "end"}


def arrival_ms(feed: IO[str], state: str) -> float:
    for line in feed:
        if (json.loads(line).get("agent") or {}).get("state") == state:
            return time.time() * 1000
    raise EOFError("the feed has ended")


def delays_ms(agents: Standins, name: str) -> dict[str, list[float]]:
    kolu, terminal = agents.kolu, agents.start(name)
    watcher = kolu.start("watch", terminal, "--json")
    assert watcher.stdout
    delays: dict[str, list[float]] = {state: [] for state in CHANGES}
    for _ in range(ROUNDS):
        kolu("send", terminal, "--paste", f"mock:sleep={PAUSE_MS} mock:tool mock:sleep={PAUSE_MS}")
        time.sleep(PAUSE_MS / 1000)
        for state, event in CHANGES.items():
            if state != "awaiting_user":
                kolu.start("send", terminal, "--key", "Enter")
            delays[state].append(arrival_ms(watcher.stdout, state) - agents.events(event, terminal)[-1]["at"])
    watcher.terminate()
    return delays


def agent_delay() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Kolu(Path(folder))) as kolu:
        agents = Standins(kolu)
        table("From a stand-in's change to `kolu watch`, median / worst ms", CHANGES, {
            name: [f"{median(delays):.0f} / {max(delays):.0f}" for delays in delays_ms(agents, name).values()]
            for name in KINDS})


def agents_at_rest() -> None:
    def wakeups(pid: int) -> int:
        return sum(int(task.read_text().split()[2]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    with tempfile.TemporaryDirectory() as folder, closing(Kolu(Path(folder))) as kolu:
        agents, padi = Standins(kolu), kolu.pids()["padi"]
        for name in [*KINDS] * (RESTING // len(KINDS)):
            agents.submit(agents.start(name), f"hello at {time.time()}")
        time.sleep(3 * REST_S)
        before = wakeups(padi)
        time.sleep(REST_S)
        table(f"{RESTING} agents at rest", [f"padi's wakeups in {REST_S} s"], {"kolu": [str(wakeups(padi) - before)]})


MEASURES = (agent_delay, agents_at_rest)
