"""The Celery app, its tasks, the scheduler and Spark."""
