# Nothing here links lib/, so the CLI starts without loading BLAS or FAISS.
file(GLOB client_sources CONFIGURE_DEPENDS cpp/*.cc)
add_library(isotrope_client ${client_sources})
target_link_libraries(
  isotrope_client PUBLIC isotrope_stubs absl::random_random absl::status_macros absl::statusor)

# Reading files and drawing output are apart from the commands, so that tests can link them.
file(GLOB io_sources CONFIGURE_DEPENDS cli/files/*.cc cli/output/*.cc)
add_library(isotrope_cli_io ${io_sources})
target_link_libraries(
  isotrope_cli_io
  PUBLIC isotrope_messages absl::status_macros absl::statusor
  PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ${CMAKE_DL_LIBS})

# Only Parquet and Arrow files pay for loading Arrow. The CLI looks for this module in ../lib.
find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
file(GLOB arrow_sources CONFIGURE_DEPENDS cli/files/columnar/*.cc)
add_library(isotrope_arrow MODULE ${arrow_sources} cli/files/json_text.cc)
target_link_libraries(
  isotrope_arrow PRIVATE Arrow::arrow_shared Parquet::parquet_shared absl::statusor absl::time
                         simdjson::simdjson)
set_target_properties(
  isotrope_arrow PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN
                            INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD ON)
install(TARGETS isotrope_arrow LIBRARY DESTINATION lib)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc cli/commands/*.cc)
add_executable(isotrope ${cli_sources})
target_link_libraries(isotrope PRIVATE isotrope_client isotrope_cli_io absl::log_initialize CLI11::CLI11)
add_dependencies(isotrope isotrope_arrow)
target_compile_definitions(isotrope PRIVATE CLI11_COMPILE)
set_property(SOURCE cli/command_line.cc PROPERTY COMPILE_DEFINITIONS ISOTROPE_VERSION="${PROJECT_VERSION}")
# The commands only glue calls together, so they are compiled for a quick build.
target_compile_options(isotrope PRIVATE $<$<CONFIG:Release>:-O1>)

set_target_properties(isotrope_client isotrope_cli_io isotrope PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
set_property(SOURCE cli/cli11.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
