"""A short, seeded run of each fuzzer."""
import pytest

from fuzzing import TARGETS, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_a_seeded_run_finds_nothing(target, tmp_path):
    run = fuzz(target, tmp_path, "-seed=1", "-runs=30000", "-max_total_time=20")
    assert run.returncode == 0, run.stdout
