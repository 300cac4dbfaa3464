from django.db.models import F, QuerySet
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, UUIDFilter
from django_filters.rest_framework import FilterSet

from apps.jobs.models import Status
from apps.registry.models import ModelVersion


class ModelFilters(FilterSet):  # type: ignore[misc]
    name = CharFilter("named__name")
    predictor = CharFilter("named__predictor")
    dataset = UUIDFilter("dataset_version__dataset")
    status = ChoiceFilter("job__status", choices=Status.choices)
    live = BooleanFilter(method="filter_live")

    def filter_live(
        self, versions: QuerySet[ModelVersion], _: str, live: bool
    ) -> QuerySet[ModelVersion]:
        return (versions.filter if live else versions.exclude)(named__live=F("id"))


class PromotionFilters(FilterSet):  # type: ignore[misc]
    name = CharFilter("named__name")
    predictor = CharFilter("named__predictor")
