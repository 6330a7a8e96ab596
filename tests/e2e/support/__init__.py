"""What the end-to-end tests share: the programs, a gRPC client, data and a NumPy oracle."""
