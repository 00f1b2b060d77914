# Sets `output` to the link options with which a program finds the libstdc++ and libgomp of a GCC
# that lives in a prefix. CMake leaves the compiler's own directories out of the run path, and the
# system's older libraries then stop the program with status 1, which means "a claim is violated".
# The list is empty for the system's compiler. The installed package includes this file too.
function(ftpl_get_runtime_link_options output)
  set(options "")
  foreach(library IN ITEMS libstdc++.so libgomp.so)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}")
      file(REAL_PATH "${path}" path)
      cmake_path(GET path PARENT_PATH directory)
      if(NOT directory MATCHES "^(/usr)?/lib(64)?(/[^/]*-linux-[^/]*)?$")
        # DT_RPATH, unlike DT_RUNPATH, takes precedence over an older GCC in LD_LIBRARY_PATH.
        list(APPEND options "LINKER:-rpath,${directory}" LINKER:--disable-new-dtags)
      endif()
    endif()
  endforeach()
  list(REMOVE_DUPLICATES options)
  set(${output} "${options}" PARENT_SCOPE)
endfunction()
