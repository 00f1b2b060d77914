require_header(doctest/doctest.h doctest-dev)

set(FTPL_TEST_FLAGS "" CACHE STRING "Compiler options for the tests alone, such as -Og")
add_compile_options(${FTPL_TEST_FLAGS})

set(FTPL_TEST_DIRECTORIES ".*" CACHE STRING "A regular expression for the test directories to build")
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(FILTER test_sources INCLUDE REGEX "^(${FTPL_TEST_DIRECTORIES})/")
add_executable(ftpl_tests main.cpp ${test_sources})
set_target_properties(ftpl_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
set_unity_groups(ftpl_tests "base|numeric|runtime|geometry|io|montecarlo|formula|combinatorial|model|oracle"
                 "stability|monotonicity|learning|claims|search|results|commands|cli")
target_include_directories(ftpl_tests PRIVATE .)
target_link_libraries(ftpl_tests PRIVATE ftpl_library)
# An assertion then compiles to one call, and an exception in it ends its test case as a failure.
target_compile_definitions(ftpl_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_definitions(ftpl_tests PRIVATE FTPL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              FTPL_PROGRAM="$<TARGET_FILE:ftpl>")
# With Clang 22, doctest 2.5 names test cases by line number, and those collide in a unity group.
target_compile_definitions(ftpl_tests PRIVATE $<$<CXX_COMPILER_ID:Clang>:DOCTEST_COUNTER=__COUNTER__>)
add_dependencies(ftpl_tests ftpl)
if(TARGET ftpl_mpi)
  target_compile_definitions(ftpl_tests PRIVATE FTPL_MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()
if(NOT FTPL_UNITY)
  target_precompile_headers(ftpl_tests PRIVATE ${PROJECT_SOURCE_DIR}/cmake/library_headers.h)
endif()

# The sanitizers make draws thirty times slower, and shorter tests reach the same code.
set(excluded_suite $<$<BOOL:${FTPL_SANITIZE}>:--test-suite-exclude=many?draws>)

# One CTest test per directory.
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE test_directories)
list(REMOVE_DUPLICATES test_directories)
foreach(directory IN LISTS test_directories)
  add_test(NAME ${directory} COMMAND ftpl_tests --source-file=*tests/${directory}/* ${excluded_suite}
           COMMAND_EXPAND_LISTS)
  set_tests_properties(${directory} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

# For clang-tidy. fuzz/run builds the fuzzer in its own way.
add_library(readers_fuzzer OBJECT EXCLUDE_FROM_ALL fuzz/readers_fuzzer.cpp)
target_link_libraries(readers_fuzzer PRIVATE ftpl_library)

# Installs the project, then builds and runs a program that knows only the installed package.
if(NOT FTPL_SANITIZE)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_test(NAME installed_program COMMAND ${prefix}/bin/ftpl claims)
  add_test(NAME consumer COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer ${CMAKE_CURRENT_BINARY_DIR}/consumer
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    --test-command consumer)
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(installed_program consumer PROPERTIES FIXTURES_REQUIRED installed)

  # With GCC in a prefix, each program must load that GCC's libraries in preference to any others.
  # Empty files stand for a system's older ones. The MPI plugin uses those that the program loaded.
  if(runtime_link_options)
    set(unusable_libraries ${CMAKE_CURRENT_BINARY_DIR}/unusable_libraries)
    file(MAKE_DIRECTORY ${unusable_libraries})
    file(TOUCH ${unusable_libraries}/libstdc++.so.6 ${unusable_libraries}/libgomp.so.1)
    add_test(NAME built_runtime COMMAND ftpl --version)
    add_test(NAME installed_runtime COMMAND ${prefix}/bin/ftpl --version)
    add_test(NAME consumer_runtime COMMAND ${CMAKE_CURRENT_BINARY_DIR}/consumer/consumer)
    set_tests_properties(consumer PROPERTIES FIXTURES_SETUP consumer_built)
    set_tests_properties(built_runtime installed_runtime consumer_runtime PROPERTIES
      FIXTURES_REQUIRED "installed;consumer_built" ENVIRONMENT LD_LIBRARY_PATH=${unusable_libraries})
  endif()
endif()
