from django.urls import path

from apps.inference.views import InferView, MetadataView, ReadyView, ServerView

urlpatterns = [
    path("v2", ServerView.as_view()),
    path("v2/", ServerView.as_view()),
    *(
        path(f"v2/models/<str:name>{version}{action}", view.as_view())
        for version in ("", "/versions/<int:number>")
        for action, view in (("", MetadataView), ("/ready", ReadyView), ("/infer", InferView))
    ),
]
