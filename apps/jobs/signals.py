from django.dispatch import Signal

# Sent with `job`, once, in the transaction that gives it its final status.
job_finished = Signal()
