cmake_minimum_required(VERSION 4.4)
project(ftpl VERSION 0.1.1 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}, and ftpl needs 16 "
                      "or later. Name one in CXX, and remove ${PROJECT_BINARY_DIR}.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and scanning rules out unity builds
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(FTPL_TESTS "Build the tests" OFF)
option(FTPL_PYTHON "Build the Python module; needs nanobind" OFF)
option(FTPL_MPI "Build the plugin for clusters, if MPI is installed" ON)
option(FTPL_WERROR "Treat warnings as errors" OFF)
option(FTPL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
# A compiler cache gains most from single files.
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_LAUNCHER}" "" without_cache)
option(FTPL_UNITY "Merge sources into a few translation units, for a faster first build" ${without_cache})

# The error bounds and the exact sums assume that every operation rounds once.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-semantic-interposition
                    -Wall -Wextra -Wshadow $<$<BOOL:${FTPL_WERROR}>:-Werror>)

# The kernels keep vectors in arrays and structs, which SVE's sizeless types forbid. They use NEON,
# whose 128 bits are also the SVE width of most ARM64 processors.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(sizeless_targets +HWY_SVE+HWY_SVE2+HWY_SVE_256+HWY_SVE2_128)
endif()

if(FTPL_SANITIZE)
  # A trap compiles faster than a call of UBSan's runtime, and ASan prints its stack. To get the
  # runtime's message instead, remove -fsanitize-trap. Frame pointers make ASan's stacks cheap to store.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fsanitize-trap=undefined -fno-sanitize-trap=vptr -fno-omit-frame-pointer)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-tree-pta>)  # superlinear on instrumented kernels
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Instrumented kernels compile slowly, so keep the narrowest vectors and the widest that can run.
  file(STRINGS /proc/cpuinfo has_avx512 REGEX "avx512" LIMIT_COUNT 1)
  add_compile_definitions(
    HWY_DISABLED_TARGETS=HWY_SSSE3+HWY_SSE4+$<IF:$<BOOL:${has_avx512}>,HWY_AVX2,HWY_AVX3>${sizeless_targets})
else()
  add_compile_definitions(HWY_DISABLED_TARGETS=HWY_SSSE3${sizeless_targets})
endif()

include(cmake/compiler_runtime.cmake)
ftpl_get_runtime_link_options(runtime_link_options)
add_link_options(${runtime_link_options})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # for libraries in a prefix, such as conda's
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)     # the padding of a build path would name the working directory

# For libraries that are found by a header alone. `package` is Debian's name.
function(require_header header package)
  find_path(${package}_INCLUDE_DIR ${header})
  if(NOT ${package}_INCLUDE_DIR)
    message(FATAL_ERROR "<${header}> is missing. Install ${package}, or use ./run, which does.")
  endif()
  include_directories(SYSTEM ${${package}_INCLUDE_DIR})
endfunction()

# Also records the package, for the installed library's users to find.
macro(require_package)
  find_package(${ARGV} REQUIRED)
  string(REPLACE ";" " " package_arguments "${ARGV}")
  list(APPEND required_packages "find_dependency(${package_arguments})")
endmacro()

# Each further argument is a unity group: top-level directories, separated by `|`. Parsing library
# headers and instantiating their templates is a third of the build, and a group does both once. A
# kernel is compiled separately, because Highway has it include itself per SIMD target.
function(set_unity_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FTPL_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "_kernel\\.cpp$|^\\$<")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    foreach(directories IN LISTS ARGN)
      if(path MATCHES "^[^/]+/(${directories})/")
        string(REGEX MATCH "^[a-z]+" group ${directories})
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
endfunction()

require_header(CLI/CLI.hpp libcli11-dev)
require_header(gmp.h libgmp-dev)
require_header(kainjow/mustache.hpp libkainjow-mustache-dev)
require_header(nlopt.h libnlopt-dev)
require_header(Random123/philox.h librandom123-dev)
require_header(tao/pegtl.hpp tao-pegtl-dev)
require_header(toml++/toml.h libtomlplusplus-dev)
require_header(xxhash.h libxxhash-dev)
require_package(OpenMP)
require_package(Boost 1.74)
require_package(Eigen3 NO_MODULE)  # 3.4 or 5: its version files accept no range that spans both
require_package(fmt)
require_package(hwy)
require_package(nlohmann_json)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|runtime/mpi|python)/[^/]*$")
# These directories have no hot loops, and optimizing them fully would take most of their build.
set(frontend_directories "claims|results|commands")
set(frontend_pattern "/src/(${frontend_directories})/")
set(frontend_optimization $<IF:$<BOOL:${FTPL_SANITIZE}>,-O0,$<$<CONFIG:Release>:-O1>>)
set(frontend_sources ${library_sources})
list(FILTER frontend_sources INCLUDE REGEX ${frontend_pattern})
list(FILTER library_sources EXCLUDE REGEX ${frontend_pattern})
add_library(ftpl_frontend OBJECT ${frontend_sources})
target_compile_options(ftpl_frontend PRIVATE ${frontend_optimization})
add_library(ftpl_library STATIC ${library_sources} $<TARGET_OBJECTS:ftpl_frontend>)
set_target_properties(ftpl_library PROPERTIES OUTPUT_NAME ftpl)
foreach(part IN ITEMS ftpl_library ftpl_frontend)
  set_unity_groups(${part} "base|numeric|runtime|geometry|io|montecarlo|formula" "combinatorial|model"
                   "oracle|monotonicity|search" "stability|learning" ${frontend_directories})
  target_include_directories(${part} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_features(${part} PUBLIC cxx_std_23)
  target_compile_definitions(${part} PRIVATE FTPL_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${part} PUBLIC
    OpenMP::OpenMP_CXX Boost::boost Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json
    ${GMP_LIBRARY} ${NLOPT_LIBRARY})
endforeach()

include(cmake/templates.cmake)

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_library(ftpl_cli OBJECT ${program_sources})  # the Python module links it too
set_unity_groups(ftpl_cli cli)
target_compile_options(ftpl_cli PRIVATE ${frontend_optimization})
target_link_libraries(ftpl_cli PUBLIC ftpl_library ${CMAKE_DL_LIBS})
add_executable(ftpl)
target_link_libraries(ftpl PRIVATE ftpl_cli)

# For ./run benchmark --scale.
add_executable(on_library EXCLUDE_FROM_ALL analysis/benchmark/on_library.cpp)
target_link_libraries(on_library PRIVATE ftpl_library)

# A plugin, so that only a run under a launcher loads MPI.
if(FTPL_MPI AND NOT SKBUILD)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
  if(MPI_FOUND)
    add_library(ftpl_mpi MODULE src/runtime/mpi/plugin.cpp)
    target_include_directories(ftpl_mpi PRIVATE src)
    target_link_libraries(ftpl_mpi PRIVATE MPI::MPI_CXX)
    add_dependencies(ftpl ftpl_mpi)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/install.cmake)

if(FTPL_PYTHON)
  include(cmake/python.cmake)
endif()

if(FTPL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
