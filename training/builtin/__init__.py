"""Trains the small model that internal/detect embeds."""
