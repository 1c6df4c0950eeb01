add_executable(jacobi main.cu)
target_link_libraries(jacobi PRIVATE examples_case_study)
