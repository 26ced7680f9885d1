"""Answering the interactive tools of annotation programs."""
