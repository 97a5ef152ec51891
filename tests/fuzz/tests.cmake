gpusweep_test(fuzz.input "${CMAKE_CURRENT_LIST_DIR}/run" "${PROJECT_BINARY_DIR}" 0)

# Gives the target a compile command, for the warnings and for clang-tidy.
add_library(fuzz_target OBJECT "${CMAKE_CURRENT_LIST_DIR}/target.c")
target_compile_definitions(fuzz_target PRIVATE FUZZ_PREFIX="")
target_link_libraries(fuzz_target PRIVATE harness)
