from apps.api.serializers import StrictModelSerializer
from apps.retention.models import RetentionPolicy


class RetentionSerializer(StrictModelSerializer[RetentionPolicy]):
    class Meta:
        model = RetentionPolicy
        fields = ["predictions_days", "job_logs_days", "dataset_versions_days"]
