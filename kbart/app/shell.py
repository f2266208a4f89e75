"""The page around the tabs, and the settings that keep visitors' text private."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from typing import Any

import gradio as gr

from ..rendering import STYLES
from . import knowledge, practice, reflect, review
from .service import MAX_UPLOAD_BYTES, Service

FILE_LIFETIME_SECONDS = 600
MAX_WAITING = 100
INTRODUCTION = """# kbart
A client speaks, and kbart suggests the reflection that a counselor might offer. **For training and research, never a
therapist.** Its suggestions are often imperfect: discuss them. """
PUBLIC_WARNING = "**This page is public: do not enter real client data.**"
LOCAL_NOTE = "What you enter stays on this machine."


def private_blocks(title: str) -> gr.Blocks:
    # Gradio's default folder is shared between users, and keeps uploads for ever.
    if "GRADIO_TEMP_DIR" not in os.environ:
        os.environ["GRADIO_TEMP_DIR"] = tempfile.mkdtemp(prefix="kbart-")
        atexit.register(shutil.rmtree, os.environ["GRADIO_TEMP_DIR"], ignore_errors=True)
    return gr.Blocks(title=title, analytics_enabled=False, delete_cache=(60, FILE_LIFETIME_SECONDS))


def build_app(
    pipeline: Any, public: bool = True, on_device: Callable[..., Any] = lambda function: function
) -> gr.Blocks:
    """`on_device` decorates the function that runs the models, as ZeroGPU's `spaces.GPU` must."""
    service = Service(pipeline, on_device)
    with private_blocks("kbart") as app:
        gr.Markdown(INTRODUCTION + (PUBLIC_WARNING if public else LOCAL_NOTE))
        for title, tab in {
            "Reflect": reflect,
            "Practice": practice,
            "Review a conversation": review,
            "Knowledge": knowledge,
        }.items():
            with gr.Tab(title):
                tab.add_tab(app, service)
        service.add_endpoints()
    return app.queue(max_size=MAX_WAITING)


def launch(app: gr.Blocks, **options: Any) -> Any:
    # System fonts: Gradio's own would be fetched from Google.
    theme = gr.themes.Default(primary_hue="teal", font=["system-ui", "sans-serif"], font_mono=["monospace"])
    theme.set(block_info_text_color="*neutral_500", block_info_text_color_dark="*neutral_400")
    return app.launch(
        theme=theme,
        css=STYLES.read_text(encoding="utf-8"),
        max_file_size=MAX_UPLOAD_BYTES,
        footer_links=["api"],
        enable_monitoring=False,
        ssr_mode=False,
        share=False,
        **options,
    )
