"""The verifier: it runs a patch in a shadow, and gives the verdict that the evidence earns."""

from .afterwards import beside_a_repair, check_from_top, live_differences
from .judge import verify

__all__ = ["beside_a_repair", "check_from_top", "live_differences", "verify"]
