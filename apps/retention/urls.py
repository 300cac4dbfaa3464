from django.urls import path

from apps.retention.views import RetentionView

urlpatterns = [path("retention/", RetentionView.as_view())]
