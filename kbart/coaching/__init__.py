"""Feedback for trainees: on one reply, and on a whole conversation."""
