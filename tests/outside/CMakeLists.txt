# A project of its own, which scripts/check-package builds against an unpacked archive.
cmake_minimum_required(VERSION 3.28)
project(outside LANGUAGES C CXX)

find_package(isotrope 0.1 CONFIG REQUIRED)
if(NOT EXISTS ${isotrope_PROTO_DIR}/isotrope/v1/search_service.proto)
  message(FATAL_ERROR "isotrope_PROTO_DIR does not hold the .proto files")
endif()

add_executable(nearest nearest.cc)
target_link_libraries(nearest PRIVATE isotrope::client)
