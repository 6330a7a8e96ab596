add_executable(library_bench library_bench.cc)
target_link_libraries(library_bench PRIVATE isotrope_shard isotrope_cli_io absl::flags_parse)

add_executable(service_bench service_bench.cc)
target_link_libraries(
  service_bench PRIVATE isotrope_server isotrope_client isotrope_cli_io absl::flags_parse)
