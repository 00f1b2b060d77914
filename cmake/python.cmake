# The module ftpl._core. pyproject.toml drives this, and takes the component `python` as the wheel.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# STABLE_ABI takes effect from Python 3.12 on.
file(GLOB module_sources CONFIGURE_DEPENDS src/python/*.cpp)
nanobind_add_module(ftpl_python STABLE_ABI NB_SUPPRESS_WARNINGS ${module_sources})
get_target_property(nanobind_library ftpl_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(ftpl_python PROPERTIES OUTPUT_NAME _core)

# The module contains the program too, which src/python/ftpl_program.py calls as ftpl_main. All other
# symbols stay private, and cannot clash with another module's.
target_link_libraries(ftpl_python PRIVATE ftpl_cli ftpl_library)
set(version_script ${PROJECT_BINARY_DIR}/generated/module_exports.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "{ global: PyInit__core; ftpl_main; local: *; };\n")
target_link_options(ftpl_python PRIVATE LINKER:--defsym=ftpl_main=main
                                        LINKER:--version-script=${version_script})

# A process has one libstdc++.so.6, and NumPy may have loaded the system's older one first. Some
# distributions package the archive separately; there the system's library is the compiler's.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE standard_archive OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE "${standard_archive}")
  target_link_options(ftpl_python PRIVATE -static-libstdc++)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(ftpl_python PRIVATE cmake/portable_hypot.cpp)
  target_link_options(ftpl_python PRIVATE LINKER:--wrap=hypot)
endif()

if(SKBUILD)
  # Only here, because clang-tidy skips nanobind's sources by their paths.
  set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS ftpl_python DESTINATION ftpl COMPONENT python)
  install(FILES src/python/ftpl_program.py DESTINATION . COMPONENT python)
  include(cmake/notices.cmake)
endif()
