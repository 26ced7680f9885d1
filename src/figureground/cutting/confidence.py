from figureground.arrays import Floats


def expected_iou(probability: Floats, predicted: float, box: Floats, pixels: int) -> float:
    return float(predicted)
