file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lib_tests ${sources})
target_link_libraries(lib_tests PRIVATE isotrope_api GTest::gmock_main)
target_compile_options(lib_tests PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(lib_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
# From the program's folder, since an absolute path would keep clones from sharing ccache.
file(RELATIVE_PATH script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR}/tests/postgres/cluster)
target_compile_definitions(lib_tests PRIVATE ISOTROPE_POSTGRES_SCRIPT="${script}")
gtest_discover_tests(lib_tests TEST_FILTER -*Postgres*)
add_test(NAME Postgres COMMAND lib_tests --gtest_filter=*Postgres*) # They share one server.
