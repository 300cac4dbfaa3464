import logging
from importlib import import_module

from django.apps import AppConfig
from django.core import checks

from gridseer.checks import check_proxy


class GridseerConfig(AppConfig):
    name = "gridseer"

    def ready(self) -> None:
        # Apps enqueue by task name through Celery's default app, so every process configures it.
        import_module("workers.app")
        checks.register(check_proxy, checks.Tags.security, deploy=True)
        logging.captureWarnings(True)
