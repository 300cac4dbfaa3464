from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from apps.jobs.handlers import Queue
from workers import pool


class Command(BaseCommand):
    help = "Run jobs: reading uploads, training and scoring."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=4, help="jobs at once")
        parser.add_argument("--queues", nargs="+", choices=list(Queue), default=list(Queue))
        parser.add_argument(
            "--grace", type=float, default=20, help="seconds for jobs to finish after SIGTERM"
        )

    def handle(
        self, *args: Any, concurrency: int, queues: list[str], grace: float, **_: Any
    ) -> None:
        pool.serve(concurrency, queues, grace)
