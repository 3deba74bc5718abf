"""What passes between the terminal that a command is typed in and the one that kolu holds."""
import os

from harness import python

EMULATORS = {"KITTY_WINDOW_ID": "1", "KITTY_PID": "2", "GHOSTTY_RESOURCES_DIR": "/usr/share/ghostty",
             "GHOSTTY_BIN_DIR": "/usr/bin", "WEZTERM_PANE": "0", "KONSOLE_VERSION": "230000", "LC_TERMINAL": "iTerm2",
             "ITERM_SESSION_ID": "w0", "WT_SESSION": "x", "MLTERM": "3.9.3", "WINDOWID": "7", "COLUMNS": "33"}


def test_run_leaves_out_what_describes_the_outer_emulator(kolu, window):
    shown = window("run", "env", env={**EMULATORS, "EDITOR": "vi"})
    assert shown.finish() == 0
    output = shown.output.decode()
    assert "EDITOR=vi" in output
    assert [name for name in EMULATORS if f"{name}=" in output] == []


def test_variables_that_name_the_terminal_device_name_the_new_one(kolu, window):
    show = python("print('=', os.ttyname(0), *map(os.environ.get, sys.argv[1:]))", "GPG_TTY", "SSH_TTY", "OWN", "OTHER")
    kolu.wrap("sh", "-c", 'OWN=$(tty) exec "$@"', "sh")
    shown = window("run", *show, env={"GPG_TTY": "/dev/pts/9999", "SSH_TTY": "/dev/pts/9999", "OTHER": "/dev/pts/9999"})
    assert shown.finish() == 0
    inner, *named, other = shown.see("^= (.*)")[1].split()
    assert named == [inner] * 3 and inner != os.ttyname(shown.slave) and other == "/dev/pts/9999"
    assert kolu.evaluate(kolu.shell("--env", "GPG_TTY=/dev/tty1"), "$GPG_TTY") == "/dev/tty1"


def test_exec_gives_a_terminal_only_text_and_colours_and_a_pipe_the_bytes(kolu, window):
    cases = {
        "\033]52;c;c2VjcmV0\aclipboard\033]52;c;?\033\\\n": "clipboard\n",
        "\033]11;?\033\\\033[21t\033P+q544e\033\\\033_Gi=1,a=q;\033\\\005queries\n": "queries\n",
        "\033[?1000h\033[?1049h\033[>1u\033[>4;2m\033(0\016\033]0;title\a\033cmodes\a\n": "modes\n",
        "\u009d52;c;eA==\u009c\n": " 52;c;eA== \n",
        "\033[1;31m\033[Kred\033[m\033[K\t\033]8;;https://example.com\033\\link\033]8;;\033\\\n":
            "\033[1;31m\033[Kred\033[m\033[K\tlink\n",
        "working \033[32m50%\r\033[Kdone\033[A\n": "working \033[32m50%\r\033[Kdone\n",
        "1%\r2%\n": "1%\r2%\n",
        "\033[8mhidden\033[": "\033[8mhidden\033[m"}
    (kolu.home / "output").write_text("".join(cases))
    command = ["sh", "-c", "stty -echo; cat output"]  # kaval's own answers are not to be echoed
    shown = window("exec", kolu.shell(), "--", *command, answers={})
    assert shown.finish() == 0
    assert shown.output.decode().replace("\r\n", "\n") == "".join(cases.values())
    piped = kolu.start("exec", kolu.shell(), "--", *command)
    assert piped.stdout.buffer.read().decode() == "".join(cases)


def test_a_screenshot_is_not_written_to_a_terminal(kolu, window):
    shown = window("screenshot", kolu.shell(), "--out", "-")
    assert shown.finish() == 1 and shown.output.startswith(b"kolu: a PNG would garble")
