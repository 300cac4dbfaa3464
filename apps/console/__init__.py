"""The browser console: pages in Django's admin site, over the same services as the API."""
