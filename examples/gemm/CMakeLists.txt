add_executable(gemm main.cu)
target_link_libraries(gemm PRIVATE examples_case_study CUDA::cublas)
