find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  gpusweep_missing_backend(opencl
    "the OpenCL loader was not found at build time. Install ocl-icd-opencl-dev and run make again.")
  return()
endif()

set(embedded "")
file(GLOB kernel_files CONFIGURE_DEPENDS *.cl)
foreach(from IN LISTS kernel_files)
  get_filename_component(name "${from}" NAME_WE)
  add_custom_command(OUTPUT ${name}_source.c DEPENDS "${from}" embed.cmake VERBATIM
    COMMAND "${CMAKE_COMMAND}" -DNAME=${name}_source "-DFROM=${from}" -DTO=${name}_source.c
            -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake")
  list(APPEND embedded ${name}_source.c)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c)
gpusweep_backend(opencl ${sources} ${embedded})
target_compile_definitions(backend_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120
                                                  LOCAL_POCL="${GPUSWEEP_LOCAL_PREFIX}/lib/libpocl.so")
target_link_libraries(backend_opencl PRIVATE OpenCL::OpenCL Threads::Threads)

find_path(CLBLAST_INCLUDE clblast_c.h)
find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_INCLUDE AND CLBLAST_LIBRARY)
  target_compile_definitions(backend_opencl PRIVATE HAVE_CLBLAST)
  target_include_directories(backend_opencl SYSTEM PRIVATE "${CLBLAST_INCLUDE}")
  target_link_libraries(backend_opencl PRIVATE "${CLBLAST_LIBRARY}")
else()
  message(STATUS "CLBlast was not found: OpenCL's library variants will be unsupported")
endif()
