"""Writes torchvision's Mask R-CNN, SSDlite and DeepLabV3 with seeded weights, as fetch.py does."""

# These packages are not among those that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from fetch import model_path, photographs, write_data_sets
from torch import Tensor, nn
from torchvision.models import detection, segmentation

LAYERS = (nn.Conv2d, nn.ConvTranspose2d, nn.Linear)


def rescale(layer: Any, inputs: tuple[Tensor, ...]) -> None:
    """Its sums become about 0.5, where torchvision's own would vanish or tie."""
    layer.weight.normal_()
    layer.bias = None
    sums = layer.forward(*inputs)
    layer.weight *= 0.5 / sums.square().mean().sqrt()
    layer.bias = nn.Parameter(0.5 * torch.randn(sums.shape[1]))


def export(root: Path, name: str, network: nn.Module, images: Tensor) -> None:
    network.eval()
    torch.manual_seed(1)
    with torch.no_grad(), ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, LAYERS):
                hooks.enter_context(layer.register_forward_pre_hook(rescale))
        network(images[:1])
    path = model_path(root, name)
    torch.onnx.export(
        network, (images[:1],), path, input_names=["image"], opset_version=17, dynamo=False
    )
    write_data_sets(path.parent, [{"image": images[i : i + 1].numpy()} for i in range(2)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    untrained = {"weights": None, "weights_backbone": None}
    images = photographs(320)
    # The detectors take values from 0 to 1. Fewer regions than usual suit the emulators.
    plain = (images - images.min()) / (images.max() - images.min())
    regions = {"rpn_post_nms_top_n_test": 200, "box_detections_per_img": 10, "box_score_thresh": 0}
    mask_rcnn = detection.maskrcnn_resnet50_fpn(min_size=320, **regions, **untrained)
    export(root, "mask_rcnn", mask_rcnn, plain)
    # Further down the list, scores are a rounding apart, and their order is arbitrary.
    ssdlite = detection.ssdlite320_mobilenet_v3_large(detections_per_img=25, **untrained)
    export(root, "ssdlite", ssdlite, plain)
    export(root, "deeplabv3", segmentation.deeplabv3_mobilenet_v3_large(**untrained), images)


if __name__ == "__main__":
    main()
