"""Uses shardvet.torch on the shards in `out`, whose rows hold their own numbers."""

import itertools
import sys
from pathlib import Path

import pytest
import shardvet.torch
import torch
from torch.utils.data import DataLoader

ARGUMENTS = {"path": "out", "batch_size": 100, "shuffle": True, "seed": 5}


def numbers(batches):
    return [batch["data"][:, 0].tolist() for batch in batches]


def expected(epochs, **share):
    loader = shardvet.Loader(**ARGUMENTS, **share)
    return [numbers(loader) for _ in range(epochs)]


def alone():
    dataset = shardvet.torch.Dataset(**ARGUMENTS)
    first = numbers(dataset)
    epoch = iter(dataset)
    assert isinstance(next(epoch)["data"], torch.Tensor)
    resumed = shardvet.torch.Dataset(**ARGUMENTS)
    resumed.load_state_dict(dataset.state_dict())
    resumed.set_epoch(1)
    orders = expected(3)
    assert [first, numbers(resumed), numbers(resumed)] == [orders[0], orders[1][1:], orders[2]]


def workers():
    for context, persistent in (("fork", False), ("fork", True), ("spawn", False)):
        dataset = shardvet.torch.Dataset(**ARGUMENTS)
        options = {"multiprocessing_context": context, "persistent_workers": persistent}
        loader = DataLoader(dataset, batch_size=None, num_workers=2, **options)
        assert len(loader) == 10
        assert [numbers(loader), numbers(loader)] == expected(2)
        assert dataset.state_dict()["epoch"] == 2
    next(iter(loader))
    with pytest.raises(shardvet.Error, match="read ahead"):
        dataset.state_dict()


def run_rank(rank, dataset):
    torch.distributed.init_process_group("gloo", Path("group").absolute().as_uri(), None, 2, rank)
    loader = DataLoader(dataset, batch_size=None, num_workers=rank, multiprocessing_context=None)
    assert len(dataset) == 5
    assert [numbers(loader), numbers(loader)] == expected(2, rank=rank, world_size=2)


def distributed():
    torch.multiprocessing.spawn(run_rank, (shardvet.torch.Dataset(**ARGUMENTS),), 2)


def lightning():
    import lightning

    class Recorder(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight, self.seen = torch.nn.Parameter(torch.ones(1)), []

        def training_step(self, batch):
            self.seen += numbers([batch])
            return self.weight.sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    def fit(checkpoint=None, kind=shardvet.torch.Dataset):
        saver = lightning.pytorch.callbacks.ModelCheckpoint
        savers = [
            saver(".", "{step}", every_n_train_steps=5, save_top_k=-1),
            saver(".", "{epoch}", save_top_k=-1),
        ]
        model = Recorder()
        trainer = lightning.Trainer(
            max_epochs=3, callbacks=[] if checkpoint else savers, logger=False, accelerator="cpu"
        )
        trainer.fit(model, kind(**ARGUMENTS), ckpt_path=checkpoint)
        return model.seen

    whole = [*itertools.chain(*expected(3))]
    assert fit() == whole
    for name, done in (("step=15", 15), ("step=10", 10), ("epoch=0", 10), ("step=20", 20)):
        assert fit(f"{name}.ckpt") == whole[done:], name
        assert fit(f"{name}.ckpt", shardvet.Loader) == whole[done:], name


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("ok")
