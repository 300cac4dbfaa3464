import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("utilities", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Presence",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("role", models.CharField(max_length=16)),
                ("heard_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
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
                ("kind", models.CharField(max_length=32)),
                ("title", models.CharField(max_length=300)),
                ("queue", models.CharField(default="quick", max_length=16)),
                ("lane", models.CharField(blank=True, max_length=100)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("progress", models.FloatField(default=0, help_text="From 0 to 1.")),
                ("message", models.TextField(blank=True, help_text="What it is doing now.")),
                ("error", models.TextField(help_text="Why it failed.", null=True)),
                ("log", models.JSONField(default=list)),
                ("time_limit_seconds", models.PositiveIntegerField()),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lost_attempts", models.PositiveSmallIntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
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
                        fields=["utility", "-created_at"], name="jobs_job_utility_8e0459_idx"
                    ),
                    models.Index(fields=["status", "heard_at"], name="jobs_job_status_c2f4ab_idx"),
                    models.Index(
                        fields=["utility", "queue", "started_at"],
                        name="jobs_job_utility_205e83_idx",
                    ),
                    models.Index(
                        condition=models.Q(("finished_at", None)),
                        fields=["utility", "lane", "created_at"],
                        name="unfinished_in_lane",
                    ),
                ],
            },
        ),
    ]
