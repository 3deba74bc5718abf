"""Programs that have no definition, and report by OSC 7501."""
import base64

import pytest

from harness import python, until
from standins import Agents

# Sends each space-separated word of a typed line as a report.
REPORTER = python(r"""
print("listening")
for line in sys.stdin:
    print(*(f"\033]7501;{report}\a" for report in line.split()), sep="", end="", flush=True)
""")


@pytest.fixture
def agents(kolu):
    return Agents(kolu)


@pytest.fixture
def reporter(kolu):
    terminal = kolu.program(REPORTER)
    kolu.see(terminal, "listening")
    return terminal


def encoded(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def test_the_query_is_answered_before_the_device_attributes(kolu):
    terminal = kolu.program(python(r"""
tty.setraw(0)
os.write(1, b"\033]7501;?\a\033[c")
answers = b""
while not answers.endswith(b"c"):
    answers += os.read(0, 99)
print(answers)"""))
    assert kolu.see(terminal, "b'.*").startswith(r"b'\x1b]7501;?\x1b\\\x1b[?")


@pytest.mark.core
def test_reports_give_the_kind_state_question_summary_and_progress(kolu, agents, reporter):
    assert kolu.record(reporter)["agent"] is None
    kolu.type(reporter, f"state=working:app=terraform:progress=40:msg={encoded('Planning…')}")
    agents.reach(reporter, "thinking", kind="terraform", source="status", summary="Planning…",
                 taskProgress={"total": 100, "completed": 40})
    kolu.type(reporter, "state=blocked:app=terraform:msg=" + encoded(b"Apply?\x1b[2J\n\xff"))
    agents.reach(reporter, "awaiting_user", question="Apply? [2J \ufffd")
    kolu.type(reporter, "state=done:app=terraform state=working:id=plan/a")
    agents.reach(reporter, "running_background", kind="terraform")
    kolu.type(reporter, "state=clear:id=plan")
    agents.reach(reporter, "waiting")
    assert "resume" not in kolu.json("explain", reporter)
    kolu.type(reporter, "state=clear")
    agents.lose(reporter)


def test_a_flicker_is_no_change(kolu, agents):
    """Each change of state lasts only until the terminal has answered a query."""
    terminal = kolu.program(python(r"""
def report(state):
    os.write(1, b"\033]7501;state=%s:app=x\a\033[5n" % state)
    os.read(0, 99)
tty.setraw(0)
report(b"working")
while not os.path.exists("go"):
    report(b"working")
import time
slowest = 0
for _ in range(40):
    began = time.monotonic()
    report(b"idle")
    time.sleep(0.01)
    report(b"working")
    slowest = max(slowest, time.monotonic() - began)
    time.sleep(0.03)
print(f"slowest {slowest}.")
os.read(0, 1)"""))
    agents.reach(terminal, "thinking")
    since = kolu.json("explain", terminal)["since"]
    (kolu.home / "go").touch()
    if float(kolu.see(terminal, r"slowest .*\.\s").split()[1][:-1]) > 0.02:
        pytest.skip("the machine is too busy to make a short flicker")
    assert kolu.json("explain", terminal)["since"] == since


def test_a_report_ends_with_its_program_also_for_a_new_padi(kolu, agents):
    terminal = kolu.shell()
    kolu.type(terminal, r"""sh -c 'printf "\033]7501;state=blocked:app=a:id=old\a"; read x'""")
    agents.reach(terminal, "awaiting_user")
    kolu.type(terminal, "")
    agents.lose(terminal)
    kolu.type(terminal, r"""sh -c 'echo sec""ond; read x; printf "\033]7501;state=idle:app=b\a"; read x'""")
    kolu.see(terminal, "second")
    kolu.crash("padi")
    until(lambda: "no process" in kolu("explain", terminal), "a first reading")
    kolu.type(terminal, "")
    agents.reach(terminal, "waiting", kind="b")


def test_output_and_a_likely_name_make_no_agent(kolu):
    terminal = kolu.program(["sh", "-c", "echo 'Do you want to proceed? ❯ 1. Yes'; read x", "claude"])
    kolu.see(terminal, "proceed")
    until(lambda: "no process" in kolu("explain", terminal), "a first reading")
    assert kolu.record(terminal)["agent"] is None
