"""The calls of same_exchange.c, through mpi4py. Run it with `python3 -m mpi4py`, which ends the
job where one rank fails."""

from array import array

import mpi4py

# Where ranks cannot read each other's memory, Open MPI 4 has no windows for several threads.
mpi4py.rc.thread_level = "funneled"
from mpi4py import MPI  # noqa: E402

RANKS, ROOM = 3, 16
WORLD = MPI.COMM_WORLD


def value(owner, index):
    return 100 * (owner + 1) + index


def integers(*values):
    return array("i", values)


def zeros(count):
    return integers(0) * count


rank = WORLD.Get_rank()
following, previous = (rank + 1) % RANKS, (rank + 2) % RANKS
mine = integers(*(value(rank, index) for index in range(ROOM)))
got = zeros(ROOM)


def first(count, buffer=mine):
    return [buffer, count, MPI.INT]


def came(count, owner):
    """Whether `got` holds just the first `count` values of `owner`. Clears it for the next step."""
    right = list(got) == [value(owner, index) if index < count else 0 for index in range(ROOM)]
    memoryview(got)[:] = zeros(ROOM)
    return right


def blocking():
    if rank == 0:
        WORLD.Send(first(1), 1, 1)
    elif rank == 1:
        WORLD.Recv(got, MPI.ANY_SOURCE, MPI.ANY_TAG)
        assert came(1, 0)
        WORLD.Ssend(first(2), 2, 2)
    else:
        status = MPI.Status()
        WORLD.Recv(got, MPI.ANY_SOURCE, MPI.ANY_TAG, status)
        assert came(2, 1)
        assert (status.Get_count(MPI.INT), status.source, status.tag) == (2, 1, 2)


def non_blocking():
    requests = [WORLD.Irecv(got, MPI.ANY_SOURCE, 3), WORLD.Isend(first(3), following, 3)]
    MPI.Request.Waitall(requests)
    assert came(3, previous)

    requests[1] = WORLD.Irecv(got, previous, MPI.ANY_TAG)
    WORLD.Send(first(4), following, 4)
    assert MPI.Request.Waitany(requests) == 1
    assert came(4, previous)
    requests[1] = WORLD.Irecv(got, previous, MPI.ANY_TAG)
    WORLD.Send(first(5), following, 5)
    statuses = [MPI.Status(), MPI.Status()]
    assert MPI.Request.Waitsome(requests, statuses) == [1]
    assert came(5, previous)
    assert statuses[0].tag == 5


def persistent():
    requests = [WORLD.Send_init(first(6), following, 6), WORLD.Recv_init(got, MPI.ANY_SOURCE, 6)]
    statuses = [MPI.Status(), MPI.Status()]
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests, statuses)
    assert came(6, previous)
    assert statuses[1].source == previous
    for step in (MPI.Prequest.Start, MPI.Prequest.Wait, MPI.Prequest.Free):
        for request in requests:
            step(request)
    assert came(6, previous)


def probed():
    request = WORLD.Isend(first(7), following, 7)
    WORLD.Mprobe(MPI.ANY_SOURCE, 7).Recv(got)
    request.Wait()
    assert came(7, previous)


def shifts():
    left = MPI.PROC_NULL if rank == 0 else previous
    right = MPI.PROC_NULL if rank == 2 else following
    WORLD.Sendrecv(first(8), right, 8, got, left, 8)
    assert came(0 if rank == 0 else 8, previous)
    got[:9] = mine[:9]
    WORLD.Sendrecv_replace(first(9, got), previous, 9, following, 9)
    assert came(9, following)


def from_bottom():
    absolute = MPI.INT.Create_hindexed([10], [MPI.Get_address(mine)]).Commit()
    WORLD.Sendrecv([MPI.BOTTOM, 1, absolute], following, 10, got, previous, 10)
    absolute.Free()
    assert came(10, previous)


def parts():
    part = WORLD.Split(rank % 2, -rank)
    part.Set_name("a part")
    assert part.Get_name() == "a part"
    if rank == 2:
        part.Send(first(11), 1, 11)
    if rank == 0:
        part.Recv(got, 0, 11)
        assert came(11, 2)

    between = part.Create_intercomm(0, WORLD, 2 if rank == 1 else 1, 99)
    if rank == 1:
        between.Send(first(12), 1, 12)
    if rank == 0:
        between.Recv(got, MPI.ANY_SOURCE, 12)
        assert came(12, 1)
    between.Bcast(first(3, mine if rank == 0 else got), [MPI.ROOT, 1, MPI.PROC_NULL][rank])
    assert came(3 if rank == 1 else 0, 0)
    between.Free()
    part.Free()


def in_place():
    sums = integers(rank, 1)
    WORLD.Allreduce(MPI.IN_PLACE, sums)
    assert sums == integers(3, 3)
    every = zeros(6)
    every[rank] = rank
    WORLD.Allgather(MPI.IN_PLACE, first(1, every))
    assert every[:3] == integers(0, 1, 2)
    if rank == 1:
        WORLD.Gatherv(MPI.IN_PLACE, [every, [1, 2, 3], [0, 1, 3], MPI.INT], 1)
        assert (every[0], every[1], every[5]) == (value(0, 0), 1, value(2, 2))
    else:
        WORLD.Gatherv(first(rank + 1), None, 1)


def with_many_types():
    types = [MPI.INT, MPI.TWOINT, MPI.INT]
    every = zeros(6)
    WORLD.Alltoallw(
        [mine, [1, 1, 1], [0, 0, 0], types], [every, [1, 1, 1], [0, 8, 16], [types[rank]] * RANKS]
    )
    assert every[4:] == integers(value(2, 0), value(2, 1) if rank == 1 else 0)


def in_the_background():
    WORLD.Ibcast(first(5, mine if rank == 2 else got), 2).Wait()
    assert came(0 if rank == 2 else 5, 2)


def along_a_line():
    line = WORLD.Create_cart([RANKS], [False], False)
    every = zeros(4)
    line.Neighbor_allgather(first(2), first(2, every))
    assert every[1] == (0 if rank == 0 else value(previous, 1))
    assert every[3] == (0 if rank == 2 else value(following, 1))
    line.Free()


def between_fences(window, exposed):
    window.Fence()
    window.Put(first(2), following, 8)
    window.Put(first(2), MPI.PROC_NULL, 8)
    window.Get(first(3, got), following, 0)
    window.Accumulate(first(4), following, 10)
    window.Fence(MPI.MODE_NOSUCCEED)
    assert came(3, following)
    assert exposed[9] == value(previous, 1)
    assert exposed[13] == value(rank, 13) + value(previous, 3)


def under_a_lock(window):
    expected, added_to, swapped = integers(value(following, 15)), zeros(1), zeros(1)
    window.Lock(following, MPI.LOCK_SHARED)
    window.Fetch_and_op(first(1), added_to, following, 14)
    window.Compare_and_swap(first(1), expected, swapped, following, 15)
    window.Get_accumulate(first(5), first(5, got), following, 0, MPI.NO_OP)
    window.Flush(following)
    assert came(5, following)
    assert (added_to[0], swapped) == (value(following, 14), expected)
    window.Rget(first(6, got), following, 0).Wait()
    window.Unlock(following)
    assert came(6, following)


def one_sided():
    exposed = mine[:]
    window = MPI.Win.Create(exposed, exposed.itemsize, comm=WORLD)
    between_fences(window, exposed)
    under_a_lock(window)
    window.Free()


def through_a_file():
    file = MPI.File.Open(WORLD, "exchange.dat", MPI.MODE_CREATE | MPI.MODE_WRONLY)
    file.Write_at_all(16 * rank, first(4))
    file.Close()
    WORLD.Barrier()
    file = MPI.File.Open(WORLD, "exchange.dat", MPI.MODE_RDONLY)
    file.Read_at(16 * following, first(2, got))
    assert came(2, following)
    file.Iread_at(16 * previous, first(3, got)).Wait()
    assert came(3, previous)
    file.Close()


start = MPI.Wtime()
blocking()
non_blocking()
persistent()
probed()
shifts()
from_bottom()
parts()
in_place()
with_many_types()
in_the_background()
along_a_line()
one_sided()
through_a_file()
assert 0 < MPI.Wtime() - start < 240
