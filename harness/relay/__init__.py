"""The one way out of the sandbox: metered model calls, and the hosts that the operator allows."""
