set(bokeh ${PROJECT_SOURCE_DIR}/.cache/bokeh)
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch-bokeh ${bokeh} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bokeh.sha256)

# The assembler copies each file into the program, which takes no time even for megabytes.
function(embed name file)
  string(MAKE_C_IDENTIFIER "isotrope_console_${name}" symbol)
  string(APPEND assembly "${symbol}: .incbin \"${file}\"\n${symbol}_end:\n")
  string(APPEND declarations "extern const char ${symbol}[], ${symbol}_end[];\n")
  string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  list(APPEND embedded ${file})
  return(PROPAGATE assembly declarations entries embedded)
endfunction()

file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/web web/*)
foreach(name IN LISTS names)
  embed(${name} ${CMAKE_CURRENT_SOURCE_DIR}/web/${name})
endforeach()
embed(vendor/bokeh.min.js ${bokeh}/bokeh.min.js)
embed(vendor/bokeh-api.min.js ${bokeh}/bokeh-api.min.js)
configure_file(embedded.cc.in embedded.cc @ONLY)
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/embedded.cc PROPERTY OBJECT_DEPENDS ${embedded})

add_library(isotrope_console files.cc report_page.cc ${CMAKE_CURRENT_BINARY_DIR}/embedded.cc)
target_link_libraries(isotrope_console PRIVATE absl::strings)
# A compiler cache does not see what the assembler reads.
set_property(TARGET isotrope_console PROPERTY CXX_COMPILER_LAUNCHER "")

# `isotrope report` is made of the same files. Its target is defined after this one.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL target_link_libraries isotrope PRIVATE isotrope_console)
