"""Each real agent returns to its conversation, after kills of the daemons and in a sandbox."""
import os
import re
import shutil
import signal

import pytest

from harness import DAEMONS, alive, kill_together, until
from standins import KINDS


@pytest.mark.parametrize("name", KINDS)
def test_a_turn_outlasts_kills_of_the_daemons_and_the_conversation_a_parking(kolu, agents, name):
    terminal = agents.start(name)
    agents.submit(terminal, f"apples mock:until={kolu.home}/go")
    until(lambda: any("apples" in str(request) for request in agents.model.requests), "the turn to begin")
    kolu.signal_by_pattern("kaval|padi", signal.SIGKILL)
    for spared in DAEMONS:
        kill_together(*(pid for daemon, pid in kolu.pids().items() if daemon != spared))
    (kolu.home / "go").touch()
    agents.see(terminal, "You said: apples")
    session = until(lambda: agents.reach(terminal, "waiting")["sessionId"])

    kolu("stop", "--park")
    assert kolu("restore").split() == [terminal]
    agents.submit(terminal, "pears")
    agents.see(terminal, "You said: pears")
    agents.reach(terminal, "waiting", sessionId=session)


@pytest.mark.parametrize("name", KINDS)
def test_an_agent_returns_to_its_sandbox_and_to_the_conversation_that_it_keeps_there(kolu, agents, name):
    def pid():
        return int(re.match(r"pid (\d+)", kolu.json("explain", terminal)["evidence"][0]["detail"])[1])

    private = kolu.folder / "private"
    shutil.copytree(kolu.home, private)
    terminal = kolu.shell(cwd=agents.project)
    kolu.type(terminal, f"bwrap --dev-bind / / --bind {private} ~ --bind . $PWD "
                        f"--unshare-pid --proc /proc --new-session {name}")
    agents.reach(terminal, "waiting")
    agents.submit(terminal, "apples")
    agents.see(terminal, "You said: apples")
    session, first = until(lambda: agents.reach(terminal, "waiting")["sessionId"]), pid()
    kolu("sleep", terminal)
    assert not alive(first) and "notice" not in kolu.json("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)
    assert os.path.samefile(f"/proc/{pid()}/root{kolu.home}", private)
