file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(client_tests ${sources})
target_link_libraries(
  client_tests PRIVATE isotrope_client isotrope_cli_io absl::check GTest::gmock_main)
target_compile_definitions(client_tests PRIVATE ISOTROPE_SERVER_PATH="$<TARGET_FILE:isotrope-server>")
add_dependencies(client_tests isotrope-server)
gtest_discover_tests(client_tests)
