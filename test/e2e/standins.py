"""Stand-ins for the real agents, on a private kolu's PATH under the real names.

    agents = Standins(kolu)                   # before the terminals are created
    terminal = agents.start("claude")         # or kolu.create("--", "claude")
    agents.submit(terminal, "hello mock:tool")
    agents.reach(terminal, "awaiting_user")

A turn ends at once with the reply "You said: PROMPT", but for these words in the prompt, in their order:

    mock:until=FILE    think until the file exists        mock:sleep=MS   think for so long
    mock:run=FILE      run a tool until it exists         mock:ask        ask "Which colour?"
    mock:tool[=FILE]   ask permission first               mock:fail       end in an API error
    mock:quit          exit                               mock:pause=FILE claude says done until it exists
    mock:write=NAME    append the prompt to that file     mock:sh=FILE    run that script, as a tool
    mock:say=WORD      say it, and call a tool            mock:limit=FILE retry a request until it exists
    mock:crash         die of SIGKILL                     mock:serve      claude leaves a shell running

With mock:stall=FILE in its box, it leaves the next key unread until the file exists.

In a dialog a digit or the arrows choose, Enter accepts and Escape refuses.
Escape interrupts a turn, C-u empties the box, and /clear and /exit
work. So do these, with no menu, where the real agent has the like: /resume ID (of one that this process has left),
/fork, /rewind, /cd DIR, and --worktree. A prompt that is submitted during a turn is queued. In the environment
(`create --env`):

    STANDIN_GATE=FILE  take no input until it exists; what is typed before is lost
    STANDIN_LATE_MS=N  claude files its reply that long after the turn's end; gemini's title trails its prompt so
    STANDIN_LOADING=F  gemini says Ready, but has not loaded what it is to resume until that file exists
    STANDIN_DIALOG_MS=N  a dialog is drawn that long after it is announced; until then keys go into the box
    STANDIN_CLOSE_MS=N   a dialog stays open that long after it has been answered
    STANDIN_BLINK      a dot above a dialog blinks
    STANDIN_NO_STATUS  claude sends no OSC 7501, like its older versions
"""
from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

from harness import Kolu, process_fields, until

KINDS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini", "opencode": "opencode"}
LAUNCHER = """#!{python} -IS
import sys
sys.path.append({folder!r})
from standin.{name} import {title}
class Agent({title}):
    pass
{methods}
Agent().main()
"""


class Agents:
    """What a test does with agents, real or not."""

    def __init__(self, kolu: Kolu) -> None:
        self.kolu = kolu

    def start(self, *argv: object, create: tuple[object, ...] = (), **options: Any) -> str:
        """A new terminal, once the agent that argv starts is waiting. `create` has more of kolu's flags."""
        terminal = self.kolu.create(*create, "--", *(argv or ["claude"]), **options)
        self.reach(terminal, "waiting")
        return terminal

    def agent(self, terminal: str) -> dict[str, Any]:
        """Return the Record's agent, or {} if it has none."""
        return self.kolu.record(terminal).get("agent") or {}

    def reach(self, terminal: str, state: str, **facts: object) -> dict[str, Any]:
        """Wait until the Record's agent has that state and those other values, and return it."""
        wanted = {"state": state, **facts}

        def reached() -> dict[str, Any] | None:
            agent = self.agent(terminal)
            return agent if all(agent.get(key) == value for key, value in wanted.items()) else None
        return until(reached, lambda: f"{wanted}, not {self.agent(terminal)}\n{self.kolu('snapshot', terminal)}")

    def lose(self, terminal: str) -> None:
        """Wait until the Record has no agent."""
        until(lambda: not self.agent(terminal), "the agent to go")

    def see(self, terminal: str, text: str) -> None:
        until(lambda: text in self.kolu("snapshot", terminal, "--viewport"),
              lambda: f"{text!r} in\n{self.kolu('snapshot', terminal)}")

    def attention(self, terminal: str) -> str | None:
        return self.kolu.record(terminal).get("attention", {}).get("reason")

    def turns(self, terminal: str, *keys: str) -> list[Any]:
        """The terminal's turns; with keys, a tuple of those for each."""
        turns = self.kolu.json("turns", terminal)
        return [tuple(turn.get(key) for key in keys) for turn in turns] if keys else turns

    def kill(self, terminal: str) -> None:
        """End the agent's process group, as the out-of-memory killer or a fault of its own would."""
        os.killpg(int(process_fields(self.kolu.record(terminal)["pid"])[5]), signal.SIGKILL)

    def box(self, terminal: str) -> str | None:
        return self.kolu.json("explain", terminal).get("box")


class Standins(Agents):
    def __init__(self, kolu: Kolu) -> None:
        super().__init__(kolu)
        self.bin = kolu.folder / "standins"
        self.bin.mkdir()
        for name in KINDS:
            self.override(name, "")
        kolu.env["PATH"] = f"{self.bin}:{kolu.env['PATH']}"

    def override(self, name: str, methods: str) -> None:
        """From its next start, that stand-in has these methods, given as the indented text of a class's body."""
        (self.bin / name).write_text(LAUNCHER.format(python=sys.executable, folder=str(Path(__file__).parent),
                                                     name=name, title=name.title(), methods=methods))
        (self.bin / name).chmod(0o755)

    def submit(self, terminal: str, prompt: str) -> None:
        """Type as a person would, with none of kolu's guards, and wait until the stand-in has taken it."""
        before, pastes = len(self.prompts(terminal)), len(self.events("paste", terminal))
        self.kolu("send", terminal, "--paste", "--", prompt)
        until(lambda: len(self.events("paste", terminal)) > pastes, "the paste to be read")
        self.kolu("wait", terminal, "--until", "idle:50")  # any sooner, gemini takes Enter for a line break
        self.kolu("send", terminal, "--key", "Enter")
        until(lambda: len(self.prompts(terminal)) > before, "the prompt to be taken")

    def events(self, event: str, terminal: str | None = None) -> list[dict[str, Any]]:
        """What the stand-ins have logged: {agent, pid, at, session, terminal}, and by event:

        start {argv, cwd}; paste; prompt {text}; turn {text}; end {how}; dialog; answer {dialog, accepted, choice};
        stray {text}, typed into a dialog; stalled; resumed {text}, typed while it was stalled."""
        log = self.kolu.home / "standins.log"
        rows = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        return [row for row in rows if row["event"] == event and terminal in (None, row["terminal"])]

    def prompts(self, terminal: str | None = None) -> list[str]:
        return [row["text"] for row in self.events("prompt", terminal)]

    def received(self) -> list[str]:
        """The prompts that have begun a turn, in order, by the agents' own record."""
        return [row["text"] for row in self.events("turn")]

    def last_answer(self) -> str:
        return str(self.events("answer")[-1]["choice"])

    def signal(self, terminal: str, number: int) -> None:
        os.kill(self.events("start", terminal)[-1]["pid"], number)
