"""Planted GPU faults and the case studies: the findings, and how well their gains are predicted."""

import re
import shlex
import shutil

import pytest
from gpu import HAS_GPU, Run, gpu_runs
from gpu_cases import CASES, FAULTS, REPLAYS, record_live
from harness import FIXTURES, ROOT, TCMPI, report, run, warnings


def unless_throttled(directory):
    """A GPU that is really throttled has a fault of its own, and its times do not compare."""
    case = Run(directory)
    if any(finding["id"] == "throttling" for finding in case.report["findings"]):
        assert HAS_GPU, "a recording of a sound GPU is said to be throttled"
        pytest.skip("this GPU is throttled")
    return case


runs = gpu_runs(record_live, version=4, make=unless_throttled)

# The slow run, its healthy twin, and the finding.
PAIRS = [
    *(
        (f"fault-{name}-planted", f"fault-{name}-healthy", finding)
        for name, finding in {
            **{name: name for name in FAULTS},
            "one_stream": "serialised_work",
            "default_stream": "serialised_work",
            "slow_kernel": "late_rank",
        }.items()
    ),
    *(
        (f"case-{name}-{variant}", f"case-{name}-{CASES[name][-1]}", finding)
        for name, variant, finding in [
            ("lstm", "combined", "tiny_kernels"),
            ("jacobi", "copying", "needless_copies"),
            ("training", "serial", "gpu_starved"),
            ("gemm", "fp32", "tensor_cores_unused"),
            ("gemm", "unaligned", "misaligned_matrices"),
        ]
    ),
]


def loop_time(case):
    return int(case.printed[0]["loop_ns"])


@pytest.mark.parametrize(("slow", "healthy", "finding"), PAIRS)
def test_the_first_finding_is_the_planted_one_and_its_twin_has_none(runs, slow, healthy, finding):
    first = runs(slow).report["findings"][0]
    assert first["id"] == finding
    assert first["evidence"]
    assert first["advice"]
    assert runs(healthy).report["findings"] == []
    saved = loop_time(runs(slow)) - loop_time(runs(healthy))
    print(f"{slow}: predicted a gain of {first['gain_ns']} ns, measured {saved} ns")
    assert 0.33 * saved < first["gain_ns"] < 1.5 * saved


def test_a_gpu_with_a_low_power_limit_is_found(tmp_path):
    capped, sound = (
        Run(shutil.copytree(FIXTURES / "format-4" / name, tmp_path / name))
        for name in ("gpu-power-capped", "gpu-case-training-prefetched")
    )
    (finding,) = capped.report["findings"]
    assert finding["id"] == "throttling"
    assert "(power cap), down to 570 of 1980 MHz" in finding["message"]
    saved = loop_time(capped) - loop_time(sound)
    print(f"power cap: predicted a gain of {finding['gain_ns']} ns, measured {saved} ns")
    assert saved / 4 < finding["gain_ns"] < saved  # two readings cover the whole loop


def test_the_default_stream_is_named_only_where_it_serialises(runs):
    for name, words in (("default_stream", "default stream"), ("one_stream", "on one stream")):
        assert words in runs(f"fault-{name}-planted").report["findings"][0]["message"]


def test_a_slow_kernel_is_traced_through_nccl(runs):
    result = runs("fault-slow_kernel-planted").report
    assert result["findings"][0]["ranks"] == [1]
    assert "kernel relax" in result["findings"][0]["message"]
    root = result["root_causes"][0]
    assert (root["rank"], root["kind"], root["name"].split("(")[0]) == (1, "kernel", "relax")
    longest = {(w["pattern"], w["rank"], w["caused_by"]) for w in result["waits"][:2]}
    assert longest == {("nccl", 0, 1), ("nccl", 2, 1)}
    nccl = sum(wait["total_ns"] for wait in result["waits"] if wait["pattern"] == "nccl")
    assert nccl == sum(wait["total_ns"] for wait in result["nccl_waits"])
    path = report(runs("fault-slow_kernel-planted").directory, "--range", "loop")["critical_path"]
    assert (path[0]["name"], path[0]["rank"]) == (root["name"], 1)
    healthy = runs("fault-slow_kernel-healthy")
    assert "share a GPU" in warnings(healthy.report)
    for name in ("loop", "iteration"):
        assert report(healthy.directory, "--range", name)["findings"] == []


def test_jacobi_without_its_copies_is_predicted_within_ten_percent(runs):
    options = ("--range", "loop", "--what-if", "range:transfer=inf")
    (row,) = report(runs("case-jacobi-copying").directory, *options)["what_if"]
    measured = loop_time(runs("case-jacobi-resident"))
    print(f"predicted {row['predicted_ns']} ns, measured {measured} ns")
    assert row["predicted_ns"] == pytest.approx(measured, rel=0.1)


@pytest.mark.parametrize("name", REPLAYS)
def test_a_faster_kernel_is_predicted_within_ten_percent(runs, name):
    slow, fast = runs(f"fault-{name}-planted"), runs(f"fault-{name}-healthy")
    change = "range:backward=3" if name == "helper_thread" else "kernel:relax=3"
    (row,) = report(slow.directory, "--range", "loop", "--what-if", change)["what_if"]
    print(f"{name}: predicted {row['predicted_ns']} ns, measured {loop_time(fast)} ns")
    assert row["predicted_ns"] == pytest.approx(loop_time(fast), rel=0.1)
    assert slow.report["findings"] == fast.report["findings"] == []


@pytest.mark.parametrize(
    ("fault", "finding"),
    [("starved", "gpu_starved"), ("fp32", "tensor_cores_unused"), ("tiny", "tiny_kernels")],
)
def test_faults_in_pytorch_are_found_and_its_warm_up_is_none(runs, fault, finding):
    assert runs(f"torch-fault-{fault}").report["findings"][0]["id"] == finding
    healthy = runs("torch-fault-none")
    loop = report(healthy.directory, "--range", "Batch #")
    assert healthy.report["findings"] == loop["findings"] == []
    assert (loop["iterations"]["name"], loop["iterations"]["count"]) == ("Batch #", 30)
    assert loop["iterations"]["min_ns"] > 0


def test_tiny_kernels_are_found_and_numbered_ranges_are_the_iterations(runs):
    small = runs("case-lstm-small").report
    # On a slower host the launches hide what the small grids cost.
    found = {finding["id"] for finding in small["findings"]}
    assert {"tiny_kernels"} <= found <= {"small_grids", "tiny_kernels"}
    iterations = runs("case-training-serial").report["iterations"]
    assert (iterations["name"], iterations["count"]) == ("Batch #", 32)


@pytest.mark.parametrize("name", ["lstm", "jacobi", "training"])
def test_the_variants_of_a_case_study_compute_the_same(runs, name):
    sums = [float(runs(f"case-{name}-{one}").printed[0]["checksum"]) for one in CASES[name]]
    assert sums == pytest.approx([sums[0]] * len(sums), rel=1e-3)


def test_the_tutorial_shows_what_tcmpi_prints(tmp_path):
    for recording in (FIXTURES / "format-4").glob("gpu-case-*"):
        shutil.copytree(recording, tmp_path / recording.name.removeprefix("gpu-case-"))
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    shown = re.findall(r"^\$ tcmpi ((?:report|diff) .*)\n([^$`]*)", tutorial, re.MULTILINE)
    assert len(shown) >= 8
    for command, output in shown:
        printed = run(TCMPI, *shlex.split(command), cwd=tmp_path).stdout
        for part in output.split("...\n"):
            assert part in printed, command
