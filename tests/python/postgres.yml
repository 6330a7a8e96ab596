# test_migrate.py installs this in a temporary folder. Under root, PostgreSQL runs as another user,
# who may not be allowed into the checkout.
name: isotrope-postgres
channels:
  - conda-forge
dependencies:
  - postgresql=18
  - pgvector=0.8
