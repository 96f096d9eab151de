"""Durable background jobs: train, optimise, and track a video."""
