"""Model versions, their reports, and which one is live."""
