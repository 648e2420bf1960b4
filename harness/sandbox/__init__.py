"""Starts a CLI in bubblewrap, with an environment of its own, and ends all that it started."""
