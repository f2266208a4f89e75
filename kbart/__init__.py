"""Knowledge-enhanced reflection generation for counseling. For training and research, never a therapist."""

from .loading import load

__version__ = "0.1.0"
__all__ = ["load"]
