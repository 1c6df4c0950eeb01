// NOLINTBEGIN(readability-identifier-naming)
extern "C" int MPI_Init(int* argc, char*** argv);
extern "C" int MPI_Send(const void* buffer, int count, int type, int peer, int tag, int comm);
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  return MPI_Send(nullptr, 1, 20, 300, 4000, 50000) == 54321 ? 0 : 1;
}
