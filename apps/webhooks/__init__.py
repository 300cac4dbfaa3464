"""Events, sent to a utility's own systems as Standard Webhooks."""
