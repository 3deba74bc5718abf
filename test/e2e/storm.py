"""A seeded storm of prompts, with failures, dialogs, interrupts, crashes of agents and kills of daemons.

Each agent has a repository of its own, and a thread that plays its supervisor. Afterwards kolu's record is compared
with the plan and with the agents' own, and the turns' diffs must rebuild each worktree."""
from __future__ import annotations

import json
import math
import os
import random
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness import PATIENCE_S, Kolu, process_fields, until
from repos import Repo

# What each kind of prompt tells the model, how its turn must end, and how often it comes.
KINDS = {"plain": ("", "done", 30), "write": ("mock:write=file{file}", "done", 30),
         "fail": ("mock:fail", "failed", 8), "allow": ("mock:tool", "done", 8),
         "refuse": ("mock:tool", "interrupted", 6), "question": ("mock:ask", "done", 6),
         "interrupt": ("mock:until={hold}", "interrupted", 8), "crash": ("mock:until={hold}", "crashed", 4)}


@dataclass
class Prompt:
    kind: str
    text: str
    hold: str  # a file that lets a held turn go on
    ticket: int | None = None


class Supervisor:
    def __init__(self, storm: Storm, name: str, number: int) -> None:
        self.storm, self.kolu, self.name = storm, storm.kolu, name
        self.rng = random.Random(f"{storm.seed} {number}")
        self.repo = storm.repo.clone(f"project/{number}")
        self.terminal = storm.agents.start(name, cwd=self.repo.path)
        self.prompts: list[Prompt] = []
        self.handled: set[str] = set()

    def run(self, verb: str, *args: object, status: tuple[int, ...] = (0,)) -> Any:
        result = subprocess.run([self.kolu.bin / "kolu", verb, "--json", self.terminal, *map(str, args)],
                                env=self.kolu.env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                timeout=3 * PATIENCE_S)
        assert result.returncode in status, f"{self.name} {verb} {args}: {result.stdout}{result.stderr}{self.show()}"
        return json.loads(result.stdout or "null")

    def show(self) -> str:
        return "".join(subprocess.run([self.kolu.bin / "kolu", *verb, self.terminal], env=self.kolu.env, text=True,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
                       for verb in (["snapshot", "--viewport"], ["turns", "--last", "6"], ["queue"], ["explain"]))

    def plan(self, kind: str | None = None) -> Prompt:
        kind = kind or self.rng.choices(list(KINDS), [weight for _, _, weight in KINDS.values()])[0]
        label = f"{self.terminal[:4]}x{len(self.prompts)}"
        hold = str(self.kolu.runtime / label)
        words = KINDS[kind][0].format(file=self.rng.randrange(4), hold=hold)
        self.prompts.append(Prompt(kind, f"task {label} {words}".strip(), hold))
        return self.prompts[-1]

    def act(self, prompt: Prompt) -> None:
        """Do what a running turn's plan needs."""
        if prompt.kind in ("interrupt", "crash"):
            if prompt.text not in self.storm.agents.received():
                return
            self.handled.add(prompt.text)
            if prompt.kind == "interrupt":
                self.run("interrupt")
            else:
                os.killpg(int(process_fields(self.shell)[5]), signal.SIGKILL)
                until(lambda: self.run("turns", "--last", 1)[0]["outcome"] != "running", self.show)
            open(prompt.hold, "w").close()
            if prompt.kind == "crash":
                self.run("wake")
        elif dialog := self.run("wait", "--until", "awaiting", "--timeout", 100, status=(0, 2)).get("agent", {}).get(
                "dialog"):
            # That may be the dialog of the next turn already.
            if self.run("turns", "--last", 1)[0]["prompt"] == prompt.text:
                self.run("answer", {"refuse": "no", "question": "2"}.get(prompt.kind, "yes"), "--dialog", dialog["id"])

    def step(self) -> bool:
        """Returns whether all prompts so far have had their turns."""
        last = (self.run("turns", "--last", 1) or [None])[0]
        prompt = next((prompt for prompt in self.prompts if last and prompt.text == last["prompt"]), None)
        if prompt and last["outcome"] == "running" and prompt.text not in self.handled:
            self.act(prompt)
        elif last and last["outcome"] == "failed":
            self.run("seen")
        return prompt is self.prompts[-1] and last["outcome"] != "running"

    def supervise(self, count: int) -> None:
        self.shell = self.storm.shells[self.terminal]
        while len(self.prompts) < count:
            if self.rng.random() < 0.3:
                prompt = self.plan(self.rng.choice(["plain", "fail"]))
                result = self.run("ask", prompt.text, status=(0 if prompt.kind == "plain" else 6,))
                assert result.get("reply") == (f"You said: {prompt.text}" if prompt.kind == "plain" else None)
            else:
                for _ in range(min(self.rng.randint(1, 5), count - len(self.prompts))):
                    prompt = self.plan()
                    prompt.ticket = self.run("ask", "--no-wait", prompt.text)["ticket"]
            until(self.step, lambda: f"{self.name}'s turns\n{self.show()}", 5 * PATIENCE_S)
            self.storm.progress.release()

    def check(self) -> None:
        turns = self.run("turns")
        assert [(turn["number"], turn["prompt"], turn["outcome"], turn.get("ticket")) for turn in turns] == [
            (n + 1, prompt.text, KINDS[prompt.kind][1], prompt.ticket) for n, prompt in enumerate(self.prompts)]
        assert all(turn["reply"] == f"You said: {turn['prompt']}" for turn in turns if turn["outcome"] == "done")
        # An agent repeats a request that has failed.
        received = [text for text in self.storm.agents.received() if f"task {self.terminal[:4]}x" in text]
        assert [text for n, text in enumerate(received) if "mock:fail" not in text or text not in received[:n]] == [
            prompt.text for prompt in self.prompts]

        rebuilt = self.storm.repo.clone(f"rebuilt-{self.terminal}")
        for turn, prompt in zip(turns, self.prompts):
            assert bool(turn["changes"]["files"]) == (prompt.kind == "write") or prompt.kind == "allow", turn
            if turn["changes"]["files"]:
                patch = self.kolu("diff", self.terminal, "--turn", turn["number"])
                subprocess.run(["git", "apply"], input=patch, cwd=rebuilt.path, text=True, check=True)
        subprocess.run(["diff", "-r", "-x", ".git", rebuilt.path, self.repo.path], check=True)


class Storm:
    def __init__(self, kolu: Kolu, agents: Any, names: list[str], seed: int) -> None:
        self.kolu, self.agents, self.seed = kolu, agents, seed
        self.repo = Repo.new(kolu, "origin")
        self.supervisors = [Supervisor(self, name, number) for number, name in enumerate(names)]
        self.shells = {terminal: record["pid"] for terminal, record in kolu.records().items()}
        self.progress, self.over = threading.Semaphore(0), threading.Event()
        self.kills: Counter[str] = Counter()

    def kill_daemons(self) -> None:
        """Kill at the pace of the prompts, so that a slow machine has as many kills for each as a fast one."""
        rng = random.Random(self.seed)
        while True:
            for _ in range(rng.randint(2, 8)):
                self.progress.acquire()
            if self.over.wait(rng.uniform(0, 0.4)):
                return
            daemon = rng.choice(["padi", "padi", "kaval"])
            status = subprocess.run([self.kolu.bin / "kolu", "status", "--json"], env=self.kolu.env,
                                    capture_output=True).stdout
            with suppress(ProcessLookupError, TypeError, ValueError):
                os.kill(json.loads(status)[daemon]["pid"], signal.SIGKILL)
                self.kills[daemon] += 1

    def run(self, count: int) -> None:
        with ThreadPoolExecutor(len(self.supervisors) + 1) as pool:
            killer = pool.submit(self.kill_daemons)
            try:
                share = math.ceil(count / len(self.supervisors))
                for done in [pool.submit(each.supervise, share) for each in self.supervisors]:
                    done.result()
            finally:
                self.over.set()
                self.progress.release(8)
            killer.result()
        for supervisor in self.supervisors:
            supervisor.check()
        kinds = Counter(prompt.kind for supervisor in self.supervisors for prompt in supervisor.prompts)
        print(f"{kinds.total()} prompts: {dict(kinds)}; daemons killed: {dict(self.kills)}")
        assert self.kills and set(kinds) == set(KINDS)
