from rest_framework import serializers

from apps.api.serializers import StructField
from apps.jobs.serializers import JobSummarySerializer
from apps.monitoring.models import Monitor
from apps.registry.serializers import ModelReferenceField
from ml.report import Report


class MonitorSerializer(serializers.ModelSerializer[Monitor]):
    model = ModelReferenceField()
    live = serializers.BooleanField(source="model.live", read_only=True)
    dataset = serializers.UUIDField(source="dataset_id", read_only=True)
    job = JobSummarySerializer(read_only=True, allow_null=True)
    summary = serializers.CharField(read_only=True)
    drifted = StructField(list[str], read_only=True, help_text="The inputs that have drifted.")
    report = StructField(Report, read_only=True, allow_null=True)
    drift = StructField(Report, read_only=True, allow_null=True)

    class Meta:
        model = Monitor
        fields = read_only_fields = [
            *("id", "model", "live", "dataset", "dataset_version", "job", "checked_at", "summary"),
            *("outcome_count", "awaiting_count", "drifted", "report", "drift", "created_at"),
        ]
