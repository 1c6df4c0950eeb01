"""Each part measures one cost and gives its tables."""

from . import inside, lammps, memory, start, wall

PARTS = {
    "wall": wall.measure,
    "inside": inside.measure,
    "start": start.measure,
    "lammps": lammps.measure,
    "memory": memory.measure,
}
