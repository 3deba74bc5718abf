"""For the tests of feeds and queues: agents whose state the test sets, and readers of events."""
from __future__ import annotations

import base64
import json
import os
import threading
from typing import Any

from harness import Kolu, python, until
from wire import Wire

REPORTS = {"working": "working", "awaiting": "blocked:kind=question", "waiting": "done"}
AGENT_STATES = {"thinking": "working", "tool_use": "working", "awaiting_user": "awaiting", "waiting": "waiting"}
COPY = """
tty.setraw(0)
pipe = os.open(sys.argv[1], os.O_RDWR)
while True:
    os.write(1, os.read(pipe, 65536))
"""


class StubAgent:
    """A terminal that prints what the test writes to a fifo, such as an agent's state reports. It needs no daemon to do
    so."""

    def __init__(self, kolu: Kolu, state: str | None = None, *create: object, **options: Any) -> None:
        self.kolu, self.said_bytes = kolu, 0
        path = kolu.folder / f"stub{len(list(kolu.folder.glob('stub*')))}"
        os.mkfifo(path)
        self.pipe = os.fdopen(os.open(path, os.O_RDWR), "wb", buffering=0)
        self.id = kolu.program(python(COPY, path), *create, **options)
        if state:
            self.reach(state)

    def __del__(self) -> None:
        self.pipe.close()

    def say(self, text: str) -> None:
        self.said_bytes += self.pipe.write(text.encode())

    def report(self, state: str, question: str = "") -> None:
        message = f":msg={base64.b64encode(question.encode()).decode()}" if question else ""
        self.say(f"\033]7501;state={REPORTS[state]}:app=stub{message}\a")

    def reach(self, state: str, question: str = "") -> None:
        """Report a state, and wait until the Record has it."""
        self.report(state, question)

        def known() -> bool:
            agent = self.kolu.record(self.id)["agent"] or {}
            return phase(agent) == state and question in ("", agent.get("question"))
        until(known, state)


def phase(agent: dict[str, Any] | None) -> str | None:
    return AGENT_STATES.get((agent or {}).get("state", ""))


class Feed:
    """A `kolu watch` that has begun. Its lines gather in `events`, parsed unless it is text."""

    def __init__(self, kolu: Kolu, *args: object, text: bool = False, **options: Any) -> None:
        self.events: list[Any] = []
        self.text = text
        beat = [] if "--heartbeat" in args else ["--heartbeat", "1d"]
        self.child = kolu.start("watch", *args, *beat, *["--json"] * (not text), **options)
        assert self.child.stdout and self.child.stderr
        self.first = self.child.stdout.readline()
        assert "heartbeat" in self.first, self.child.stderr.read()
        self.reading = threading.Thread(target=self.read, daemon=True)
        self.reading.start()

    def read(self) -> None:
        for line in self.child.stdout or []:
            if line.endswith("\n"):  # a killed feed may leave a partial line
                self.events.append(line[:-1] if self.text else json.loads(line))

    def all(self, **fields: object) -> list[dict[str, Any]]:
        return [event for event in list(self.events) if all(event.get(k) == v for k, v in fields.items())]

    def see(self, count: int = 1, **fields: object) -> dict[str, Any]:
        """Wait for the count-th event with those fields."""
        return until(lambda: self.all(**fields)[count - 1:], lambda: f"{fields} in {self.events}")[0]

    def end(self, status: int = 130) -> str:
        """Returns its stderr."""
        if status == 130:
            self.child.terminate()
        assert self.child.wait() == status
        self.reading.join()
        return self.child.communicate()[1]


def call(kolu: Kolu, method: str, **args: object) -> Any:
    """One call on a connection of its own, to a padi that is started if need be."""
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as wire:
        return wire.call(method, **args)


def fields_of(events: list[dict[str, Any]], *keys: str) -> list[tuple[Any, ...]]:
    return [tuple(event.get(key) for key in keys or ("kind", "id", "state")) for event in events]


def drain(kolu: Kolu, name: str) -> list[dict[str, Any]]:
    """All that a named queue holds now, acknowledged."""
    met = call(kolu, "watch_next", name=name, timeoutMs=1).get("met")
    if met:
        call(kolu, "watch_next", name=name, after=met["ackAfter"], timeoutMs=1)
    return met["events"] if met else []
