import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("utilities", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AssetImport",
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
                ("file_name", models.CharField(max_length=255)),
                ("file", models.CharField(max_length=255)),
                ("options", models.JSONField()),
                ("result", models.JSONField(null=True)),
                (
                    "job",
                    models.OneToOneField(
                        editable=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="jobs.job",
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
            },
        ),
        migrations.CreateModel(
            name="Asset",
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
                (
                    "external_id",
                    models.CharField(
                        help_text="The utility's own id: what datasets and predictions call `asset`.",
                        max_length=200,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True, help_text="Such as `transformer`.", max_length=100
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("latitude", models.FloatField(null=True)),
                ("longitude", models.FloatField(null=True)),
                (
                    "customers",
                    models.PositiveIntegerField(help_text="Customers served.", null=True),
                ),
                ("attributes", models.JSONField(default=dict)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="children",
                        to="assets.asset",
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
                "indexes": [
                    models.Index(
                        fields=["utility", "kind", "external_id"],
                        name="assets_asse_utility_42c690_idx",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("utility", "external_id"), name="one_asset_id")
                ],
            },
        ),
    ]
