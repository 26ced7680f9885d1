"""The default method: an embedded segmentation network."""
