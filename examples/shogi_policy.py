"""Trains a small policy network on dlshogi's features, from any shogi records.

python examples/shogi_policy.py samples/selfplay.hcpe shards
"""

import argparse
from pathlib import Path

import shardvet
import torch
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Policy(nn.Module):
    def __init__(self, channels: int = 32) -> None:
        super().__init__()
        self.board = nn.Conv2d(62, channels, 3, padding=1)
        self.hands = nn.Conv2d(57, channels, 1)
        self.head = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, 27, 1),
            nn.Flatten(),
        )

    def forward(self, features1: torch.Tensor, features2: torch.Tensor) -> torch.Tensor:
        return self.head(self.board(features1) + self.hands(features2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()

    if not arguments.shards.exists():
        shardvet.convert(arguments.data, arguments.shards, dedupe=True).raise_for_errors()
    # Without value targets, records that have neither a score nor a result can be used too.
    loader = shardvet.Loader(
        arguments.shards, 64, DEVICE, shuffle=True, features="dlshogi", targets="policy"
    )

    model = Policy().to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for epoch in range(arguments.epochs):
        total = torch.zeros((), device=DEVICE)
        for batch in loader:
            tensors = {name: torch.from_dlpack(tensor) for name, tensor in batch.items()}
            logits = model(tensors["features1"], tensors["features2"])
            # Shards with visit counts have a whole distribution to learn.
            loss = nn.functional.cross_entropy(logits, tensors.get("policy", tensors["label"]))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        print(f"epoch {epoch}: policy loss {total / len(loader):.3f}")


if __name__ == "__main__":
    main()
