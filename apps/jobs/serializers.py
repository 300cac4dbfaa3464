from datetime import datetime

import msgspec
from rest_framework import serializers

from apps.api.serializers import StructField
from apps.jobs.models import Job


class LogLine(msgspec.Struct):
    at: datetime
    message: str


class JobSummarySerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "status", "progress", "error"]
        read_only_fields = fields


class JobSerializer(JobSummarySerializer):
    log = StructField(list[LogLine], read_only=True)

    class Meta(JobSummarySerializer.Meta):
        fields = [
            *JobSummarySerializer.Meta.fields,
            *("kind", "title", "message", "attempts", "time_limit_seconds"),
            *("created_at", "started_at", "finished_at", "log"),
        ]
        read_only_fields = fields
