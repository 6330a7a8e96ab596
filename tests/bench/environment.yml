# What the benchmarks need besides the build. The peers come from PyPI: see requirements.txt.
name: isotrope-bench
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu
  - transformers
  - postgresql=18
  - pgvector=0.8
