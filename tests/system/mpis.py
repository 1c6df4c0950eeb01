"""The MPIs on this machine, and tests/programs built with each of them."""

import hashlib
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from files import timeline
from harness import BUILD, ROOT, TCMPI, report, run, warnings

PROGRAMS = ROOT / "tests" / "programs"


@dataclass(frozen=True)
class Language:
    wrapper: str
    compiler: str
    variable: str
    flags: tuple = ()


C = Language("mpicc", "gcc", "CC")
CXX = Language("mpicxx", "g++", "CXX", ("-std=c++20", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"))
FORTRAN = Language("mpif90", "gfortran", "FC")
LANGUAGES = {".c": C, ".cpp": CXX, ".f90": FORTRAN, ".F90": FORTRAN}


@dataclass(frozen=True)
class Mpi:
    name: str
    family: str
    standard: tuple
    directory: Path
    suffix: str
    env: dict = field(compare=False)

    def tool(self, name):
        return self.directory / (name + self.suffix)

    def launch(self, ranks):
        options = ["--oversubscribe"] if self.family == "openmpi" else []
        return [self.tool("mpirun"), *options, "-n", ranks]

    def run(self, ranks, *command, env=None, **options):
        """With 0 ranks, the program runs without mpirun."""
        launch = self.launch(ranks) if ranks else []
        return run(*launch, *command, env={**self.env, **(env or {})}, **options)

    def record(self, directory, ranks, *command, **options):
        return self.run(ranks, TCMPI, "-o", directory, *command, **options)

    def build(self, *sources, flags=()):
        """The program made of these files of tests/programs, in the language of the first."""
        paths = [PROGRAMS / source for source in sources]
        variant = hashlib.sha256(repr((sources, tuple(flags))).encode()).hexdigest()[:8]
        target = BUILD / "tests" / "built" / self.name / variant / paths[0].stem
        inputs = [*paths, *PROGRAMS.rglob("*.h"), *PROGRAMS.rglob("*.hpp")]
        if not target.exists() or any(modified(path) > modified(target) for path in inputs):
            self.compile(paths, flags, target)
        return target

    def compile(self, paths, flags, target):
        language = LANGUAGES[paths[0].suffix]
        wrapper = self.tool(language.wrapper)
        if not wrapper.exists() or shutil.which(language.compiler) is None:
            pytest.skip(f"{self.name} needs {wrapper.name} and {language.compiler}")
        target.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted build must not pass for a fresh one.
        unfinished = target.with_suffix(".unfinished")
        command = [wrapper, "-g", "-O1", *language.flags, *paths, *flags, "-o", unfinished]
        result = run(*command, env={**self.env, "LC_ALL": "C"}, cwd=target.parent, status=None)
        if unreadable := re.search(r"Cannot (open|read) module file .mpi.*", result.stderr):
            pytest.skip(f"{self.name}: {unreadable[0]}")
        assert result.returncode == 0, result.stderr
        unfinished.replace(target)


def modified(path):
    return path.stat().st_mtime_ns


def describe(mpicc, env):
    """The MPI of this wrapper, as its mpi.h has it."""
    header = run(mpicc, "-E", "-dM", "-x", "c", "-", stdin="#include <mpi.h>\n", env=env).stdout
    macros = dict(re.findall(r"^#define (\w+) (.*)", header, re.MULTILINE))
    if "OPEN_MPI" in macros:
        family, release = "openmpi", [macros["OMPI_MAJOR_VERSION"], macros["OMPI_MINOR_VERSION"]]
    else:
        family, release = "mpich", re.findall(r"\d+", macros["MPICH_VERSION"])[:2]
    standard = (int(macros["MPI_VERSION"]), int(macros["MPI_SUBVERSION"]))
    return Mpi(f"{family}-{'.'.join(release)}", family, standard, mpicc.parent, mpicc.suffix, env)


def system_mpis():
    def found(*names):
        return [Path(path) for path in map(shutil.which, names) if path]

    # Ubuntu turns off the component that makes windows where ranks cannot read each other's memory.
    env = {"OMPI_MCA_osc": "^ucx"}
    compilers = found("mpicc.openmpi", "mpicc.mpich") or found("mpicc")
    return [describe(mpicc, env) for mpicc in compilers]


def added_mpis():
    """Those in BUILD/mpi. conda's wrappers would call compilers that are not installed."""
    env = {
        f"{prefix}_{language.variable}": language.compiler
        for prefix in ("OMPI", "MPICH")
        for language in LANGUAGES.values()
    }
    # All ranks are on one host, and looking for networks takes Open MPI 5 a second each time.
    env |= {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "^tcp,uct,ofi", "OMPI_MCA_osc": "^ucx"}
    return [describe(mpicc, env) for mpicc in sorted(BUILD.glob("mpi/*/bin/mpicc"))]


def record_whole(mpi, directory, source, scenario, ranks=2, more=(), **options):
    """The report and the timeline of a run in which everything must have matched."""
    mpi.record(directory, ranks, mpi.build(source), scenario, *more, **options)
    result = report(directory)
    assert result["run"]["complete"], warnings(result)
    assert result["messages"]["unmatched"] == result["messages"]["backwards"] == 0
    assert all(row["unmatched"] == 0 for row in result["collectives"])
    return result, timeline(directory)


ALL = system_mpis() + added_mpis()
each_mpi = pytest.mark.parametrize("mpi", ALL, ids=lambda mpi: mpi.name)
