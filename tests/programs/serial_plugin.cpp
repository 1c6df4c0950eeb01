// A plug-in that was built against stubs in place of an MPI.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPI_Send(const void*, int, int, int, int, int);

extern "C" int ask_the_stub() { return 100 + MPI_Send(nullptr, 1, 2, 3, 4, 5); }
