file(GLOB_RECURSE message_files CONFIGURE_DEPENDS *.proto)
file(GLOB service_files CONFIGURE_DEPENDS isotrope/v1/*_service.proto)

# The messages are apart from the stubs, so that the engine can speak them without gRPC.
add_library(isotrope_messages ${message_files})
protobuf_generate(TARGET isotrope_messages IMPORT_DIRS .)
target_include_directories(isotrope_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(isotrope_messages PUBLIC protobuf::libprotobuf)

add_library(isotrope_stubs ${service_files})
protobuf_generate(
  TARGET isotrope_stubs LANGUAGE grpc IMPORT_DIRS .
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
target_link_libraries(isotrope_stubs PUBLIC isotrope_messages gRPC::grpc++)

# Generated files repeat the same heavy headers, so each library compiles as one unit.
set_target_properties(isotrope_stubs PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
