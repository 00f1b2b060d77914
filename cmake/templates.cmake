# Builds the templates in plots/ into the library, as the rows of a table of names and texts.
file(GLOB templates CONFIGURE_DEPENDS plots/*.gp plots/*.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(template_rows "")
foreach(template IN LISTS templates)
  cmake_path(GET template FILENAME name)
  file(READ ${template} text)
  string(APPEND template_rows "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@template_rows@" @ONLY)
set_property(SOURCE src/results/templates.cpp APPEND PROPERTY INCLUDE_DIRECTORIES
             ${PROJECT_BINARY_DIR}/generated)
