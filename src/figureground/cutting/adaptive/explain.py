"""The paper's Figure 1, for any photo."""

from functools import partial

import numpy as np

from figureground.core.arrays import RGB
from figureground.core.resampling import resize, resize_labels
from figureground.cutting.adaptive.analysis import analyse
from figureground.cutting.adaptive.gaussians import eroded
from figureground.cutting.adaptive.labelling import selected
from figureground.cutting.adaptive.patches import Patches
from figureground.cutting.adaptive.window import working_window
from figureground.cutting.result import Cut
from figureground.images.drawing import PANEL, contact_sheet, highlighted
from figureground.images.pixels import fitted


def explain(cut: Cut) -> RGB:
    """The box, the initial and adaptive patches, the result, and the paper's first four selections."""
    analysis = analyse(*working_window(cut.view))
    shape = fitted(analysis.background.shape, PANEL)
    rgb = resize(cut.view.rgb, shape)
    enlarged = partial(resize_labels, shape=shape)

    def mosaic(name: str, patches: Patches) -> tuple[str, RGB]:
        shown = Patches(enlarged(patches.labels))
        colours = np.stack([shown.sums(rgb[..., c]) / shown.sums().clip(1) for c in range(3)], axis=1)
        picture = colours[shown.labels] * np.where(eroded(shown.labels), 1, 0.75)[..., None]
        return f"{name}: hs {patches.hs:.1f}, hr {patches.hr:.1f}, {patches.count} patches", picture.astype(np.uint8)

    panels = [("the photo and its background prior", highlighted(rgb, ~enlarged(analysis.background)))]
    panels += [mosaic("initial", analysis.initial), mosaic("adaptive", analysis.patches)]
    panels += [(f"the result ({cut.origin})", cut.thumbnail())]
    for c in selected(analysis.candidates, 4):
        caption = f"{c.distance} > {c.threshold:.1f}: score {c.score:.1f}, margin {c.margin:.1f}"
        panels.append((caption, highlighted(rgb, enlarged(analysis.mask_of(c)))))
    return contact_sheet(panels)
