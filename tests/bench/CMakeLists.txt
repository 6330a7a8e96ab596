add_executable(library_bench library_bench.cc)
target_link_libraries(library_bench PRIVATE isotrope_shard isotrope_cli_io absl::flags_parse)

add_executable(scan_bandwidth scan_bandwidth.cc)
target_link_libraries(scan_bandwidth PRIVATE isotrope_simd isotrope_cli_io)

add_executable(service_bench service_bench.cc)
target_link_libraries(
  service_bench PRIVATE isotrope_server isotrope_client isotrope_cli_io absl::flags_parse)

add_executable(overload overload.cc ../client/test_server.cc)
target_link_libraries(overload PRIVATE isotrope_client isotrope_cli_io absl::check absl::flags_parse)
target_compile_definitions(overload PRIVATE ISOTROPE_SERVER_PATH="$<TARGET_FILE:isotrope-server>")
add_dependencies(overload isotrope-server)

find_package(httplib CONFIG REQUIRED)
find_package(PostgreSQL REQUIRED)
add_executable(replay replay.cc)
target_link_libraries(
  replay PRIVATE isotrope_cli_io absl::check absl::flags_parse gRPC::grpc++ httplib::httplib
                 nlohmann_json::nlohmann_json PostgreSQL::PostgreSQL)
