"""The Gradio interface, for the Space and `kbart demo`."""

from .service import on_model_thread
from .shell import build_app, launch

__all__ = ["build_app", "launch", "on_model_thread"]
