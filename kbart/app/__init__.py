"""The Gradio interface, for the Space and `kbart demo`."""

from .shell import build_app, launch

__all__ = ["build_app", "launch"]
