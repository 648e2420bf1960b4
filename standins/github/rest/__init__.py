"""The REST routes, served under /api/v3."""
