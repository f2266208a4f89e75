"""Folders for the Hub: writing, checking and uploading them."""
