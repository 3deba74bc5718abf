"""A daemon runs out of address space. These are not in test/e2e, because ASan cannot run under such a limit."""
import os
import re
import resource
import signal
from pathlib import Path

from harness import alive, until


def cap(pid):
    """Limit the process's address space, so that it can work but cannot map one more screen."""
    used = int(re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
    resource.prlimit(pid, resource.RLIMIT_AS, (used + (20 << 20), resource.RLIM_INFINITY))


def test_a_capped_kaval_refuses_new_terminals_and_keeps_the_old(kolu):
    terminal, pids = kolu.shell(), kolu.pids()
    cap(pids["kaval"])
    assert "memory" in kolu.refusal("create", "--toplevel")
    assert list(kolu.records()) == [terminal] and kolu.evaluate(terminal, "kept") == "kept"
    assert kolu.pids() == pids


def test_a_capped_padi_says_which_screen_it_cannot_map_and_the_next_one_can(kolu):
    old = kolu.shell()
    padi = kolu.pids()["padi"]
    cap(padi)
    new = kolu.create()
    assert re.search(f"cannot map its screen.*`kill {padi}`", kolu.refusal("snapshot", new))
    assert kolu.evaluate(old, "kept") == "kept"
    os.kill(padi, signal.SIGTERM)
    until(lambda: not alive(padi))
    assert kolu.evaluate(new, "running") == "running"
    assert resource.prlimit(kolu.pids()["padi"], resource.RLIMIT_AS) == resource.getrlimit(resource.RLIMIT_AS)
