"""A strict stand-in for GitHub: REST, GraphQL, git over HTTP and webhooks. Start at `service`."""
