"""The scene network for ownership: MobileNetV3, distilled from DINOv2's features and trained on objects' outlines."""

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from figureground.borders import shape_cues
from figureground.borders.photo_cues import side_features
from figureground.borders.view import View
from figureground.core.arrays import RGB, Array
from figureground.core.resampling import resize
from training.data.borders import labelled_photos
from training.data.camera import recolour
from training.data.photos import SETS
from training.data.sets import IGNORED, examples
from training.loop import RUNS, batch, train
from training.segmentation.hiera import normalise
from training.segmentation.network import convolution, enlarged

TEACHER, STUDENT = "facebook/dinov2-small", "mobilenetv3_large_100.ra_in1k"
FEATURES = 34  # Two directions that predict ownership, then the teacher's principal components.
READ_OUT_WEIGHT = 8.0  # Of those two directions in the loss, against one principal component.
STEPS, BATCH = 1700, 8


class SceneNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        import timm  # It needs torchvision, which no other stage does.

        self.encoder = timm.create_model(STUDENT, pretrained=True, features_only=True)
        self.encoder.blocks = self.encoder.blocks[:6]
        self.from32 = convolution(160, 192, 1)
        self.from16 = convolution(112, 192, 1)
        self.mix16 = nn.Sequential(convolution(192, 96, 1), convolution(96, 96))
        self.features, self.to8 = nn.Conv2d(192 + 96, FEATURES, 1), nn.Conv2d(96, 40, 1)
        self.inward = nn.Sequential(convolution(40, 32), nn.Conv2d(32, 2, 3, padding=1))

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        stages = [self.encoder.act1(self.encoder.bn1(self.encoder.conv_stem(normalise(rgb))))]
        for index, stage in enumerate(self.encoder.blocks):
            stages.append(stage(stages[-1]).detach() if index == 1 else stage(stages[-1]))
        wide = enlarged(self.from32(stages[6])) + self.from16(stages[5])
        mixed = self.mix16(wide)
        return self.features(torch.cat([wide, mixed], dim=1)), self.inward(enlarged(self.to8(mixed)) + stages[3])


def _teacher_tokens(teacher: nn.Module, rgb: RGB) -> Array:
    """The teacher's tokens, one for each 16 x 16 cell of the student's input."""
    rows, columns = (size // 16 for size in rgb.shape[:2])
    pixels = torch.from_numpy(resize(rgb, (14 * rows, 14 * columns))).permute(2, 0, 1)[None].float()
    return teacher(normalise(pixels)).last_hidden_state[0, 1:].view(rows, columns, -1).numpy()


def _projection(teacher: nn.Module) -> Array:
    """From the teacher's channels to the student's, fitted on the training photos with ownership labels."""
    tokens, rows, votes = [], [], []
    for photo in labelled_photos("train"):
        view, contours = View.of(photo.rgb), photo.contours
        tokens.append(_teacher_tokens(teacher, view.network_input))
        cues = [
            side_features(contours, view, tokens[-1]),
            30 * shape_cues.convexity(contours),
            10 * shape_cues.position(contours),
        ]
        rows.append(np.stack([contours.pooled(cue) for cue in np.subtract(*np.dstack(cues)).T], axis=1))
        votes.append(np.subtract(*photo.votes().T))
    lead = np.concatenate(votes)
    weights = np.abs(lead) ** 0.6
    fit = LogisticRegression(C=1e-3, fit_intercept=False, max_iter=500).fit(
        np.vstack(rows), lead > 0, weights / weights.mean()
    )
    flat = np.vstack([each.reshape(-1, each.shape[2]) for each in tokens])
    components = np.linalg.eigh(np.cov(flat.T))[1][:, ::-1][:, : FEATURES - 2]
    directions = np.hstack([fit.coef_[0, : 2 * flat.shape[1]].reshape(2, -1).T, components])
    directions /= (flat @ directions).std(axis=0)
    return np.vstack([directions, -flat.mean(axis=0) @ directions])


def _samples() -> list[tuple[RGB, Array, Array]]:
    """For each training photo: the student's input, the teacher's features, and the mask of its objects."""
    photos = list({example.image: example for name in SETS for example in examples(f"train/{name}")}.values())
    inputs = [View.of(example.rgb()).network_input for example in photos]
    saved = RUNS / "teacher.npy"
    if not saved.exists():
        from transformers import AutoModel

        teacher = AutoModel.from_pretrained(TEACHER).eval().requires_grad_(False)
        projection = _projection(teacher)
        targets = [(_teacher_tokens(teacher, rgb) @ projection[:-1] + projection[-1]).ravel() for rgb in inputs]
        np.save(saved, np.array(targets, np.float32))
    samples = []
    for example, rgb, features in zip(photos, inputs, np.load(saved), strict=True):
        labels = cv2.imread(str(example.labels), cv2.IMREAD_UNCHANGED)
        mask = resize(((labels > 0) & (labels != IGNORED)).astype(np.float32), rgb.shape[:2])
        samples.append((rgb, features.reshape(rgb.shape[0] // 16, -1, FEATURES), mask.astype(np.float16)))
    return samples


def train_scene_network(steps: int = STEPS, seed: int = 0) -> None:
    torch.manual_seed(seed)
    samples = _samples()
    model, weights = SceneNetwork(), torch.tensor([READ_OUT_WEIGHT] * 2 + [1.0] * (FEATURES - 2))

    def augmented(rng: np.random.Generator, sample: tuple[RGB, Array, Array]) -> tuple[Array, ...]:
        rgb, features, mask = (part[:, ::-1] for part in sample) if rng.random() < 0.5 else sample
        slopes = np.stack(np.gradient(mask.astype(np.float32))[::-1])
        return recolour(rng, rgb).transpose(2, 0, 1).astype(np.float32), features.transpose(2, 0, 1), slopes

    def loss_of(rng: np.random.Generator) -> Tensor:
        shape = samples[rng.integers(len(samples))][0].shape
        alike = [sample for sample in samples if sample[0].shape == shape]
        rgb, targets, slopes = batch([augmented(rng, alike[index]) for index in rng.integers(len(alike), size=BATCH)])
        features, inward = model(rgb)
        slopes = functional.avg_pool2d(slopes, 4)
        steepness = slopes.norm(dim=1)
        agreement = (enlarged(inward) * slopes).sum(dim=1) / (steepness + 1e-6)
        outlines = (functional.softplus(-agreement) * steepness).sum() / steepness.sum()
        return (features - targets).square().mean(dim=(0, 2, 3)) @ weights / weights.sum() + 0.5 * outlines

    train("scene", model, loss_of, steps=steps, rate_of=lambda name: 7e-4 if "encoder" in name else 3e-3, seed=seed)
