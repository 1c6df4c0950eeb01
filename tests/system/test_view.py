"""`tcmpi view` as a server, and when report.html is written. tests/browser has the page."""

import contextlib
import csv
import http.client
import io
import json
import re
import shutil
import struct
from pathlib import Path

import h5py
import pytest
from harness import FIXTURES, SOLVER, TCMPI, finish, record, report, run, start
from hostile import MARKUP, TEMPLATE, hostile_run


class Server:
    def __init__(self, process, printed):
        self.process = process
        self.printed = printed
        port, self.token = re.search(r"http://127\.0\.0\.1:(\d+)/\?token=(\w+)", printed).groups()
        self.port = int(port)

    def ask(self, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        with contextlib.closing(connection):
            method = "GET" if body is None else "POST"
            connection.request(method, path.replace("TOKEN", self.token), body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()

    def contents(self):
        return contents_of(self.ask("/?token=TOKEN")[1].decode())

    def pages(self, address, size, shift=-1):
        return self.ask("/pages?token=TOKEN", struct.pack("<5d", address, size, 0, 1e15, shift))


def contents_of(html):
    return json.loads(re.search(r'id="contents">(.*?)</script>', html, re.DOTALL)[1])


@contextlib.contextmanager
def serving(*words, **options):
    process = start(TCMPI, "view", *words, **options)
    try:
        printed = "".join(process.stdout.readline() for _ in range(5))
        if not printed:
            error = process.stderr.read()
            assert "built without" in error, error
            pytest.skip(error)
        yield Server(process, printed)
    finally:
        process.terminate()
        finish(process, status=None)


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(FIXTURES / "format-3" / "gpu-halos-nccl", tmp_path / "run")


def first_root(server):
    return server.contents()["ranks"][1]["lanes"][0][4:6]


def test_it_listens_on_loopback_alone_and_prints_the_tunnel(directory):
    with serving(directory, env={"SLURM_SUBMIT_HOST": "login1"}) as server:
        sockets = [
            line.split()[1]
            for table in ("tcp", "tcp6")
            if Path(f"/proc/net/{table}").exists()
            for line in Path(f"/proc/net/{table}").read_text().splitlines()
            if line.split()[3] == "0A" and line.split()[1].endswith(f":{server.port:04X}")
        ]
        assert sockets == [f"0100007F:{server.port:04X}"]
        tunnel = rf"ssh -N -L {server.port}:127\.0\.0\.1:{server.port} -J \S+@login1 \S+@\S+\n"
        assert re.search(tunnel, server.printed)
        assert server.token not in Path(f"/proc/{server.process.pid}/cmdline").read_text()
        error = run(TCMPI, "view", directory, "--port", server.port, status=1).stderr
        assert f"127.0.0.1:{server.port}: Address already in use" in error


def test_nothing_is_served_without_the_token_and_nothing_but_the_run_with_it(directory):
    (directory / "secret.txt").write_text("secret")
    with serving(directory) as server, serving(directory) as other:
        assert len(server.token) == 32
        wish = struct.pack("<5d", *first_root(server), 0, 0, 63)
        for token in ("", "?token=", f"?token={other.token}", f"?token={server.token[:-1]}"):
            assert server.ask(f"/{token}")[0] == server.ask(f"/pages{token}", wish)[0] == 403
        for path in ("/secret.txt", "/timeline.h5", "/report.html", "/../run/secret.txt", "/pages"):
            assert server.ask(f"{path}?token=TOKEN") == (404, b"")
        assert server.ask("/pages?token=TOKEN", wish)[0] == 200


def test_bad_requests_are_refused_and_the_server_goes_on(directory):
    with serving(directory) as server:
        address, size = first_root(server)
        for place in [(address + 1, size), (address, size - 1), (0, 1e15), (3e18, 8), (address, 0)]:
            assert server.pages(*place)[0] == 404
        for place in [(-1, size), (address, float("nan")), (float("inf"), size)]:
            assert server.pages(*place)[0] == 400
        assert server.ask("/pages?token=TOKEN", b"short")[0] == 400
        assert server.ask("/?token=TOKEN", headers={"Range": "bytes=5-999999999"})[0] >= 400
        status, body = server.pages(address, size)
        assert (status, len(body) > size) == (200, True)


def test_a_damaged_page_is_not_served(directory):
    run(TCMPI, "merge", directory)
    with h5py.File(directory / "timeline.h5", "r+") as file:
        file["derived/viewer_pages/0"][:] ^= 1
    with serving(directory) as server:
        status, body = server.pages(*first_root(server))
        assert (status, b"damaged" in body) == (404, True)


def test_a_merge_meanwhile_does_not_disturb_it(directory):
    with serving(directory) as server:
        before = server.pages(*first_root(server))
        (directory / "rank-1.h5").unlink()
        run(TCMPI, "merge", directory)
        assert server.pages(*first_root(server)) == before


def test_a_timeline_without_the_viewers_part_gets_it_once_and_keeps_its_tables(directory):
    expected = report(directory, "--ranks", "0-1")
    assert not (directory / "report.html").exists()
    with serving(directory):
        written = (directory / "timeline.h5").stat().st_mtime_ns
    with serving(directory) as server:
        stored = contents_of((directory / "report.html").read_text())
        assert server.contents()["summary"] == stored["summary"]
    assert (directory / "timeline.h5").stat().st_mtime_ns == written
    assert report(directory, "--ranks", "0-1") == expected


@pytest.mark.parametrize("name", sorted(FIXTURES.glob("*/*-timeline.h5")), ids=lambda p: p.name)
def test_a_timeline_of_any_release_is_served_and_left_as_it_is(tmp_path, name):
    path = Path(shutil.copy(name, tmp_path / "timeline.h5"))
    (scratch := tmp_path / "scratch").mkdir()
    for target in (path, tmp_path):
        with serving(target, "--scratch", scratch) as server:
            assert len(server.contents()["ranks"]) == 1 + report(path)["run"]["ranks"]
            assert server.pages(*first_root(server))[0] == 200
            assert sorted(tmp_path.rglob("*")) == [scratch, path]
    assert path.read_bytes() == name.read_bytes()


def test_what_is_no_run_is_refused_at_once(tmp_path):
    (tmp_path / "text").write_text("text")
    for target, cause in [("absent", "No such file"), ("text", "is not an HDF5 file")]:
        error = run(TCMPI, "view", tmp_path / target, status=1).stderr
        assert cause in error or "built without" in error
    run(TCMPI, "view", tmp_path, "--port", 70000, status=2)


def test_a_job_leaves_report_html_and_force_replaces_it(tmp_path):
    for ranks in (2, 1):
        summary = record(tmp_path, ranks, "--force", SOLVER, "--iterations", 2).stderr
        assert f"in a browser: {tmp_path}/report.html\n" in summary
        assert len(contents_of((tmp_path / "report.html").read_text())["ranks"]) == 1 + ranks
    record(tmp_path, 1, "--force", "--no-merge", SOLVER, "--iterations", 2)
    assert not (tmp_path / "report.html").exists()


def test_a_report_html_never_outlasts_the_timeline_that_it_tells_of(directory):
    report(directory)
    assert (directory / "report.html").exists()
    (directory / "rank-2.h5").unlink()
    assert "tcmpi merge" in run(TCMPI, "audit", directory).stderr
    assert not (directory / "report.html").exists()


def test_the_users_own_report_html_is_kept(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    for _ in range(2):
        summary = record(tmp_path, 1, "--force", SOLVER, "--iterations", 2).stderr
        assert "is not tcmpi's and is kept" in summary
        assert "in a browser" not in summary
    assert (tmp_path / "report.html").read_text() == "mine"


def test_hostile_names_stay_text_on_the_terminal_in_json_and_in_csv(tmp_path):
    directory = hostile_run(tmp_path / "run")
    other = shutil.copytree(FIXTURES / "format-1" / "gpu-even", tmp_path / "other")
    for command in (["merge"], ["report", "--top", 0], ["audit"], ["diff", other], ["status"]):
        # The harness reads UTF-8 strictly.
        result = run(TCMPI, *command, directory)
        assert not re.search("[\0-\t\v-\x1f\u202e]", result.stdout + result.stderr), command
    for table in ("kernels", "ranges"):
        assert {MARKUP.decode(), TEMPLATE.decode()} < {r["name"] for r in report(directory)[table]}
        text = run(TCMPI, "report", directory, "--csv", table).stdout
        names = sorted(row["name"][:5] for row in csv.DictReader(io.StringIO(text)))
        assert names == ["'=cmd", "</scr", r"\x1b[", "void "]
