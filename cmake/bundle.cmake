# Functions for install time. What came from inside `checkout`, as build/deps does, must outlive it, and is copied.
cmake_policy(VERSION 3.21)
file(REAL_PATH "${checkout}" checkout)

# An earlier install's files would otherwise be loaded beside this one's, or in their place.
function(remove_installed)
  foreach(name IN LISTS ARGN)
    file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${name}")
  endforeach()
endfunction()

# ldd, unlike file(GET_RUNTIME_DEPENDENCIES), sees what the loader will: LD_LIBRARY_PATH counts. Further arguments are
# NAME=VALUE settings for it.
function(install_local_libraries binary folder)
  execute_process(COMMAND env ${ARGN} ldd "${binary}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" lines "${listing}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^\t([^ /]+) => (/.*) \\(0x")
      set(name "${CMAKE_MATCH_1}")
      file(REAL_PATH "${CMAKE_MATCH_2}" library)
      cmake_path(IS_PREFIX checkout "${library}" local)
      if(local)
        file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}" TYPE FILE RENAME "${name}" FILES "${library}")
      endif()
      if(local AND name MATCHES "^libOpenCL")
        execute_process(COMMAND "${checkout}/cmake/free-loader" "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}/${name}"
                        COMMAND_ERROR_IS_FATAL ANY)
      endif()
    elseif(line MATCHES "^\t([^ ]+) => not found")
      message(WARNING "${binary} needs ${CMAKE_MATCH_1}, which is not found")
    endif()
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

# A program that scripts/setup unpacked. Its libraries stay in a folder of its own, which no backend sees.
function(install_local_tool name folder)
  set(deps "${checkout}/build/deps")
  foreach(program "${deps}/usr/bin/${name}" "${deps}/usr/bin/${name}-nox")
    if(EXISTS "${program}")
      set(destination "${CMAKE_INSTALL_PREFIX}/${folder}")
      file(REAL_PATH "${program}" program)
      file(INSTALL DESTINATION "${destination}/${name}.d" TYPE PROGRAM RENAME ${name} FILES "${program}")
      file(INSTALL DESTINATION "${destination}" TYPE PROGRAM RENAME ${name} FILES "${checkout}/cmake/tool-wrapper")
      install_local_libraries("${program}" ${folder}/${name}.d
                              "LD_LIBRARY_PATH=${deps}/usr/lib/${triplet}:${deps}/lib/${triplet}")
      break()
    endif()
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()
