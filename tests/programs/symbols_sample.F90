! The Fortran counterpart of symbols_sample.cpp, whose `report` it calls.
module physics
  use iso_c_binding
  implicit none
  interface
    subroutine report(label, line) bind(c)
      import
      character(kind=c_char) :: label(*)
      integer(c_int), value :: line
    end subroutine
  end interface
contains
  subroutine advance()
    call report("module" // c_null_char, __LINE__)
  end subroutine
end module

program weather
  use physics
  implicit none
  call report("program" // c_null_char, __LINE__)
  call advance()
end program
