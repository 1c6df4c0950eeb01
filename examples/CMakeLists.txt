add_subdirectory(common)
add_subdirectory(solver)
add_subdirectory(all-pairs)

# The case studies. Each has a slow variant, and the faster ones that its profile leads to.
if(TARGET examples_case_study)
  add_subdirectory(jacobi)
  add_subdirectory(training)
  if(TARGET CUDA::cublas)
    add_subdirectory(gemm)
    add_subdirectory(lstm)
  endif()
endif()
