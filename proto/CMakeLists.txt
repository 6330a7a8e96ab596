file(GLOB_RECURSE message_files CONFIGURE_DEPENDS *.proto)
file(GLOB service_files CONFIGURE_DEPENDS isotrope/v1/*_service.proto)

# The messages are apart from the stubs, so that the engine can speak them without gRPC.
add_library(isotrope_messages ${message_files})
protobuf_generate(TARGET isotrope_messages IMPORT_DIRS .)
target_include_directories(isotrope_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(isotrope_messages PUBLIC protobuf::libprotobuf)

# Unary calls go by descriptor, so only the streaming services need generated stubs.
add_library(isotrope_stubs isotrope/v1/record_service.proto isotrope/peer/v1/peer_service.proto)
protobuf_generate(
  TARGET isotrope_stubs LANGUAGE grpc IMPORT_DIRS .
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
target_link_libraries(isotrope_stubs PUBLIC isotrope_messages gRPC::grpc++)

# The server and the client take their lists of methods from here, so neither can miss one.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${service_files})
foreach(file IN LISTS service_files)
  cmake_path(GET file STEM stem)
  string(APPEND includes "#include \"isotrope/v1/${stem}.pb.h\"\n")
  file(STRINGS ${file} unary REGEX "^  rpc [A-Za-z]+\\([A-Z]")
  list(TRANSFORM unary REPLACE "^  rpc ([A-Za-z]+).*" " X(\\1)")
  string(APPEND methods ${unary})
endforeach()
file(CONFIGURE OUTPUT isotrope/v1/methods.h
     CONTENT "#pragma once\n${includes}#define ISOTROPE_UNARY_METHODS(X)${methods}\n")
