"""Training the models that ship."""

# Before anything here imports ONNX Runtime, this turns off its usage reports.
import figureground.models  # noqa: F401
