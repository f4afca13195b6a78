"""Trains a small network on Fashion-MNIST, from its IDX files by way of shards.

python examples/fashion_mnist.py /usr/share/datasets/fashion-mnist shards
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import shardvet
import torch
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def batches(loader: shardvet.Loader) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for batch in loader:
        yield torch.from_dlpack(batch["data"]).unsqueeze(1) / 255, torch.from_dlpack(batch["label"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()

    if not arguments.shards.exists():
        shardvet.convert(arguments.data, arguments.shards, classes=10).raise_for_errors()
    train = shardvet.Loader(arguments.shards / "train", 128, DEVICE, shuffle=True)
    test = shardvet.Loader(arguments.shards / "test", 1000, DEVICE)

    model = nn.Sequential(
        nn.Conv2d(1, 16, 5, stride=2), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 12 * 12, 10)
    ).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for epoch in range(arguments.epochs):
        for images, labels in batches(train):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        with torch.no_grad():
            hits = torch.cat(
                [model(images).argmax(1) == labels for images, labels in batches(test)]
            )
        print(f"epoch {epoch}: test accuracy {hits.float().mean():.3f}")


if __name__ == "__main__":
    main()
