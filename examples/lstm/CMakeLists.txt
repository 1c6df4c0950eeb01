add_executable(lstm main.cu)
target_link_libraries(lstm PRIVATE examples_case_study CUDA::cublas)
