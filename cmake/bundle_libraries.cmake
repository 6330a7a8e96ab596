# Makes an installed tree stand alone. It copies in every library that the programs take from the
# environment, with the licences, and leaves the programs no other place to look. Only the C
# library comes from the system.
cmake_policy(VERSION 3.28...4.3)

set(tree ${CMAKE_INSTALL_PREFIX})
file(GLOB programs ${tree}/bin/*)
file(GLOB modules ${tree}/lib/libisotrope*.so)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so")
file(COPY ${libraries} DESTINATION ${tree}/lib FOLLOW_SYMLINK_CHAIN)
foreach(file IN LISTS programs modules)
  file(RPATH_SET FILE ${file} NEW_RPATH "$ORIGIN/../lib")
endforeach()

file(GLOB copied RELATIVE ${tree} ${tree}/lib/*.so*)
list(JOIN copied "|" any_copied)
string(REPLACE "+" "[+]" any_copied ${any_copied})
file(GLOB packages $ENV{CONDA_PREFIX}/conda-meta/*.json)
foreach(package IN LISTS packages)
  file(READ ${package} about)
  if(about MATCHES "\"(${any_copied})\"")
    foreach(key name version license extracted_package_dir)
      string(JSON ${key} ERROR_VARIABLE ignored GET "${about}" ${key})
    endforeach()
    string(APPEND listing "${name} ${version}: ${license}\n")
    file(GLOB texts ${extracted_package_dir}/info/licenses/*)
    file(COPY ${texts} DESTINATION ${tree}/share/isotrope/licenses/${name})
  endif()
endforeach()
file(WRITE ${tree}/share/isotrope/licenses/README "lib/ holds these conda-forge packages:\n\n${listing}")
file(GLOB compiler_runtime_texts $ENV{CONDA_PREFIX}/share/licenses/*)
file(COPY ${compiler_runtime_texts} DESTINATION ${tree}/share/isotrope/licenses)
