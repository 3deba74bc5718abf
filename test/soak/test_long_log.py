"""A gigabyte of output, while the daemons are killed and upgraded at random."""
import hashlib
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from file_system import OwnFileSystem
from harness import PATIENCE_S, kill_together, python, until
from logs import await_saved

LINES = 10_000_000
# Each line has its number, and is 100 bytes long with the CR that the PTY adds.
PRINTER = r"""
filler, end = sys.argv[2].encode(), sys.argv[3].encode()
block = b"".join(b"######%04d " % n + filler[n % 50:][:87] + end for n in range(10_000))
for first in range(int(sys.argv[1]) // 10_000):
    sys.stdout.buffer.write(block.replace(b"######", b"%06d" % first))
sys.stdout.flush()
"""
FILLER = "compiling_src/module.c,linking_lib/libkolu.a,running_tests/all.sh:" * 3


def digest(command, env, length):
    """Of the first bytes that a command prints, with its stderr."""
    child = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    summed = hashlib.md5()
    while data := child.stdout.read(1 << 20):
        summed.update(data[:length])
        length -= min(length, len(data))
    assert child.wait() == 0 and length == 0
    return summed.hexdigest(), child.stderr.read().decode()


def disturb(kolu, builds, done):
    rng, count = random.Random(16), 0
    while not done.exists():
        time.sleep(rng.random() / 2)  # to reach every moment of the copying, not to wait for anything
        victims = rng.choice([["kaval"], ["padi"], ["kaval", "padi"], None])
        if victims:
            pids = kolu.pids()
            kill_together(*(pids[victim] for victim in victims))
        else:
            subprocess.run([rng.choice(builds) / "kolu", "upgrade", "--force"], env=kolu.env, check=True)
        count += 1
    return count


def test_a_gigabyte_comes_back_whole_through_kills_upgrades_a_power_cut_and_a_restore(kolu):
    raw, text = (digest(python(PRINTER, LINES, FILLER, end), {}, LINES * (98 + len(end)))[0] for end in ("\r\n", "\n"))

    def check():
        assert digest([kolu.bin / "kolu", "log", terminal], kolu.env, LINES * 100) == (raw, "")
        found, remarks = digest([kolu.bin / "kolu", "history", terminal], kolu.env, LINES * 99)
        assert found == text and "missing" not in remarks

    with OwnFileSystem(kolu, "1G") as disk:
        script = 'until [ -e go ]; do sleep 0.05; done; "$@"; seq 50; echo all printed; touch done; exec cat'
        terminal = kolu.program(["sh", "-c", script, "sh", *python(PRINTER, LINES, FILLER, "\n")], "--size", "120x40")
        with ThreadPoolExecutor(1) as pool:
            disturbing = pool.submit(disturb, kolu, [kolu.bin, kolu.other_build()], kolu.home / "done")
            (kolu.home / "go").touch()
            assert disturbing.result(10 * PATIENCE_S) >= 10
        until(lambda: kolu.lines(terminal, "--tail", 1) == ["all printed"])
        check()
        await_saved(kolu, terminal)
        kolu("sleep", kolu.shell())  # which shows that the save has reached the disk
        disk.cut_power()
        assert kolu("restore").split() == [terminal]
        check()
