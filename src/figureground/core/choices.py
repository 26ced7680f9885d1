"""The values of options that every interface offers. This imports nothing, so that --help is instant."""

METHODS = {
    "network": "figureground.cutting.network.segmenter:NetworkSegmenter",
    "adaptive": "figureground.cutting.adaptive.method:AdaptiveSegmenter",
    "paper": "figureground.cutting.adaptive.paper:PaperSegmenter",
    "sam": "figureground.cutting.sam.segmenter:SamSegmenter",
}
"""The registry of cutting methods: each name with its `Segmenter`."""
QUALITIES = ("fine", "fast")
