# libFuzzer, which `./run sanitize fuzz` links into GCC's build.
name: isotrope-fuzz
channels:
  - conda-forge
dependencies:
  - compiler-rt22_linux-64
