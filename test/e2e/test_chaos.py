"""Ordinary use, while the daemons are killed and upgraded at random."""
import random
import re
from concurrent.futures import ThreadPoolExecutor

from harness import python

TICKER = """
import itertools, time
for n in itertools.takewhile(lambda _: not os.path.exists("end"), itertools.count(1)):
    print(f"tick {n}", flush=True)
    time.sleep(0.002)
print("last", n)
"""


def disturb(kolu, rng):
    for _ in range(200):
        victim = rng.choice(["kaval", "padi", "keeper", None])
        kolu.crash(victim) if victim else kolu("upgrade", "--force")


def test_no_verb_fails_and_nothing_is_done_twice(kolu, window):
    kolu.pids()
    viewer = window("run", *python(TICKER))
    viewer.see("tick")
    made = 0
    with ThreadPoolExecutor(1) as pool:
        disturbing = pool.submit(disturb, kolu, random.Random(5))
        while not disturbing.done():
            made += 1
            terminal = kolu.program(["sh", "-c", "echo >>starts; read word; echo got $word; exit 5"], "--name", "job")
            kolu("send", "job", f"{made}\r")
            assert kolu.ending(terminal) == {"code": 5}
            assert kolu.lines(terminal) == [str(made), f"got {made}"]
            kolu("kill", terminal)
        disturbing.result()

    (kolu.home / "end").touch()
    assert viewer.finish() == 0
    last = int(re.findall(rb"last (\d+)", viewer.output)[0])
    assert re.findall(rb"tick (\d+)", viewer.output) == [b"%d" % n for n in range(1, last + 1)]
    assert (kolu.home / "starts").read_text() == "\n" * made and len(kolu.records()) == 1
