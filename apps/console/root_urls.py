from django.urls import path

from apps.console.site import ConsoleSite

urlpatterns = [path("", ConsoleSite().urls)]
