"""What the screen sampler and the committee cannot do, by their object files and by the kernel."""
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, until
from models import KEY, Installer, exercised, says

pytestmark = pytest.mark.also_plain  # ASan's allocator makes other system calls than glibc's
TYPING = {"kaval_call", "rpc_call", "socket_connect", "peer_send", "message_request", "fdpass_send", "endpoint_dial"}
OUTPUT = {"write", "writev", "pwrite", "send", "sendto", "sendmsg", "sendfile", "ioctl", "connect", "socket", "syscall",
          "open", "openat", "execve", "fork", "kill"}


def symbols(*files):
    """Return, for each object file, the symbols that it defines and those that it needs."""
    found = {str(file): (set(), set()) for file in files}
    for line in subprocess.check_output(["nm", "-APg", *files], text=True).splitlines():
        file, name, kind = line.split()[:3]
        found[file[:-1]][kind == "U"].add(name)
    return found


def reach(start):
    """Return every symbol that one of padi's object files needs, directly or not."""
    objects = symbols(*(file for part in ("padi", "proto") for file in (BUILD / "obj" / part).rglob("*.o")))
    homes = {name: file for file, (defined, _) in objects.items() for name in defined}
    reached, files = set(), [str(BUILD / "obj" / start)]
    while files:
        new = objects[files.pop()][1] - reached
        reached |= new
        files += [homes[name] for name in new if name in homes]
    return reached


def test_nothing_that_the_screen_sampler_links_can_write_anywhere():
    gate, sampler = reach("padi/brain/send_gate.o"), reach("padi/brain/screen_sample.o")
    exercised(lambda: gate & TYPING and gate & OUTPUT, "the search")
    assert "store_read" in sampler and not sampler & (TYPING | OUTPUT)


def test_only_the_send_gate_asks_kaval_to_type_for_the_brain():
    files = [*(SOURCE / "padi/brain").glob("*.[ch]"), SOURCE / "padi/verbs/brain.c"]
    typing = {(file.name, found) for file in files
              for found in re.findall(r"VERB_PTY_WRITE\w*|padi/input/", file.read_text())}
    assert typing == {("send_gate.c", "VERB_PTY_WRITE_ADVICE")}


def test_no_input_code_is_linked_into_the_committee_and_padi_calls_no_model():
    (defined, needed), (padis, padi_needs) = symbols(BUILD / "bin/kolu-committee", BUILD / "bin/padi").values()
    exercised(lambda: "roles_ask" in defined and TYPING & padis, "the symbols")
    assert not defined & TYPING and not [name for name in padi_needs if name.startswith("curl_")]


def test_the_kernel_refuses_the_committee_all_but_the_network(kolu):
    kolu.pids()
    (kolu.home / "id_ed25519").touch()
    lines = subprocess.check_output([BUILD / "test/confined", kolu.status()["kaval"]["socket"],
                                     kolu.home / "id_ed25519"],
                                    env=kolu.env, text=True).splitlines()
    before, after = ({line.split()[0] for line in lines if line.split()[column] == "1"} for column in (1, 2))
    exercised(lambda: len(before) == len(lines) == 12, "each way out, unconfined")
    assert after == {"network", "landlock"} or after == {"network", "read", "proc"}
    if "landlock" not in after:
        pytest.skip("NOT EXERCISED: this kernel has no Landlock")


def test_the_real_committee_is_confined_and_alone_has_the_key(kolu, models):
    kolu.env["OTHER_SECRET"] = "1"
    models.all_say(models.after(models.over, says()))
    Installer(kolu).brain("watch", "--goal", "finish")
    exercised(lambda: len(models.requests) == 3, "the lenses' requests")
    (pid,) = [pid for pid, name in kolu.own_processes().items() if name == "kolu-committee"]
    for task in Path(f"/proc/{pid}/task").iterdir():
        assert re.search(r"NoNewPrivs:\t1\nSeccomp:\t2", (task / "status").read_text())
    assert b"OTHER_SECRET" not in Path(f"/proc/{pid}/environ").read_bytes()
    held = [str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir()]
    assert [link for link in held if not link.startswith(("socket:", "pipe:"))] == ["/memfd:committee (deleted)"]
    assert not [file for file in kolu.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
    kolu.crash("padi")
    until(lambda: pid not in kolu.own_processes(), "the committee to end with padi")


def test_a_kernel_without_landlock_is_named_plainly(kolu, models):
    kolu.wrap(BUILD / "test/confined", "--without", "landlock_create_ruleset")
    program = Installer(kolu)
    said = kolu.run("brain", "watch", program.id, "--goal", "finish").stderr
    assert "kolu: warning: this kernel has no Landlock" in said
    assert program.reading(1)["quorum"]


def test_without_seccomp_or_its_list_the_committee_does_not_start(kolu, models):
    def complaint(*before):
        result = subprocess.run([*before, BUILD / "bin/kolu-committee"], env=kolu.env, capture_output=True, text=True,
                                stdin=subprocess.DEVNULL)
        assert result.returncode == 1
        return result.stderr
    assert "without seccomp" in complaint(BUILD / "test/confined", "--without", "seccomp,prctl")
    models.configure(brain="never_send = ~/missing")
    assert "never-send list" in complaint()
