file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(isotrope_server ${sources})
target_link_libraries(isotrope_server PUBLIC isotrope_api gRPC::grpc++ gRPC::grpc++_reflection)

add_executable(isotrope-server main.cc)
target_compile_definitions(isotrope-server PRIVATE ISOTROPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(isotrope-server PRIVATE isotrope_server CLI11::CLI11 absl::log_initialize)
