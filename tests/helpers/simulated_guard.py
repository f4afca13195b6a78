"""Guards tensors on the simulated GPU, which a loader has put there. Prints what happens."""

import json
import sys

import shardvet

options = json.loads(sys.argv[2])
guarded = shardvet.guard(shardvet.Loader(sys.argv[1], 50, device="cuda"), skip=False, **options)
count = 0
try:
    for _ in guarded:
        count += 1
except shardvet.DataError as error:
    print(error)
print(count, "batches")
print(shardvet.check(next(iter(guarded.loader)), **options).records, "records")
