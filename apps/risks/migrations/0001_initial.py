import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0001_initial"),
        ("datasets", "0001_initial"),
        ("predictions", "0001_initial"),
        ("registry", "0001_initial"),
        ("utilities", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Origin",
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
                ("trace", models.JSONField()),
                ("online", models.BooleanField()),
                (
                    "dataset_version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.datasetversion",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "scoring",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="predictions.scoring",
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
            name="Risk",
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
                ("predictor", models.CharField(max_length=32)),
                ("horizon", models.CharField(blank=True, max_length=16)),
                ("asked_at", models.DateTimeField()),
                ("as_of", models.DateTimeField()),
                ("period", models.TextField(blank=True)),
                ("answer", models.JSONField()),
                ("answered", models.BooleanField()),
                ("stale_from", models.DateTimeField(null=True)),
                ("known_at", models.DateTimeField(null=True)),
                ("last_value", models.FloatField(null=True)),
                ("last_band", models.CharField(blank=True, max_length=32)),
                (
                    "last_change",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("rising", "Rising"),
                            ("steady", "Steady"),
                            ("falling", "Falling"),
                        ],
                        max_length=8,
                    ),
                ),
                ("previous_value", models.FloatField(null=True)),
                ("urgency", models.BigIntegerField()),
                (
                    "asset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="risks",
                        to="assets.asset",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="risks.origin",
                    ),
                ),
                (
                    "utility",
                    models.ForeignKey(
                        db_index=False,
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
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("as_of", models.DateTimeField()),
                ("period", models.TextField(blank=True)),
                ("value", models.FloatField(null=True)),
                ("band", models.CharField(blank=True, max_length=32)),
                ("answer", models.JSONField()),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="risks.origin",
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
                (
                    "risk",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="history",
                        to="risks.risk",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
            },
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(
                fields=["utility", "created_at"], name="risks_origi_utility_4af4d9_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="risk",
            index=models.Index(
                fields=["utility", "urgency", "id"], name="risks_risk_utility_55791c_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="risk",
            index=models.Index(
                fields=["utility", "predictor", "urgency", "id"],
                name="risks_risk_utility_585955_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="risk",
            index=models.Index(
                fields=["utility", "last_band", "urgency", "id"],
                name="risks_risk_utility_405295_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="risk",
            index=models.Index(
                fields=["utility", "last_change", "urgency", "id"],
                name="risks_risk_utility_87d096_idx",
            ),
        ),
        migrations.AddConstraint(
            model_name="risk",
            constraint=models.UniqueConstraint(
                fields=("asset", "predictor", "horizon"), name="one_risk"
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                fields=["risk", "as_of", "id"], name="risks_predi_risk_id_fbce41_idx"
            ),
        ),
    ]
