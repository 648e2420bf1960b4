"""Runs one turn of Claude Code or Codex on this machine. The way in is `harness.running.run_turn`."""
