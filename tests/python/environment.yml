# What client/python/run-tests installs in .cache/python-env, before requirements.txt.
name: isotrope-python
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - uv=0
