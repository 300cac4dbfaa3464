import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0001_initial"),
        ("risks", "0001_initial"),
        ("utilities", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AlertRule",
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
                ("name", models.CharField(max_length=200)),
                ("predictor", models.CharField(max_length=32)),
                (
                    "horizon",
                    models.CharField(
                        blank=True,
                        help_text="Where there are several. By default the shortest.",
                        max_length=16,
                    ),
                ),
                (
                    "asset_kind",
                    models.CharField(
                        blank=True, help_text="By default every kind.", max_length=100
                    ),
                ),
                ("open_at", models.FloatField(help_text="An alert opens at this value or above.")),
                (
                    "close_below",
                    models.FloatField(
                        blank=True,
                        help_text="It closes below this value. By default 80% of `open_at`.",
                    ),
                ),
                (
                    "alert_on_stale",
                    models.BooleanField(
                        default=True, help_text="Stale data opens an alert of its own."
                    ),
                ),
                (
                    "stale_after_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="By default as soon as the risk itself is stale.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5270400),
                        ],
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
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
            name="Alert",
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
                    "cause",
                    models.CharField(choices=[("risk", "Risk"), ("stale", "Stale")], max_length=8),
                ),
                ("rule_name", models.CharField(max_length=200)),
                ("predictor", models.CharField(max_length=32)),
                ("horizon", models.CharField(blank=True, max_length=16)),
                ("message", models.TextField()),
                (
                    "value",
                    models.FloatField(help_text="What opened it. Null for stale data.", null=True),
                ),
                ("as_of", models.DateTimeField(help_text="The time of the answer that opened it.")),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("acknowledged_by", models.CharField(blank=True, max_length=300)),
                ("note", models.TextField(blank=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "closed_because",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("risk_fell", "Risk Fell"),
                            ("data_returned", "Data Returned"),
                            ("rule_changed", "Rule Changed"),
                            ("risk_deleted", "Risk Deleted"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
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
                    "risk",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="alerts",
                        to="risks.risk",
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
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="alerts",
                        to="alerts.alertrule",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(
                        fields=["utility", "-created_at"], name="alerts_aler_utility_2773b0_idx"
                    ),
                    models.Index(
                        fields=["utility", "closed_at", "-created_at"],
                        name="alerts_aler_utility_c1524f_idx",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("closed_at", None)),
                        fields=("rule", "risk", "cause"),
                        name="one_open_alert",
                    )
                ],
            },
        ),
    ]
