"""A planted imbalance comes out with its true size and the right rank."""

import pytest
from harness import printed_values, program, record, report


@pytest.mark.parametrize(
    ("how", "milliseconds"),
    [
        ("sleep", [40, 40, 100, 40]),
        ("sleep", [60, 50, 60, 50, 60, 50, 60, 90]),
        ("spin", [100, 30]),
    ],
)
def test_the_load_balance_is_within_two_points(tmp_path, how, milliseconds):
    job = record(tmp_path, len(milliseconds), program("planted_imbalance"), how, 15, *milliseconds)
    # A sleep may overrun on a busy machine, so the truth is what the ranks timed for themselves.
    worked = [int(rank["worked_ns"]) for rank in printed_values(job.stdout)]
    slow_rank = milliseconds.index(max(milliseconds))
    result = report(tmp_path)
    balance = result["efficiency"]["load_balance"]
    print(f"planted {sum(milliseconds) / len(worked) / max(milliseconds):.4f}, found {balance:.4f}")
    assert balance == pytest.approx(sum(worked) / len(worked) / max(worked), abs=0.02)
    assert result["efficiency"]["slowest_rank"] == slow_rank
    assert result["findings"][0]["ranks"] == [slow_rank]
    assert f"tcmpi: Rank {slow_rank} holds the job back" in job.stderr


def test_an_even_job_has_no_finding(tmp_path):
    record(tmp_path, 4, program("planted_imbalance"), "sleep", 10, 80, 80, 80, 80)
    assert report(tmp_path)["findings"] == []
