"""The shape of the source tree and of what is built from it."""
import re
import subprocess
from collections import Counter

import pytest

from harness import BUILD, SOURCE

pytestmark = pytest.mark.core


@pytest.mark.parametrize("part, allowed", [
    ("proto", ("proto/",)), ("kaval", ("proto/", "kaval/")), ("padi", ("proto/", "padi/")),
    ("clients", ("proto/", "clients/")), ("kaval/vt", ("proto/", "kaval/vt/")),
    ("kaval/keeper", ("proto/", "kaval/keeper/")), ("padi/base", ("proto/", "padi/base/")),
    ("padi/sensors", ("proto/", "padi/base/", "padi/git/", "padi/sensors/"))])
def test_a_part_includes_only_what_it_may(part, allowed):
    included = {(file.name, header) for file in (SOURCE / part).rglob("*.[ch]")
                for header in re.findall(r'#include "(.*/.*)"', file.read_text())}
    assert included
    assert not [pair for pair in included if not pair[1].startswith(allowed)]


def test_the_keeper_links_libc_alone():
    needed = re.findall(r"NEEDED.*\[(lib\w+)", subprocess.check_output(
        ["readelf", "-d", BUILD / "bin/kaval-keeper"], text=True))
    assert set(needed) - {"libasan", "libtsan", "libubsan"} == {"libc"}


def test_the_wire_reference_is_the_verb_table():
    reference = subprocess.check_output([BUILD / "test/wire_reference"], text=True)
    assert (SOURCE / "docs/wire.md").read_text().endswith(reference), "run `make docs`"


@pytest.mark.parametrize("archives", [("padi", "proto"), ("kaval", "vt", "proto"), ("keeper", "proto"),
                                      ("web", "cli", "proto"), ("committee", "proto")])
def test_no_name_is_defined_twice_as_the_linker_would_silently_take_the_first(archives):
    listing = subprocess.check_output(["nm", "-APg", "--defined-only", *(BUILD / f"lib/{name}.a" for name in archives)])
    names = Counter(line.split()[1] for line in listing.splitlines())
    assert names and not [name for name, count in names.items() if count > 1]


def test_each_time_limit_that_a_test_sets_is_read_by_the_code():
    def limits(folders, files):
        return {name for folder in folders for file in (SOURCE / folder).glob(files)
                for name in re.findall(r"KOLU_TEST_[A-Z_]+_MS", file.read_text())}
    assert limits(["test"], "*/*.py") == limits(["proto", "kaval", "padi", "clients"], "**/*.[ch]")
