# Everything that building Isotrope needs. `./run` installs it in .cache/env.
name: isotrope
channels:
  - conda-forge
dependencies:
  # Toolchain
  - gxx=15
  - cmake>=3.28
  - ninja
  - ccache
  - mold
  - pkg-config
  # Libraries. Unpinned, the solver takes a CUDA build of FAISS and a BLAS with its own threads.
  - libfaiss=1.10.0=cpu_openblas*
  - libopenblas=*=*openmp*
  - libgrpc=1.82
  - libprotobuf=7.35
  - libabseil=20260526
  - eigen=5.0
  - libhwy=1.4
  - libsqlite=3.54
  - libpqxx=7.10
  - croaring
  - libcrc32c
  - simdjson
  - nlohmann_json
  - cli11
  - icu
  - libarrow=25
  - libparquet=25
  - cpp-httplib
  - prometheus-cpp
  - openssl
  # Unit tests
  - gtest=1.17
  - gmock=1.17
