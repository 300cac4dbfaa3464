from apps.api.views import ResourceViewSet
from apps.audit.models import AuditEntry
from apps.audit.serializers import AuditEntrySerializer
from apps.utilities.models import Scope


class AuditViewSet(ResourceViewSet[AuditEntry]):
    """Who changed what. Entries cannot be changed or deleted."""

    read_scope = Scope.ADMIN
    queryset = AuditEntry.objects.all()
    serializer_class = AuditEntrySerializer
    filterset_fields = {
        "actor": ["exact"],
        "action": ["exact"],
        "subject_type": ["exact"],
        "subject_id": ["exact"],
        "created_at": ["gte", "lt"],
    }
