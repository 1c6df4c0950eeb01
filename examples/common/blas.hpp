#pragma once

#include <cublas_v2.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace examples {

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

using Blas = std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)>;

inline Blas make_blas(cudaStream_t stream = nullptr) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  Blas blas(handle, cublasDestroy);
  check(cublasSetStream(handle, stream));
  return blas;
}

}  // namespace examples
