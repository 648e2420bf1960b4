"""A scripted model on loopback, which speaks the Messages and Responses APIs. It calls no real model."""
