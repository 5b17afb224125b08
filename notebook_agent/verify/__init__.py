"""The verifier: it runs a patch in a shadow, and gives the verdict that the evidence earns."""

from .afterwards import check_from_top, live_differences
from .judge import verify

__all__ = ["check_from_top", "live_differences", "verify"]
