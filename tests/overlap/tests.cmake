add_library(overlapping MODULE overlap/module.c)
set_target_properties(overlapping PROPERTIES PREFIX "")
target_compile_definitions(overlapping PRIVATE CPU_MODULE="$<TARGET_FILE:backend_cpu>")
target_link_libraries(overlapping PRIVATE gpusweep_interface ${CMAKE_DL_LIBS})
