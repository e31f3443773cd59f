"""Writes arrays as PyTorch saves a state dictionary, without PyTorch."""

import pickle
import zipfile


def write_checkpoint(path, weights):
    def plain(value):
        return pickle.dumps(value, 2)[2:-1]

    stream = b"\x80\x02}("
    with zipfile.ZipFile(path, "w") as archive:
        for key, array in weights.items():
            archive.writestr(f"archive/data/{key}", array.tobytes())
            kind = (
                b"ctorch\nFloatStorage\n" if array.dtype.kind == "f" else b"ctorch\nLongStorage\n"
            )
            storage = b"(" + plain("storage") + kind + plain(key) + plain("cpu") + b"tQ"
            steps = tuple(stride // array.itemsize for stride in array.strides)
            layout = plain(0) + plain(array.shape) + plain(steps)
            stream += (
                plain(key) + b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + layout + b"tR"
            )
        archive.writestr("archive/data.pkl", stream + b"u.")
