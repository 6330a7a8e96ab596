find_package(httplib CONFIG REQUIRED COMPONENTS OpenSSL)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

add_subdirectory(console)

# Generated code drops the comments of the .proto files, which the OpenAPI document needs.
file(GLOB api_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/isotrope/v1/*.proto)
add_custom_command(
  OUTPUT descriptors.inc
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/proto --include_imports --include_source_info
          --descriptor_set_out=descriptors.bin ${api_files}
  COMMAND ${CMAKE_COMMAND} -DINPUT=descriptors.bin -DOUTPUT=descriptors.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${api_files} embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cc http/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(isotrope_server ${sources} descriptors.inc)
target_include_directories(isotrope_server SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(
  isotrope_server
  PUBLIC ISOTROPE_VERSION="${PROJECT_VERSION}"
  PRIVATE CPPHTTPLIB_LISTEN_BACKLOG=512 CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND=100000)
target_link_libraries(
  isotrope_server
  PUBLIC isotrope_api isotrope_stubs gRPC::grpc++ gRPC::grpc++_reflection
  PRIVATE isotrope_console absl::cleanup absl::random_random CLI11::CLI11 httplib::httplib
          OpenSSL::SSL prometheus-cpp::core)

set_target_properties(isotrope_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

add_executable(isotrope-server main.cc)
target_link_libraries(isotrope-server PRIVATE isotrope_server absl::log_initialize)
