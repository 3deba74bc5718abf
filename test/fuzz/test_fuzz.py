"""A short, seeded run of each fuzzer."""
import pytest

from fuzzing import TARGETS, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_a_seeded_run_finds_nothing(target, tmp_path):
    runs = 100 if target == "vt_slow_fuzz" else 30000  # its inputs are the slowest that there are
    run = fuzz(target, tmp_path, "-seed=1", f"-runs={runs}", "-max_total_time=20")
    assert run.returncode == 0, run.stdout
