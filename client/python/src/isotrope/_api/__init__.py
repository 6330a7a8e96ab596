"""The logic of every operation, a file for each service of the API."""
