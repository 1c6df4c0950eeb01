add_executable(training main.cu)
target_link_libraries(training PRIVATE examples_case_study Threads::Threads)
