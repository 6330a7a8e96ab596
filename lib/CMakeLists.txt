# One library for each folder, lowest first. A folder includes only those that it links.
function(isotrope_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(isotrope_${name} ${sources})
  target_link_libraries(isotrope_${name} PUBLIC ${ARGN})
  # Parsing Abseil, protobuf and Eigen is nine tenths of a file's compile time, so share it.
  set_target_properties(isotrope_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)
set(BLA_VENDOR OpenBLAS)
find_package(LAPACK REQUIRED)
find_package(Crc32c CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(faiss CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PostgreSQL REQUIRED)
find_package(libpqxx CONFIG REQUIRED)
find_package(roaring CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)

isotrope_layer(base absl::status absl::statusor absl::status_macros absl::strings absl::str_format
               absl::synchronization absl::any_invocable absl::log absl::check OpenMP::OpenMP_CXX)
isotrope_layer(simd isotrope_base hwy::hwy hwy::hwy_contrib)
isotrope_layer(linalg isotrope_base Eigen3::Eigen LAPACK::LAPACK)
isotrope_layer(transform isotrope_linalg isotrope_simd nlohmann_json::nlohmann_json)
isotrope_layer(kernel isotrope_linalg isotrope_simd)
isotrope_layer(stats isotrope_linalg isotrope_simd)
isotrope_layer(index isotrope_simd faiss roaring::roaring)
isotrope_layer(store isotrope_base Crc32c::crc32c absl::flat_hash_map SQLite3::SQLite3
               libpqxx::pqxx PostgreSQL::PostgreSQL)
isotrope_layer(filter isotrope_base isotrope_messages absl::btree roaring::roaring simdjson::simdjson)
isotrope_layer(text isotrope_base absl::flat_hash_map ICU::uc SQLite3::SQLite3)
isotrope_layer(shard isotrope_index isotrope_transform isotrope_filter isotrope_text absl::flat_hash_set)
isotrope_layer(eval isotrope_transform isotrope_kernel isotrope_messages absl::flat_hash_map)
isotrope_layer(service isotrope_shard isotrope_stats isotrope_store isotrope_eval)
isotrope_layer(api isotrope_service)

target_compile_definitions(isotrope_linalg PUBLIC EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE)

# The kernels keep arrays of registers, which needs full unrolling and vectors of a fixed size.
# The x86 targets left out would compile to the same instructions as AVX3 or SSE4.
target_compile_options(isotrope_simd PRIVATE -O3)
set_target_properties(isotrope_simd PROPERTIES UNITY_BUILD OFF) # Each includes itself per target.
target_compile_definitions(isotrope_simd PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_ALL_SVE|HWY_RVV|HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
