"""Terminals that show a given text."""
from __future__ import annotations

from uuid import uuid4

from harness import Kolu, python


def showing(kolu: Kolu, text: str, *args: object) -> str:
    """A terminal that has printed the text, and runs each line of Python that it is sent."""
    file = kolu.folder / uuid4().hex
    file.write_text(text + "\33]2;shown\a")
    terminal = kolu.program(python(
        "os.system('stty -echo'); print(open(sys.argv[1]).read(), end='', flush=True)\n"
        "for line in sys.stdin: exec(line); sys.stdout.flush()", file), *args)
    kolu.see(terminal, "2;shown")
    return terminal
