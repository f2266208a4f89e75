"""The code that ships inside a checkpoint. It imports only torch, transformers and its siblings."""
