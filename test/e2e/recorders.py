"""Programs that write down every byte that reaches them."""
from harness import python, until

# Sets the modes in its second argument, shows its name, and appends its input to the file of that name.
RECORDS = r"""
tty.setraw(0)
with open(sys.argv[1], "ab", 0) as typed:
    os.write(1, bytes.fromhex(sys.argv[2]) + b"this is " + sys.argv[1].encode())
    while True:
        typed.write(os.read(0, 1 << 16))
"""
MODES = {
    "plain": b"",
    "paste": b"\x1b[?2004h",
    "kitty": b"\x1b[>31u\x1b[?2004h",
    "other keys": b"\x1b[>4;2m\x1b[?1h\x1b=",
    "full screen": b"\x1b[?1049h\x1b[>5u\x1b[?1003;1006;1004;2004h\x1b[?25;7l\x1b[3;20r\x1b[4h\x1b[1;44m\x1b[9;5H",
}


def recorder(kolu, name, modes="plain", *flags):
    terminal = kolu.program(python(RECORDS, name, MODES[modes].hex()), "--name", name, *flags)
    kolu.see(terminal, "this is")
    return terminal


def received(kolu, name, end=b""):
    """What that recorder has had, once it ends so."""
    file = kolu.home / name
    until(lambda: file.read_bytes().endswith(end), lambda: f"{end!r} after {file.read_bytes()[-200:]!r}")
    return file.read_bytes()
