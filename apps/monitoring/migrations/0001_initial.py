import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
        ("registry", "0001_initial"),
        ("utilities", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Monitor",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("shadow", models.BooleanField(default=False)),
                ("due", models.BooleanField(default=False)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("checked_at", models.DateTimeField(null=True)),
                ("dataset_version", models.PositiveIntegerField(null=True)),
                ("ledger", models.CharField(blank=True, max_length=255)),
                (
                    "outcome_count",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Predictions whose outcome has arrived since they were made.",
                    ),
                ),
                (
                    "awaiting_count",
                    models.PositiveIntegerField(
                        default=0, help_text="Predictions whose outcome is still unknown."
                    ),
                ),
                ("report", models.JSONField(null=True)),
                ("drift", models.JSONField(null=True)),
                ("drifted", models.JSONField(default=list)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="monitors",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "utility",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="utilities.utility",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
                "constraints": [
                    models.UniqueConstraint(fields=("model", "dataset"), name="one_monitor")
                ],
            },
        ),
    ]
