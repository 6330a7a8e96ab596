# What the end-to-end tests and the linters need. `./run` installs it in .cache/check-env.
# It is apart from the build's, so that the Python client's gRPC need not match the server's.
name: isotrope-check
channels:
  - conda-forge
dependencies:
  # End-to-end tests
  - python=3.12
  - pytest=9
  - numpy=2
  - grpcio=1.80
  - protobuf=6.33
  - safetensors
  - grpcurl
  - curl
  - openssl
  - pyyaml
  - kubernetes-helm=4
  - docker-compose=5
  # Linters, pinned because a new release brings new findings
  - clang-format=22
  - clang-tools=22
  - clang-22 # clang-tidy needs its built-in headers.
  - buf=1.66
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  - biome=2.4
  - typescript=5.9
  - types-pyyaml
