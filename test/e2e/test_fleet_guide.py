"""docs/fleet.md: its examples, run in order as one script."""
import re

from harness import SOURCE
from scripts import REPOSITORY, run_script
from standins import Standins


def test_the_guides_examples_work(kolu):
    agents = Standins(kolu)
    project = kolu.home / "project"
    project.mkdir()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", (SOURCE / "docs/fleet.md").read_text(), re.M | re.S))
    # A stand-in asks for permission only when it is told to.
    output = run_script(kolu, REPOSITORY + script.replace("Run the tests.", "Run the tests. mock:tool"), project)

    for expected in [
        r"^parser says: You said: Why does the parser test fail\?$",
        r"^(You said: Fix it.\nThen say what you changed.\n){2}",
        r"^parser asks: .*touch mock-ran$", r"Do you want to proceed\?", r"^You said: Run the tests",
        r"^\w{8} is awaiting$", r"^\w{8} is waiting$", r"^\w{8} +docs .*touch mock-ran$",
        r"^on branch fix-parser\nnothing uncommitted$", r"^\w{8}:\d+:listening on 8080$",
        r"^You said: Where were we\?$",
    ]:
        assert re.search(expected, output, re.M), f"{expected}\n{output}"
    assert [answer["accepted"] for answer in agents.events("answer")] == [True, False]
    assert len({prompt["session"] for prompt in agents.events("prompt")}) == 2
    assert kolu.records() == {} and [path.name for path in (project / ".worktrees").glob("fix-*")] == ["fix-parser"]
