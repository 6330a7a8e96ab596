# `cmake --install`: the programs, the .proto files, and the C++ client for find_package(isotrope).
include(CMakePackageConfigHelpers)

install(TARGETS isotrope-server isotrope RUNTIME DESTINATION bin)
set_target_properties(isotrope-server isotrope PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

foreach(name client stubs messages)
  set_target_properties(isotrope_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS isotrope_${name} EXPORT isotrope ARCHIVE DESTINATION lib
          INCLUDES DESTINATION include include/isotrope)
endforeach()
add_library(isotrope::client ALIAS isotrope_client)
target_compile_features(isotrope_client INTERFACE cxx_std_20)
set_target_properties(
  isotrope_messages
  PROPERTIES INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/proto>
             INTERFACE_SYSTEM_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/proto>)

install(DIRECTORY client/cpp DESTINATION include/isotrope/client FILES_MATCHING PATTERN *.h)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/isotrope/v1 DESTINATION include/isotrope
        FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/isotrope/v1 DESTINATION share/isotrope/proto/isotrope)
install(DIRECTORY deploy docs DESTINATION share/isotrope)
install(FILES LICENSE README.md DESTINATION share/isotrope)

install(EXPORT isotrope NAMESPACE isotrope:: FILE isotrope-targets.cmake DESTINATION lib/cmake/isotrope)
configure_package_config_file(cmake/isotrope-config.cmake.in isotrope-config.cmake
                              INSTALL_DESTINATION lib/cmake/isotrope)
write_basic_package_version_file(isotrope-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/isotrope-config.cmake
              ${PROJECT_BINARY_DIR}/isotrope-config-version.cmake DESTINATION lib/cmake/isotrope)

# Only when asked for: `--component libraries`, after the rest.
install(SCRIPT cmake/bundle_libraries.cmake COMPONENT libraries EXCLUDE_FROM_ALL)
