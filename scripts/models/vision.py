"""Writes the further vision models that the benchmarks run, as fetch.py does its own."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="misc"

import argparse
from contextlib import ExitStack
from pathlib import Path

import torch
from fetch import export_network, photographs, pretrained
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d

CLASSIFIERS = {
    "mobilenetv2": ("mobilenetv2_100.ra_in1k", 160),
    "efficientnet_b0": ("efficientnet_b0.ra_in1k", 224),
    "resnet50": ("resnet50.a1_in1k", 224),
}


def layer(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.SiLU())


class PartialStage(nn.Module):
    """Half of the channels pass through pairs of 3 x 3 layers, and every result is joined."""

    def __init__(self, inputs: int, outputs: int, pairs: int = 1, residual: bool = False) -> None:
        super().__init__()
        self.half_width, self.residual = outputs // 2, residual
        self.first = layer(inputs, outputs)
        self.pairs = nn.ModuleList(
            nn.Sequential(*(layer(self.half_width, self.half_width, 3) for _ in range(2)))
            for _ in range(pairs)
        )
        self.last = layer((2 + pairs) * self.half_width, outputs)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.first(x).split(self.half_width, 1))
        for pair in self.pairs:
            parts.append(parts[-1] + pair(parts[-1]) if self.residual else pair(parts[-1]))
        return self.last(torch.cat(parts, 1))


class Detector(nn.Module):
    """Has the layers and widths of YOLOv8n, and gives its three maps of boxes and classes."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, 16, 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(layer(width // 2, width, 3, 2), PartialStage(width, width, pairs, True))
            for width, pairs in ((32, 1), (64, 2), (128, 2), (256, 1))
        )
        self.before_pools, self.after_pools = layer(256, 128), layer(512, 256)
        self.upward = nn.ModuleList(PartialStage(3 * width, width) for width in (128, 64))
        self.shrink = nn.ModuleList(layer(width, width, 3, 2) for width in (64, 128))
        self.downward = nn.ModuleList(PartialStage(3 * width, 2 * width) for width in (64, 128))
        self.heads = nn.ModuleList(
            nn.ModuleList(
                nn.Sequential(layer(width, own, 3), layer(own, own, 3), nn.Conv2d(own, own, 1))
                for own in (64, 80)
            )
            for width in (64, 128, 256)
        )

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        features = [self.stem(image)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        pools = [self.before_pools(features.pop())]
        for _ in range(3):
            pools.append(max_pool2d(pools[-1], 5, 1, 2))
        coarse = [self.after_pools(torch.cat(pools, 1))]
        for stage in self.upward:
            larger = interpolate(coarse[-1], scale_factor=2)
            coarse.append(stage(torch.cat([larger, features.pop()], 1)))
        maps = [coarse.pop()]
        for shrink, stage in zip(self.shrink, self.downward, strict=True):
            maps.append(stage(torch.cat([shrink(maps[-1]), coarse.pop()], 1)))
        return tuple(
            torch.cat([branch(x) for branch in head], 1)
            for head, x in zip(self.heads, maps, strict=True)
        )


def untrained_detector(images: Tensor) -> nn.Module:
    """Each layer's sums on the images are about 1, and its biases half that.

    With smaller biases the network would magnify every rounding, as no trained one does.
    """

    def rescale(convolution: nn.Conv2d, inputs: tuple[Tensor, ...]) -> None:
        nn.init.zeros_(convolution.bias)
        convolution.weight /= convolution.forward(*inputs).square().mean().sqrt()
        nn.init.normal_(convolution.bias, std=0.5)

    torch.manual_seed(1)
    detector = Detector().eval()
    convolutions = [each for each in detector.modules() if isinstance(each, nn.Conv2d)]
    with torch.no_grad(), ExitStack() as hooks:
        for each in convolutions:
            hooks.enter_context(each.register_forward_pre_hook(rescale))
        detector(images)
    return detector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    for name, (source, side) in CLASSIFIERS.items():
        export_network(root, name, pretrained(source), photographs(side))
    images = photographs(320)
    export_network(root, "detector", untrained_detector(images), images)


if __name__ == "__main__":
    main()
