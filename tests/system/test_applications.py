"""Debian's own builds of LAMMPS, HPC Challenge, ScaLAPACK and GROMACS, and the example solver."""

import re
import shutil
from pathlib import Path

import pytest
from harness import SOLVER, calls, installed, mpirun, record, report, run, traffic, warnings
from mpis import system_mpis

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def assert_all_matched(result, more_than=1000):
    assert result["run"]["complete"], warnings(result)
    assert result["messages"]["matched"] > more_than
    assert result["messages"]["unmatched"] == result["messages"]["backwards"] == 0
    assert all(row["unmatched"] == 0 for row in result["collectives"])


def thermodynamics(output):
    return re.search(r"^ *Step .*?^(?=Loop time)", output, re.DOTALL | re.MULTILINE)[0]


def monitored_traffic(directory):
    """Open MPI's own count of the program's messages."""
    pairs = {}
    for path in directory.glob("monitor.*.prof"):
        for line in re.findall(
            r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", path.read_text(), re.MULTILINE
        ):
            sender, receiver, size, count = map(int, line)
            pairs[sender, receiver] = (count, size)
    return pairs


def test_lammps_computes_the_same_and_its_traffic_is_what_open_mpi_counts(tmp_path):
    lammps = [installed("lmp"), "-in", MELT, "-log", "none"]
    monitoring = {
        "OMPI_MCA_pml_monitoring_enable": "2",
        "OMPI_MCA_pml_monitoring_enable_output": "3",
        "OMPI_MCA_pml_monitoring_filename": str(tmp_path / "monitor"),
    }
    bare = run(*mpirun(4), *lammps, cwd=tmp_path, env=monitoring).stdout
    recorded = record(tmp_path / "run", 4, *lammps, cwd=tmp_path).stdout
    assert thermodynamics(recorded) == thermodynamics(bare)
    result = report(tmp_path / "run")
    assert_all_matched(result)
    assert traffic(result) == monitored_traffic(tmp_path)


def test_hpcc_verifies_with_the_same_residuals(tmp_path):
    def results(name, launch):
        directory = tmp_path / name
        directory.mkdir()
        shutil.copy(HPCC_INPUT, directory / "hpccinf.txt")
        launch(directory)
        output = (directory / "hpccoutf.txt").read_text()
        assert "FAILED" not in output
        keys = r"Success|HPL_[A-Z]norm\w+|PTRANS_residual|MPIFFT_maxErr|MPIRandomAccess\w*_Errors"
        return dict(re.findall(rf"^({keys})=(.*)", output, re.MULTILINE))

    hpcc = installed("hpcc")
    bare = results("bare", lambda cwd: run(*mpirun(4), hpcc, cwd=cwd))
    recorded = results("recorded", lambda cwd: record(tmp_path / "run", 4, hpcc, cwd=cwd))
    assert recorded["Success"] == "1"
    assert len(recorded) >= 10
    assert recorded == bare
    result = report(tmp_path / "run")
    assert_all_matched(result)
    assert calls(result)["MPI_Cancel"] > 0


def jacobi_residual(size, iterations):
    grid = [[1.0] + [0.0] * (size + 1) for _ in range(size + 2)]
    inside = [(row, column) for row in range(1, size + 1) for column in range(1, size + 1)]
    for _ in range(iterations):
        old = [row[:] for row in grid]
        for y, x in inside:
            grid[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4
    return sum((grid[y][x] - old[y][x]) ** 2 for y, x in inside) ** 0.5


@pytest.mark.parametrize("options", [[], ["--uneven"], ["--overlap", "--weight", 1.5]])
def test_the_solver_solves_however_it_is_split(tmp_path, options):
    output = record(tmp_path, 8, SOLVER, "--size", 40, "--iterations", 30, *options).stdout
    residual = float(re.search(r"residual (\S+)", output)[1])
    assert residual == pytest.approx(jacobi_residual(40, 30), rel=1e-8)
    neighbours = [(rank, rank + 1) for rank in range(7)] + [(rank + 1, rank) for rank in range(7)]
    assert traffic(report(tmp_path)) == dict.fromkeys(neighbours, (30, 30 * 42 * 8))


# The testers read one list of values a line: sizes, block sizes, the 2 x 2 grid and a threshold.
SCALAPACK_INPUTS = {
    "xdlu": ("LU.dat", [1, 24, 24, 1, 4, 1, 2, 1, 2, 1, 2, 2, "{threshold}", "F"]),
    "xdqr": ("QR.dat", [2, "'QR' 'LQ'", 1, 12, 10, 1, 3, 3, 1, 2, 2, "{threshold}"]),
}


def write_scalapack_input(directory, tester, threshold):
    name, values = SCALAPACK_INPUTS[tester]
    to_stdout = ["'title'", "'machine'", "'no output file'", 6]
    text = "".join(f"{line}\n" for line in to_stdout + values)
    (directory / name).write_text(text.format(threshold=threshold))


def scalapack_residuals(output):
    return re.findall(r"(?:^\|\|.*|FAILED) +(\d\.\d\S*) *$", output, re.MULTILINE)


@pytest.mark.parametrize("mpi", system_mpis(), ids=lambda mpi: mpi.name)
@pytest.mark.parametrize("tester", SCALAPACK_INPUTS)
def test_scalapack_passes_with_the_same_residuals(tmp_path, mpi, tester):
    path = next(Path("/usr/lib").glob(f"*/scalapack/{mpi.family}-tests/{tester}"), None)
    if path is None:
        pytest.skip("scalapack-mpi-test is not installed")
    write_scalapack_input(tmp_path, tester, 5.0)
    output = mpi.record(tmp_path / "run", 4, path, cwd=tmp_path).stdout
    assert set(re.findall("PASSED|FAILED|BYPASS", output)) == {"PASSED"}
    assert_all_matched(report(tmp_path / "run"), more_than=50)

    # xdlu prints its residuals only where they are over the threshold.
    write_scalapack_input(tmp_path, tester, "1e-30")
    bare = scalapack_residuals(mpi.run(4, path, cwd=tmp_path).stdout)
    assert bare
    assert (
        scalapack_residuals(mpi.record(tmp_path / "strict", 4, path, cwd=tmp_path).stdout) == bare
    )


WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""

DYNAMICS = """nsteps = 40
dt = 0.002
coulombtype = PME
rcoulomb = 0.8
rvdw = 0.8
nstcalcenergy = 10
nstenergy = 10
gen-vel = yes
gen-seed = 1
"""


def prepare_water(directory):
    (directory / "topol.top").write_text(WATER)
    (directory / "grompp.mdp").write_text(DYNAMICS)
    gmx = installed("gmx")
    # Whole copies of the relaxed box that GROMACS brings, so that no molecules clash.
    box = [1.86206 * copies for copies in (2, 2, 1)]
    run(gmx, "solvate", "-cs", "-box", *box, "-o", "conf.gro", "-p", cwd=directory)
    run(gmx, "grompp", cwd=directory)


def test_gromacs_moves_water_the_same_to_the_last_bit(tmp_path):
    mdrun = [installed("gmx_mpi"), "mdrun", "-s", "topol.tpr", "-reprod", "-ntomp", 1, "-npme", 1]
    prepare_water(tmp_path)
    run(*mpirun(4), *mdrun, "-deffnm", "bare", cwd=tmp_path)
    record(tmp_path / "run", 4, *mdrun, "-deffnm", "recorded", cwd=tmp_path)
    assert "grid 3 x 1 x 1, separate PME ranks 1" in (tmp_path / "recorded.log").read_text()
    for output in "edr", "gro":
        bare, recorded = (tmp_path / f"{name}.{output}" for name in ("bare", "recorded"))
        assert recorded.read_bytes() == bare.read_bytes()
    assert_all_matched(report(tmp_path / "run"), more_than=500)
