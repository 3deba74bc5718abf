"""docs/fleet.md: its examples, run in order as one script."""
import re

from harness import SOURCE
from scripts import REPOSITORY, run_script

SCRIPT = "".join(re.findall(r"^```sh\n(.*?)^```", (SOURCE / "docs/fleet.md").read_text(), re.M | re.S))
# What a model would make of the guide's prompts, in the words that steer the mock and the stand-ins.
MEANINGS = {"Fix it.": "mock:write=parser.c", "Run the tests.": "mock:tool"}
PROMPTS = ["Read about the parser.", "Read about the docs.", "Why does the parser test fail?", "Fix it.",
           "Then say what you changed.", "Run the tests.", "Where were we?"]
SHOW_FAILURE = "trap 'for each in parser docs; do kolu snapshot $each; done' ERR\n"


def follow_guide(kolu, agents, project, name, script=SCRIPT):
    """Run the script with that agent, check what came of it, and return its output."""
    output = run_script(kolu, f"{REPOSITORY}{SHOW_FAILURE}agent={name}\n{script}", project)
    for expected in [
        r"^parser says: You said: Why does the parser test fail\?$", r"^You said: Fix it\.",
        r"^docs asks: .*touch mock-ran", r"^\w{8} +docs .* question .*touch mock-ran", r"^\w{8} +parser .* finished",
        r"^You said: Then say what you changed\.$", r"^3 .* done .* 1 file \+1 -0 +Fix it\.", r"^\+\+\+ b/parser\.c$",
        r"^1 +0 +parser\.c$", r"^\w{8}:turn 2:Why does the parser test fail\?$",
        r"^fix-parser has no whitespace errors$", r"^You said: Where were we\?$",
    ]:
        assert re.search(expected, output, re.M), f"{expected}\n{output}"
    assert sorted(prompt.partition(" mock:")[0] for prompt in agents.received()) == sorted(PROMPTS)
    assert kolu.records() == {} and [path.name for path in (project / ".worktrees").glob("fix-*")] == ["fix-parser"]
    return output
