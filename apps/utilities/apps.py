from django.apps import AppConfig
from django.core import checks
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate


class UtilitiesConfig(AppConfig):
    name = "apps.utilities"

    def ready(self) -> None:
        from apps.utilities.row_security import policies, statements

        connection_created.connect(statements.attach_scope)
        post_migrate.connect(policies.install, sender=self)
        checks.register(policies.check_deployment, checks.Tags.security, deploy=True)
