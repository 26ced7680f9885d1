"""From box datasets to mask datasets."""

from figureground.dataset.api import label, read_labels
from figureground.dataset.summary import Summary

__all__ = ["Summary", "label", "read_labels"]
