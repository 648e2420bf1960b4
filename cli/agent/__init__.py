"""`ozflow agent`: the local harness on its own."""
