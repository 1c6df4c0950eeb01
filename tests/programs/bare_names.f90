! Built without trailing underscores, in a program that starts MPI through C.
subroutine meet() bind(c)
  include 'mpif.h'
  integer :: error
  call MPI_Barrier(MPI_COMM_WORLD, error)
end subroutine

program bare_names
  interface
    subroutine meet() bind(c)
    end subroutine
    subroutine start(count, words) bind(c, name='MPI_Init')
      integer(8), value :: count, words
    end subroutine
    subroutine finish() bind(c, name='MPI_Finalize')
    end subroutine
  end interface
  call start(0_8, 0_8)
  call meet()
  call finish()
end program
