"""Loading the networks while a command imports its libraries and reads its input."""

FIRST_NETWORK = "segmentation.onnx"  # Named here, since importing the method that lists it takes as long as loading it.


def preload_method(method: str | None) -> None:
    """Start loading what the default method runs. The others load what they need when they need it."""
    if method in (None, "network"):
        from figureground import models

        models.preload(models.ModelSpec(FIRST_NETWORK))
        from figureground.cutting.segmenter import make_segmenter

        models.preload(*make_segmenter().specs)
