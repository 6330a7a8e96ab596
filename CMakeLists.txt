cmake_minimum_required(VERSION 3.28)
project(isotrope VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON) # So that ccache serves every clone.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

include(CTest)

find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(proto)
add_subdirectory(lib)
add_subdirectory(server)
add_subdirectory(client)
include(cmake/install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
  # scripts/check-package builds this against the archive. Here it only gets a compile command.
  add_library(outside OBJECT EXCLUDE_FROM_ALL tests/outside/nearest.cc)
  target_link_libraries(outside PRIVATE isotrope::client)
endif()
