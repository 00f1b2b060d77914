# Puts the licence notices of the code that a wheel bundles or compiles in under licenses/ in its
# metadata. They are read from the installed packages, so that they match the versions used.
set(FTPL_BUNDLED_PACKAGES "" CACHE STRING "The Debian packages whose notices go in the wheel")

set(notice_directory ${PROJECT_BINARY_DIR}/generated/licenses)
file(REMOVE_RECURSE ${notice_directory})
file(WRITE ${notice_directory}/README
  "This wheel contains code of the projects whose notices are in this directory.\n"
  "common-licenses/ has the texts that they cite as /usr/share/common-licenses/.\n"
  "The shared libraries in ftpl.libs/ may be replaced by compatible builds under the same names.\n"
  "Their source code is in the distribution's source packages, which are listed below.\n\n"
  "libstdc++ and libgomp: those of ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, under the "
  "licences in gcc-runtime.txt\nnanobind and its robin-map: ${nanobind_VERSION}\n")

# Copies the copyright file of a Debian package as `name`.txt, with the licence texts that it cites.
function(add_package_notice package name)
  file(READ /usr/share/doc/${package}/copyright notice)
  file(WRITE ${notice_directory}/${name}.txt "${notice}")
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" cited_paths "${notice}")
  foreach(path IN LISTS cited_paths)
    if(EXISTS ${path})
      cmake_path(GET path FILENAME licence)
      configure_file(${path} ${notice_directory}/common-licenses/${licence} COPYONLY)
    endif()
  endforeach()
endfunction()

separate_arguments(bundled_packages UNIX_COMMAND "${FTPL_BUNDLED_PACKAGES}")
foreach(package IN LISTS bundled_packages)
  add_package_notice(${package} ${package})
  execute_process(COMMAND dpkg-query --show [[--showformat=${source:Package} ${source:Version}\n]] ${package}
                  OUTPUT_VARIABLE source_package COMMAND_ERROR_IS_FATAL ANY)
  file(APPEND ${notice_directory}/README "${package}: ${source_package}")
endforeach()

if(bundled_packages)
  # A GCC in a prefix installs no complete notice, so this is that of the system's GCC.
  add_package_notice(libstdc++6 gcc-runtime)

  file(GLOB nanobind_licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  configure_file("${nanobind_licence}" ${notice_directory}/nanobind.txt COPYONLY)
  # nanobind's copy of robin-map has its notice only in the first comment of each header.
  file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "#ifndef" comment_length)
  string(SUBSTRING "${header}" 0 ${comment_length} notice)
  file(WRITE ${notice_directory}/robin-map.txt "${notice}")

  install(DIRECTORY ${notice_directory} DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT python)
endif()
