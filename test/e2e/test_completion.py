"""Tab completion, in the real shells, and the man pages."""
import os
import re
import signal
import subprocess

import pytest

from harness import BUILD, PROGRAMS, UNREACHED_MS, until

ODD_NAMES = ["odd $(touch pwned) `touch pwned` it's", 'quo"te!s;*\\ é', "co:lon=x"]
# Ctrl-T shows the words of the line as the shell takes them, and then drops it.
SET_UP = {
    "bash": (".bashrc", r'''PS1='ready$ '; source <(kolu completion bash)
words() { printf '<%s>' "$@"; echo .; }; bind '"\C-t": "\C-awords \C-m"'
'''),
    "zsh": (".zshrc", r'''PS1='ready$ '; bindkey -e; LOAD
words() { printf '<%s>' "$@"; echo . }; bindkey -s '^T' '^Awords ^M'
'''),
    "fish": (".config/fish/config.fish", r'''function fish_prompt; echo -n 'ready$ '; end
set fish_greeting; set fish_autosuggestion_enabled 0; kolu completion fish | source
function words; printf '<%s>' $argv; echo .; end
bind \ct 'commandline -r "words "(commandline); commandline -f execute'
'''),
}


def offered(kolu, line):
    kind, *rows = kolu("completion", "zsh", f"--line=kolu {line}").splitlines()
    return [row.split("\t")[0] for row in rows] if kind in ("words", "parts") else kind


def verbs(kolu):
    return re.findall(r"^  ([a-z-]+) {2,}[A-Z]", kolu("--help"), re.MULTILINE)


def flags(kolu, verb):
    return set(re.findall(r"^  (--[a-z-]+)", kolu(verb, "--help"), re.MULTILINE))


def start_shell(kolu, shell, load="source <(kolu completion zsh)"):
    file, text = SET_UP[shell]
    (kolu.home / file).parent.mkdir(parents=True, exist_ok=True)
    (kolu.home / file).write_text(text.replace("LOAD", load))
    # Without this folder, fish starts to generate completions from every man page.
    (kolu.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    terminal = kolu.program([shell, "-i"], "--size", "200x50", "--env", f"PATH={kolu.bin}:/usr/bin:/bin",
                            *[f"--env={name}" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")],
                            f"--env=KOLU_TEST_COMPLETION_MS={UNREACHED_MS}")
    kolu.see(terminal, r"ready\$")

    def press(keys):
        since = kolu.json("send", terminal, "--no-paste", "--", keys + "\x14")["offset"]
        words = re.findall("<(.*?)>", kolu.see(terminal, r"<kolu>.*>\.", since))
        until(lambda: kolu.lines(terminal)[-1] == "ready$")
        return words[1:]
    return press


@pytest.mark.parametrize("shell", SET_UP)
def test_tab_completes_in_the_shell(kolu, shell):
    nameless = kolu.program(["cat"])
    for name in ODD_NAMES:
        kolu.program(["cat"], "--name", name)
    (kolu.home / "a folder").mkdir()
    (kolu.home / "a file").touch()
    press = start_shell(kolu, shell)
    for keys, words in {
        "snaps\t--vie\t" + nameless[:7] + "\t": ["snapshot", "--viewport", nameless[:8]],
        "kill od\t": ["kill", ODD_NAMES[0]],
        "kill 'od\t": ["kill", ODD_NAMES[0]],
        "kill odd\\ \t": ["kill", ODD_NAMES[0]],
        "kill qu\t": ["kill", ODD_NAMES[1]],
        'kill "qu\t': ["kill", ODD_NAMES[1]],
        "kill co:l\t": ["kill", ODD_NAMES[2]],
        "create --parent=qu\t": ["create", f"--parent={ODD_NAMES[1]}"],
        "wait x --until id\t300": ["wait", "x", "--until", "idle:300"],
        "wait x --until waiting,aw\t": ["wait", "x", "--until", "waiting,awaiting"],
        "send x --file a\\ fi\t": ["send", "x", "--file", "a file"],
        "screenshot x --out=a\\ fi\t": ["screenshot", "x", "--out=a file"],
        "create --cwd a\tx": ["create", "--cwd", "a folder/x"],
        "run sha256s\t": ["run", "sha256sum"],
        "surface screen_hi\tco:\t--maxB\t": ["surface", "screen_history", ODD_NAMES[2], "--maxBytes"],
    }.items():
        assert press("kolu " + keys) == words, keys
    assert not (kolu.home / "pwned").exists()


def test_zsh_loads_the_installed_file_by_itself(kolu):
    press = start_shell(kolu, "zsh", f"fpath=({BUILD}/completions $fpath); autoload -U compinit; compinit -u")
    assert press("kolu snaps\t") == ["snapshot"]


def test_the_files_to_install_are_what_the_verb_prints(kolu):
    for shell, file in {"bash": "kolu.bash", "zsh": "_kolu", "fish": "kolu.fish"}.items():
        assert (BUILD / "completions" / file).read_text() == kolu("completion", shell)
    assert "bash, zsh and fish" in kolu.refusal("completion", "csh")


@pytest.mark.core
def test_every_verb_flag_and_tool_is_offered_and_no_daemon_starts(kolu):
    assert offered(kolu, "") == verbs(kolu) == offered(kolu, "--state-root x help ")
    for verb in set(verbs(kolu)) - {"surface"}:
        assert set(offered(kolu, f"{verb} --")) == flags(kolu, verb)
    tools = re.findall(r"\b[a-z]+_[a-zA-Z]+\b(?=  )", kolu("surface", "list"))
    assert tools and set(offered(kolu, "surface ")) == {*tools, "list", "get", "keys"}
    assert offered(kolu, "kill ") == []
    assert not kolu.root.exists()


@pytest.mark.parametrize("line, wanted", [
    ("snapshot --tail 3 --t", []), ("send x --key Up --k", ["--key"]), ("snapshot --tail ", []),
    ("nonsense -", []), ("send x -- --", []), ("run vim -", "files"), ("create -- ", "commands"),
    ("screenshot x -o ", "files"), ("screenshot x --theme=so", ["--theme=solarized-dark", "--theme=solarized-light"]),
    ("completion ", ["bash", "zsh", "fish"]), ("--state-root ", "directories"),
    ("surface keys ", ["terminals", "daemonStatus"]), ("surface get urg", ["urgency"]),
    ("surface screen_text x --no", ["--no-plain"]), ("surface screen_image x --theme dr", ["dracula"]),
    ("surface lifecycle_create --cwd=", "directories"), ("surface lifecycle_create --callerE", [])])
def test_what_is_offered_depends_on_the_line(kolu, line, wanted):
    assert offered(kolu, line) == wanted


def test_terminals_are_those_that_the_verb_can_take_on_the_named_root(kolu):
    awake, asleep = (kolu.program(["cat"], "--name", name) for name in ("awake", "zz"))
    kolu("sleep", asleep)
    kolu.env["KOLU_TEST_COMPLETION_MS"] = UNREACHED_MS
    assert (offered(kolu, "send "), offered(kolu, "wake ")) == (["awake"], ["zz"])
    assert sorted(offered(kolu, "grep x zz ")) == ["awake", "zz"] and offered(kolu, "grep ") == []
    assert offered(kolu, f"kill {awake[:12]}") == [awake]
    assert offered(kolu, "--state-root ~/other kill ") == []
    assert offered(kolu, "--state-root ~/../root surface get terminals z") == ["zz"]
    kolu("send", awake, *[word for key in offered(kolu, "send x --key ") for word in ("--key", key)])


def test_worktrees_are_offered_for_removal(kolu):
    kolu.env["KOLU_TEST_COMPLETION_MS"] = UNREACHED_MS
    subprocess.run("git init -q && git -c user.name=a -c user.email=a@b commit -qm one --allow-empty && "
                   "git worktree add -q .worktrees/fix", shell=True, check=True, cwd=kolu.home, env=kolu.env)
    kolu.program(["cat"])
    assert (offered(kolu, "worktree "), offered(kolu, "worktree ls ")) == (["ls", "rm"], [])
    until(lambda: offered(kolu, "worktree rm ") == ["fix"])


def test_hosts_are_offered_but_never_dialled(kolu):
    (kolu.home / ".config/kolu").mkdir(parents=True)
    (kolu.home / ".config/kolu/hosts").write_text("box\n")
    kolu.env["KOLU_SSH"] = f"touch {kolu.home}/dialled #"
    assert offered(kolu, "ls --host ") == offered(kolu, "host rm ") == ["box"]
    assert offered(kolu, "--host box kill ") == [] and not (kolu.home / "dialled").exists()


def test_a_stuck_padi_does_not_hang_the_shell(kolu):
    kolu.program(["cat"])
    padi = kolu.pids()["padi"]
    os.kill(padi, signal.SIGSTOP)
    try:
        assert offered(kolu, "kill ") == []
    finally:
        os.kill(padi, signal.SIGCONT)


@pytest.mark.core
def test_every_verb_and_program_has_a_clean_man_page(kolu):
    pages = {page.stem: page for page in BUILD.glob("man/man1/*.1")}
    assert set(pages) == {*PROGRAMS, *(f"kolu-{verb}" for verb in verbs(kolu))}
    result = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rcR=1", *pages.values()],
                            capture_output=True, text=True, check=True)
    assert result.stderr == ""
    for verb in set(verbs(kolu)) - {"surface"}:
        source = pages[f"kolu-{verb}"].read_text().replace("\\-", "-")
        assert all(f"\\fB{flag}\\fR" in source for flag in flags(kolu, verb))
    assert "kolu grep -i 'error|failed'" in result.stdout and "kolu surface screen_text" in result.stdout
