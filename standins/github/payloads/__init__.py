"""The JSON shapes that REST replies and webhooks share."""
