# The PostgreSQL that tests/postgres/cluster runs. The Python client's tests copy from pgvector.
name: isotrope-postgres
channels:
  - conda-forge
dependencies:
  - postgresql=18
  - pgvector=0.8
