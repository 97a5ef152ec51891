add_library(stray MODULE stray.cu)
set_target_properties(stray PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_include_directories(stray PRIVATE "${PROJECT_SOURCE_DIR}/impl_cuda")
target_compile_options(stray PRIVATE -lineinfo)
target_compile_definitions(stray PRIVATE CUDA_MODULE="$<TARGET_FILE:backend_cuda>")
target_link_libraries(stray PRIVATE gpusweep_interface ${CMAKE_DL_LIBS})

pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  add_executable(test_cuda_gram gram.cu
                 "$<FILTER:$<TARGET_OBJECTS:backend_cuda>,INCLUDE,/(gram_[a-z0-9]+|architecture|errors)\\.cu\\.o$>")
  set_target_properties(test_cuda_gram PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_include_directories(test_cuda_gram PRIVATE "${PROJECT_SOURCE_DIR}/impl_cuda")
  target_link_libraries(test_cuda_gram PRIVATE cuda_bf16 gpusweep_interface CUDA::cublas PkgConfig::CMOCKA
                                               ${CMAKE_DL_LIBS})
  target_compile_definitions(test_cuda_gram PRIVATE OPENCL_MODULE="$<TARGET_FILE_DIR:backend_cuda>/opencl.so")
  add_dependencies(test_cuda_gram backend_cuda)
endif()
