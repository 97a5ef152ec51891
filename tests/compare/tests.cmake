add_library(slowed MODULE compare/slowed.c)
set_target_properties(slowed PROPERTIES PREFIX "")
target_link_libraries(slowed PRIVATE gpusweep_interface ${CMAKE_DL_LIBS})
