# Run by CPack on the staged tree. Its own search for dependencies takes every binary, so the CUDA module would make
# NVIDIA's libraries a requirement on machines that have no use for them.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(stage "${CPACK_TEMPORARY_DIRECTORY}")
execute_process(COMMAND gzip -9nf usr/share/man/man1/gpusweep.1 WORKING_DIRECTORY "${stage}" COMMAND_ERROR_IS_FATAL ANY)

set(private "${stage}/usr/lib/gpusweep")
file(GLOB binaries "${stage}/usr/bin/*" "${private}/backends/*.so" "${private}/libraries/*" "${private}/tools/*.d/*")
list(FILTER binaries EXCLUDE REGEX "/cuda\\.so$")
file(GLOB private_folders "${private}/libraries" "${private}/tools/*.d")
list(TRANSFORM private_folders PREPEND -l)

# dpkg-shlibdeps wants a source package around it, and knows the root of a package by its DEBIAN folder.
file(WRITE "${stage}/debian/control" "")
file(MAKE_DIRECTORY "${stage}/DEBIAN")
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${private_folders} ${binaries}
                WORKING_DIRECTORY "${stage}" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE "${stage}/debian" "${stage}/DEBIAN")
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
