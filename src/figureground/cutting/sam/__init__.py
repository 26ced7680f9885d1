"""SAM 2.1 as a cutting method. It needs the `sam` extra."""
