"""The source is in layers: what may include and call what, and who may write a terminal's state."""
import re
import subprocess
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath

import pytest

from harness import BUILD, SOURCE

pytestmark = pytest.mark.core

# From the bottom up. A folder may include those before it.
PADI_LAYERS = ["base", "db", "log", "git", "sensors", "shell", "connections", "terminal", "input", "turns",
               "watch", "brain", "daemon", "verbs"]
# The folders that are linked into each program, beside proto.
CLIENT = r"clients/(cli|common|mcp|remote|surface)/"
PROGRAMS = {"padi": "padi/", "kaval": "kaval/(?!keeper/)", "keeper": "kaval/keeper/", "kolu": CLIENT,
            "web": f"{CLIENT}|clients/web/", "screenshot": f"{CLIENT}|clients/screenshot/",
            "committee": "clients/committee/", "tmux": f"{CLIENT}|clients/tmux/"}


@pytest.fixture(scope="module")
def code():
    """The C source by path, without its comments."""
    files = [file for part in ("proto", "kaval", "padi", "clients") for depth in ("*", "*/*", "*/*/*")
             for file in (SOURCE / part).glob(f"{depth}.[ch]")]
    return {str(file.relative_to(SOURCE)): re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/', r"\1", file.read_text(),
                                                  flags=re.DOTALL) for file in files}


def includes(code):
    return [(path, header) for path, text in code.items() for header in re.findall(r'#include "(.*/.*)"', text)]


def files_of(program, code):
    return [path for path in code if re.match(f"proto/|{PROGRAMS[program]}", path)]


def cycle_in(edges):
    graph = defaultdict(set)
    for user, used in edges:
        if user != used:
            graph[user].add(used)
    assert graph
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_folders_include_each_other_in_one_direction(code):
    assert not cycle_in((PurePath(path).parent, PurePath(header).parent) for path, header in includes(code))


def test_a_folder_of_padi_includes_only_those_below_it(code):
    def layer(path):
        folder = path.split("/")[1]
        return len(PADI_LAYERS) if folder in ("main.c", "fsck") else PADI_LAYERS.index(folder)

    assert not [(path, header) for path, header in includes(code)
                if header.startswith("padi/") and layer(header) > layer(path)]


@pytest.mark.parametrize("program", ["padi", "kaval", "keeper", "kolu", "web", "committee", "tmux"])
def test_files_call_each_other_in_one_direction(code, program):
    objects = [BUILD / "obj" / PurePath(path).with_suffix(".o") for path in files_of(program, code)
               if path.endswith(".c") and not re.search(r"/main\.c$|/gen/|^kaval/vt/", path)]
    symbols = [line.split()[:3] for line in subprocess.check_output(["nm", "-APg", *objects], text=True).splitlines()]
    defined_in = {name: file for file, name, kind in symbols if kind != "U"}
    assert not cycle_in((file, defined_in[name]) for file, name, kind in symbols if kind == "U" and name in defined_in)


@pytest.mark.parametrize("program", PROGRAMS)
def test_no_tag_means_two_things_in_one_program(code, program):
    defined_in = defaultdict(list)
    for path in files_of(program, code):
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", code[path]):
            defined_in[tag].append(path)
    assert defined_in and not {tag: paths for tag, paths in defined_in.items() if len(paths) > 1}


def test_only_the_life_cycle_writes_the_state_of_a_terminal(code):
    assert {PurePath(path).parent.name for path, header in includes(code)
            if header == "padi/terminal/private.h"} == {"terminal"}
    assert {path for path, text in code.items()
            if path.startswith("padi/terminal/") and re.search(r"\blife(\.|->)[\w.]* [|&]?= |[.>]life = ", text)
            } == {"padi/terminal/lifecycle.c"}


def test_every_handler_of_padi_is_in_verbs(code):
    assert {PurePath(path).parent.name for path, text in code.items()
            if path.startswith("padi/") and re.search(r"^void verb_\w+\(struct call", text, re.MULTILINE)} == {"verbs"}
