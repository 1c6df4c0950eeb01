// An MPI whose handles are integers, as MPICH's are.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" int MPI_Init(int* /*argc*/, char*** /*argv*/) { return 0; }

extern "C" int MPI_Send(const void* /*buffer*/, int count, int type, int peer, int tag, int comm) {
  return count + type + peer + tag + comm;
}
// NOLINTEND(readability-identifier-naming)
