add_executable(simulate_fleet fleet/simulate.c)
target_link_libraries(simulate_fleet PRIVATE harness)
# Beside the program, where it finds the suites.
set_target_properties(simulate_fleet PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
