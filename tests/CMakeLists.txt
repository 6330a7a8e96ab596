find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_subdirectory(bench)
add_subdirectory(client)
add_subdirectory(lib)
add_subdirectory(sanitizers)
