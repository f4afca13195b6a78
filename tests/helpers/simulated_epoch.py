"""Pickles a loader's batches. The simulated GPU's memory is the host's, so NumPy can be the
consumer once a capsule says so."""

import ast
import ctypes
import pickle
import sys

import numpy as np
import shardvet

CPU, CUDA = 1, 2
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.argtypes, pointer_of.restype = (ctypes.py_object, ctypes.c_char_p), ctypes.c_void_p


class Relabelled:
    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack_device__(self):
        return CPU, 0

    def __dlpack__(self, **options):
        self.tensor.__dlpack__(stream=1)  # One that is never taken.
        capsule = self.tensor.__dlpack__(stream=2)
        device = (ctypes.c_int32 * 2).from_address(pointer_of(capsule, b"dltensor") + 8)
        assert tuple(device) == self.tensor.__dlpack_device__() == (CUDA, 0)
        device[0] = CPU
        return capsule


def taken(tensor):
    array = np.from_dlpack(Relabelled(tensor))
    assert (array.shape, array.dtype.name) == (tensor.shape, tensor.dtype)
    return array


def main():
    arguments, options = ast.literal_eval(sys.argv[1])
    keeps_views = options.pop("keeps_views", True)
    batches = []
    try:
        for batch in shardvet.Loader(*arguments, device="cuda", **options):
            views = {name: taken(tensor) for name, tensor in batch.items()}
            batches.append(views if keeps_views else {n: v.copy() for n, v in views.items()})
    except shardvet.Error as error:
        batches.append(str(error))
    sys.stdout.buffer.write(pickle.dumps(batches))


if __name__ == "__main__":
    main()
