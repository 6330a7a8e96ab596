# Nothing here is in a release build. ./run sanitize sets ISOTROPE_SANITIZER, and runs them.
add_library(mutex_annotations OBJECT EXCLUDE_FROM_ALL mutex_annotations.cc)
add_library(coverage_counters OBJECT EXCLUDE_FROM_ALL coverage_counters.cc)
target_compile_options(coverage_counters PRIVATE -O2 -fno-sanitize=all)

add_executable(fuzz EXCLUDE_FROM_ALL fuzz.cc fuzz_parsers.cc fuzz_requests.cc)
target_link_libraries(fuzz PRIVATE isotrope_server isotrope_cli_io absl::log_initialize ${LIBFUZZER})
# libFuzzer has a __sanitizer_cov_trace_pc too, which only exits. Ours is linked first.
target_link_options(fuzz PRIVATE LINKER:--allow-multiple-definition)

if(ISOTROPE_SANITIZER)
  # Instrumented code is slow to optimise, and little of the tests' time is spent in the glue.
  target_compile_options(isotrope_simd PRIVATE -O1)
  foreach(glue isotrope_api isotrope_server isotrope_client isotrope_arrow isotrope client_tests fuzz)
    target_compile_options(${glue} PRIVATE -O0)
  endforeach()
endif()

if(ISOTROPE_SANITIZER STREQUAL thread)
  target_link_libraries(lib_tests PRIVATE mutex_annotations)
  set_target_properties(lib_tests PROPERTIES ENABLE_EXPORTS ON)
elseif(ISOTROPE_SANITIZER STREQUAL address)
  foreach(generated messages stubs)
    target_compile_options(isotrope_${generated} PRIVATE -fno-sanitize=all)
  endforeach()
  # With these checks GCC cannot compile Abseil's hash tables, which only the layers from here
  # up use. Following a null pointer still crashes.
  set(no_null_checks -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  target_compile_options(isotrope_messages INTERFACE ${no_null_checks})
  target_compile_options(isotrope_text PUBLIC ${no_null_checks})
  target_compile_options(isotrope_index PUBLIC ${no_null_checks})
  target_compile_options(isotrope_store PUBLIC ${no_null_checks})
  # The numerical layers are left out: their loops would drown the parsers' branches.
  foreach(layer api service filter text store server cli_io)
    target_compile_options(isotrope_${layer} PRIVATE -fsanitize-coverage=trace-pc,trace-cmp)
    target_link_libraries(isotrope_${layer} INTERFACE $<TARGET_OBJECTS:coverage_counters>)
    add_dependencies(isotrope_${layer} coverage_counters)
  endforeach()
  foreach(layer transform shard)
    target_compile_options(isotrope_${layer} PRIVATE -fsanitize-coverage=trace-pc)
  endforeach()
endif()
