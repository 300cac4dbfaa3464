from typing import Any

import msgspec
from rest_framework import serializers

from apps.api.serializers import StructField
from apps.audit.models import AuditEntry


class FieldChange(msgspec.Struct):
    before: Any
    after: Any


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    changes = StructField(dict[str, FieldChange], read_only=True)

    class Meta:
        model = AuditEntry
        fields = read_only_fields = [
            *("id", "created_at", "actor", "action"),
            *("subject_type", "subject_id", "subject", "changes"),
        ]
