"""What people and the App can do. REST, GraphQL and git share these rules and their webhooks."""
