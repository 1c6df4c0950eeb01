"""Runs of any size that never happened, and what their merges must agree in."""

import hashlib
import json

import h5py
from harness import BUILD, run


def synthetic_run(directory, ranks, events):
    """Returns the true figures."""
    generator = BUILD / "bench" / "synthetic_run"
    return json.loads(run(generator, directory, f"--ranks={ranks}", f"--events={events}").stdout)


def content_of(path):
    """The attributes of a timeline, and a hash of each column."""
    content = {}

    def add(name, item):
        if isinstance(item, h5py.Dataset):
            content[name] = hashlib.sha256(item[...].tobytes()).hexdigest()

    with h5py.File(path) as file:
        file.visititems(add)
        return content | dict(file.attrs)
