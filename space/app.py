"""The kbart Space. `KBART_MODEL` names a model and `KBART_KB` knowledge bases, separated by commas."""

import os

# On ZeroGPU, `spaces` must be imported before torch.
if os.environ.get("SPACES_ZERO_GPU"):
    from spaces import GPU

import kbart
from kbart.app import build_app, launch, on_model_thread

bases = [name.strip() for name in os.environ.get("KBART_KB", "").split(",") if name.strip()]
if os.environ.get("SPACES_ZERO_GPU"):  # where only the importing thread may move a model to the GPU
    demo = build_app(kbart.load(os.environ.get("KBART_MODEL"), bases), on_device=GPU)
else:
    demo = build_app(on_model_thread(kbart.load, os.environ.get("KBART_MODEL"), bases))

if __name__ == "__main__":
    launch(demo)
