"""One module per CLI. Each imports its SDK, so `loading` imports it only on demand."""
