! The calls of same_exchange.c, through mpif.h, or with -DUSE_MPI or -DUSE_MPI_F08 through that
! module. The argument `error` or `section` runs a case that only Fortran has instead.
#ifdef USE_MPI_F08
#define HANDLE(name) type(name)
#define STATUS_TYPE type(MPI_Status)
#define STATUSES_TYPE type(MPI_Status), dimension(2)
#define FIELD(status, name) status%name
#define FIELD_AT(statuses, index, name) statuses(index)%name
#define IERROR
#define ONLY_IERROR
#else
#define HANDLE(name) integer
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#define STATUSES_TYPE integer, dimension(MPI_STATUS_SIZE, 2)
#define FIELD(status, name) status(name)
#define FIELD_AT(statuses, index, name) statuses(name, index)
#define IERROR , ierror
#define ONLY_IERROR ierror
#endif
#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) call require(condition, __LINE__)

program same_exchange
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_MPI_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer, parameter :: ranks = 3, room = 16, aint = MPI_ADDRESS_KIND, offset = MPI_OFFSET_KIND
  integer :: rank, next, previous
  ! Volatile, since MPI uses these in calls that do not name them.
  integer, volatile :: mine(0:room - 1), got(0:room - 1) = 0, exposed(0:room - 1)
  integer, volatile :: ierror = MPI_SUCCESS
  character(len=16) :: scenario

  call MPI_Init(ONLY_IERROR)
  call MPI_Comm_rank(WORLD, rank IERROR)
  next = mod(rank + 1, ranks)
  previous = mod(rank + 2, ranks)
  mine = values(rank)
  call get_command_argument(1, scenario)
  select case (scenario)
  case ('error')
    call to_no_such_rank()
  case ('section')
    call array_section()
  case default
    call exchange()
  end select
  call MPI_Finalize(ONLY_IERROR)

contains

  subroutine require(condition, line)
    logical, intent(in) :: condition
    integer, intent(in) :: line
    if (condition .and. ierror == MPI_SUCCESS) return
    write (0, '(a, i0, a, i0, a)') 'rank ', rank, ': the check on line ', line, ' has failed'
    call MPI_Abort(WORLD, 99 IERROR)
  end subroutine

  pure integer function value(owner, index)
    integer, intent(in) :: owner, index
    value = 100 * (owner + 1) + index
  end function

  pure function values(owner)
    integer, intent(in) :: owner
    integer :: values(room), i
    values = [(value(owner, i), i = 0, room - 1)]
  end function

  ! Whether `got` holds just the first `count` values of `owner`. Clears it for the next step.
  logical function came(count, owner)
    integer, intent(in) :: count, owner
    integer :: expected(room)
    expected = values(owner)
    expected(count + 1:) = 0
    came = all(got == expected)
    got = 0
  end function

  subroutine exchange()
    double precision :: start, elapsed
    start = MPI_Wtime()
    call blocking()
    call non_blocking()
    call persistent()
    call probed()
    call shifts()
    call from_bottom()
    call parts()
    call in_place()
    call with_many_types()
    call in_the_background()
    call along_a_line()
    call one_sided()
    call through_a_file()
    elapsed = MPI_Wtime() - start
    REQUIRE(elapsed > 0 .and. elapsed < 240)
  end subroutine

  subroutine blocking()
    STATUS_TYPE :: status
    integer :: count
    if (rank == 0) then
      call MPI_Send(mine, 1, MPI_INTEGER, 1, 1, WORLD IERROR)
    else if (rank == 1) then
      call MPI_Recv(got, room, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &
                    MPI_STATUS_IGNORE IERROR)
      REQUIRE(came(1, 0))
      call MPI_Ssend(mine, 2, MPI_INTEGER, 2, 2, WORLD IERROR)
    else
      call MPI_Recv(got, room, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, status IERROR)
      call MPI_Get_count(status, MPI_INTEGER, count IERROR)
      REQUIRE(came(2, 1))
      REQUIRE(count == 2 .and. FIELD(status, MPI_SOURCE) == 1 .and. FIELD(status, MPI_TAG) == 2)
    end if
  end subroutine

  subroutine non_blocking()
    HANDLE(MPI_Request) :: requests(2)
    STATUSES_TYPE :: statuses
    integer :: done, indices(2)
    call MPI_Irecv(got, room, MPI_INTEGER, MPI_ANY_SOURCE, 3, WORLD, requests(1) IERROR)
    call MPI_Isend(mine, 3, MPI_INTEGER, next, 3, WORLD, requests(2) IERROR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
    REQUIRE(came(3, previous))

    ! The indices go unchecked: MPICH 4.0's mpi_f08 counts them from 0.
    call MPI_Irecv(got, room, MPI_INTEGER, previous, MPI_ANY_TAG, WORLD, requests(2) IERROR)
    call MPI_Send(mine, 4, MPI_INTEGER, next, 4, WORLD IERROR)
    call MPI_Waitany(2, requests, indices(1), MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(4, previous))
    call MPI_Irecv(got, room, MPI_INTEGER, previous, MPI_ANY_TAG, WORLD, requests(2) IERROR)
    call MPI_Send(mine, 5, MPI_INTEGER, next, 5, WORLD IERROR)
    call MPI_Waitsome(2, requests, done, indices, statuses IERROR)
    REQUIRE(came(5, previous))
    REQUIRE(done == 1 .and. FIELD_AT(statuses, 1, MPI_TAG) == 5)
  end subroutine

  subroutine persistent()
    HANDLE(MPI_Request) :: requests(2)
    STATUSES_TYPE :: statuses
    call MPI_Send_init(mine, 6, MPI_INTEGER, next, 6, WORLD, requests(1) IERROR)
    call MPI_Recv_init(got, room, MPI_INTEGER, MPI_ANY_SOURCE, 6, WORLD, requests(2) IERROR)
    call MPI_Startall(2, requests IERROR)
    call MPI_Waitall(2, requests, statuses IERROR)
    REQUIRE(came(6, previous))
    REQUIRE(FIELD_AT(statuses, 2, MPI_SOURCE) == previous)
    call MPI_Start(requests(1) IERROR)
    call MPI_Start(requests(2) IERROR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE IERROR)
    call MPI_Request_free(requests(1) IERROR)
    call MPI_Request_free(requests(2) IERROR)
    REQUIRE(came(6, previous))
  end subroutine

  subroutine probed()
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Message) :: message
    call MPI_Isend(mine, 7, MPI_INTEGER, next, 7, WORLD, request IERROR)
    call MPI_Mprobe(MPI_ANY_SOURCE, 7, WORLD, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Mrecv(got, room, MPI_INTEGER, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(7, previous))
  end subroutine

  subroutine shifts()
    integer :: left, right
    left = merge(MPI_PROC_NULL, previous, rank == 0)
    right = merge(MPI_PROC_NULL, next, rank == 2)
    call MPI_Sendrecv(mine, 8, MPI_INTEGER, right, 8, got, room, MPI_INTEGER, left, 8, WORLD, &
                      MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(merge(0, 8, rank == 0), previous))
    got(:8) = mine(:8)
    call MPI_Sendrecv_replace(got, 9, MPI_INTEGER, previous, 9, next, 9, WORLD, &
                              MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(9, next))
  end subroutine

  subroutine from_bottom()
    integer(aint) :: addresses(1)
    HANDLE(MPI_Datatype) :: absolute
    call MPI_Get_address(mine, addresses(1) IERROR)
    call MPI_Type_create_hindexed(1, [10], addresses, MPI_INTEGER, absolute IERROR)
    call MPI_Type_commit(absolute IERROR)
    call MPI_Sendrecv(MPI_BOTTOM, 1, absolute, next, 10, got, room, MPI_INTEGER, previous, 10, &
                      WORLD, MPI_STATUS_IGNORE IERROR)
    call MPI_Type_free(absolute IERROR)
    REQUIRE(came(10, previous))
  end subroutine

  subroutine parts()
    HANDLE(MPI_Comm) :: part, between
    character(len=MPI_MAX_OBJECT_NAME) :: name
    integer :: length
    call MPI_Comm_split(WORLD, mod(rank, 2), -rank, part IERROR)
    call MPI_Comm_set_name(part, 'a part' IERROR)
    call MPI_Comm_get_name(part, name, length IERROR)
    REQUIRE(length == 6 .and. name == 'a part')
    if (rank == 2) call MPI_Send(mine, 11, MPI_INTEGER, 1, 11, part IERROR)
    if (rank == 0) call MPI_Recv(got, room, MPI_INTEGER, 0, 11, part, MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(merge(11, 0, rank == 0), 2))

    call MPI_Intercomm_create(part, 0, WORLD, merge(2, 1, rank == 1), 99, between IERROR)
    if (rank == 0) then
      call MPI_Recv(got, room, MPI_INTEGER, MPI_ANY_SOURCE, 12, between, MPI_STATUS_IGNORE IERROR)
      REQUIRE(came(12, 1))
      call MPI_Bcast(mine, 3, MPI_INTEGER, MPI_ROOT, between IERROR)
    else
      if (rank == 1) call MPI_Send(mine, 12, MPI_INTEGER, 1, 12, between IERROR)
      call MPI_Bcast(got, 3, MPI_INTEGER, merge(1, MPI_PROC_NULL, rank == 1), between IERROR)
    end if
    REQUIRE(came(merge(3, 0, rank == 1), 0))
    call MPI_Comm_free(between IERROR)
    call MPI_Comm_free(part IERROR)
  end subroutine

  subroutine in_place()
    integer, parameter :: counts(ranks) = [1, 2, 3], places(ranks) = [0, 1, 3]
    integer :: sums(2), every(0:5)
    sums = [rank, 1]
    call MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INTEGER, MPI_SUM, WORLD IERROR)
    REQUIRE(all(sums == 3))
    every = 0
    every(rank) = rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, every, 1, MPI_INTEGER, WORLD IERROR)
    REQUIRE(every(1) == 1 .and. every(2) == 2)
    if (rank == 1) then
      call MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, every, counts, places, MPI_INTEGER, 1, &
                       WORLD IERROR)
      REQUIRE(every(0) == value(0, 0) .and. every(1) == 1 .and. every(5) == value(2, 2))
    else
      call MPI_Gatherv(mine, rank + 1, MPI_INTEGER, every, counts, places, MPI_INTEGER, 1, &
                       WORLD IERROR)
    end if
  end subroutine

  subroutine with_many_types()
    integer, parameter :: ones(ranks) = 1, zeros(ranks) = 0, places(ranks) = [0, 8, 16]
    HANDLE(MPI_Datatype) :: out(ranks), in(ranks)
    integer :: every(0:5)
    out = [MPI_INTEGER, MPI_2INTEGER, MPI_INTEGER]
    in = out(rank + 1)
    every = 0
    call MPI_Alltoallw(mine, ones, zeros, out, every, ones, places, in, WORLD IERROR)
    REQUIRE(every(4) == value(2, 0) .and. every(5) == merge(value(2, 1), 0, rank == 1))
  end subroutine

  subroutine in_the_background()
    HANDLE(MPI_Request) :: request
    if (rank == 2) got(:4) = mine(:4)
    call MPI_Ibcast(got, 5, MPI_INTEGER, 2, WORLD, request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(5, 2))
  end subroutine

  subroutine along_a_line()
    HANDLE(MPI_Comm) :: line
    integer :: every(0:3)
    every = 0
    call MPI_Cart_create(WORLD, 1, [ranks], [.false.], .false., line IERROR)
    call MPI_Neighbor_allgather(mine, 2, MPI_INTEGER, every, 2, MPI_INTEGER, line IERROR)
    REQUIRE(every(1) == merge(0, value(previous, 1), rank == 0))
    REQUIRE(every(3) == merge(0, value(next, 1), rank == 2))
    call MPI_Comm_free(line IERROR)
  end subroutine

  subroutine between_fences(window)
    HANDLE(MPI_Win), intent(in) :: window
    call MPI_Win_fence(0, window IERROR)
    call MPI_Put(mine, 2, MPI_INTEGER, next, 8_aint, 2, MPI_INTEGER, window IERROR)
    call MPI_Put(mine, 2, MPI_INTEGER, MPI_PROC_NULL, 8_aint, 2, MPI_INTEGER, window IERROR)
    call MPI_Get(got, 3, MPI_INTEGER, next, 0_aint, 3, MPI_INTEGER, window IERROR)
    call MPI_Accumulate(mine, 4, MPI_INTEGER, next, 10_aint, 4, MPI_INTEGER, MPI_SUM, window IERROR)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, window IERROR)
    REQUIRE(came(3, next))
    REQUIRE(exposed(9) == value(previous, 1))
    REQUIRE(exposed(13) == value(rank, 13) + value(previous, 3))
  end subroutine

  subroutine under_a_lock(window)
    HANDLE(MPI_Win), intent(in) :: window
    HANDLE(MPI_Request) :: request
    integer, volatile :: expected, added_to, swapped
    expected = value(next, 15)
    call MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window IERROR)
    call MPI_Fetch_and_op(mine, added_to, MPI_INTEGER, next, 14_aint, MPI_SUM, window IERROR)
    call MPI_Compare_and_swap(mine, expected, swapped, MPI_INTEGER, next, 15_aint, window IERROR)
    call MPI_Get_accumulate(mine, 5, MPI_INTEGER, got, 5, MPI_INTEGER, next, 0_aint, 5, &
                            MPI_INTEGER, MPI_NO_OP, window IERROR)
    call MPI_Win_flush(next, window IERROR)
    REQUIRE(came(5, next))
    REQUIRE(added_to == value(next, 14) .and. swapped == expected)
    call MPI_Rget(got, 6, MPI_INTEGER, next, 0_aint, 6, MPI_INTEGER, window, request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    call MPI_Win_unlock(next, window IERROR)
    REQUIRE(came(6, next))
  end subroutine

  subroutine one_sided()
    HANDLE(MPI_Win) :: window
    exposed = mine
    call MPI_Win_create(exposed, 4_aint * room, 4, MPI_INFO_NULL, WORLD, window IERROR)
    call between_fences(window)
    call under_a_lock(window)
    call MPI_Win_free(window IERROR)
  end subroutine

  subroutine through_a_file()
    ! The blanks that pad it are no part of the name.
    character(len=40), parameter :: padded = 'exchange.dat'
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Request) :: request
    call MPI_File_open(WORLD, padded, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file IERROR)
    call MPI_File_write_at_all(file, 16_offset * rank, mine, 4, MPI_INTEGER, &
                               MPI_STATUS_IGNORE IERROR)
    call MPI_File_close(file IERROR)
    call MPI_Barrier(WORLD IERROR)
    call MPI_File_open(WORLD, 'exchange.dat', MPI_MODE_RDONLY, MPI_INFO_NULL, file IERROR)
    call MPI_File_read_at(file, 16_offset * next, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(2, next))
    call MPI_File_iread_at(file, 16_offset * previous, got, 3, MPI_INTEGER, request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    REQUIRE(came(3, previous))
    call MPI_File_close(file IERROR)
  end subroutine

  subroutine to_no_such_rank()
    integer :: code, error_class
    call MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN IERROR)
    code = MPI_SUCCESS
    call MPI_Send(mine, 1, MPI_INTEGER, 99, 0, WORLD, code)
    call MPI_Error_class(code, error_class IERROR)
    REQUIRE(error_class == MPI_ERR_RANK)
  end subroutine

  ! Five integers, out of every third place and into every second.
  subroutine array_section()
    if (rank == 0) then
      call MPI_Send(mine(0:12:3), 5, MPI_INTEGER, 1, 0, WORLD IERROR)
    else
      call MPI_Recv(got(0:14:2), 8, MPI_INTEGER, 0, 0, WORLD, MPI_STATUS_IGNORE IERROR)
      REQUIRE(all(got(0:8:2) == [100, 103, 106, 109, 112]) .and. count(got /= 0) == 5)
    end if
  end subroutine

end program
