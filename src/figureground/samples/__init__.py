"""A photo for a first try."""

from pathlib import Path


def sample() -> Path:
    """The path of a 600 x 400 photo of a coffee cup (Rachel Michetti, CC0)."""
    return Path(__file__).with_name("coffee.jpg")
