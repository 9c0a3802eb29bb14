"""A torch device that computes on the CPU and is as strict as a GPU: no NumPy, and no tensors from two devices.

It counts what a GPU would pay for. Importing it changes torch for good, so it needs a process of its own.
"""

import functools
import math
import weakref
from collections import Counter

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("standin")
DEVICE, aten = torch.device("standin", 0), torch.ops.aten
counts, memory = Counter(), {"held": 0, "peak": 0, "limit": math.inf}
_CROSSING = {aten.copy_.default, aten._to_copy.default, aten._copy_from.default}
_INDEXING = {aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default}
_WAITING = {aten._local_scalar_dense.default, aten.nonzero.default}
_storages = set()


def _hold(storage):
    def free(key=storage._cdata, size=storage.nbytes()):  # noqa: B008
        _storages.discard(key)
        memory["held"] -= size

    if storage._cdata not in _storages:
        if memory["held"] + storage.nbytes() > memory["limit"]:
            raise torch.OutOfMemoryError("the stand-in is full")
        _storages.add(storage._cdata)
        memory["held"] += storage.nbytes()
        memory["peak"] = max(memory["peak"], memory["held"])
        weakref.finalize(storage, free)


class Placed(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        _hold(inner.untyped_storage())
        placed = cls._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype, device=DEVICE
        )
        placed.inner = inner
        return placed

    def __repr__(self):
        return f"Placed({self.inner})"

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("a tensor on the stand-in is no array")
        return self.cpu().numpy(force=True)

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _run(op, *args, **(kwargs or {}))


def _run(op, *args, **kwargs):
    tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    hosted = [each for each in tensors if not isinstance(each, Placed) and each.ndim]
    if op in _INDEXING and isinstance(args[0], Placed):  # indices may come from the host
        hosted = [each for each in hosted if each.is_floating_point()]
    if hosted and op not in _CROSSING:
        raise RuntimeError(f"{op} was given tensors on two devices")
    if op is aten._copy_from.default:
        op, args = aten.copy_.default, (args[1], args[0])
    if op is aten.convolution_overrideable.default:
        op = aten.convolution.default
    leaving = torch.device(kwargs.get("device") or DEVICE).type == "cpu"
    if "device" in kwargs:
        kwargs["device"] = "cpu"
    if op is aten._to_copy.default or not op.is_view:
        counts["operations"] += 1
    counts["waits"] += leaving or op in _WAITING or (op is aten.copy_.default and bool(hosted))
    given = {id(each.inner if isinstance(each, Placed) else each): each for each in tensors}
    args, kwargs = tree_map(lambda each: each.inner if isinstance(each, Placed) else each, (args, kwargs))

    def place(result):
        if leaving or not isinstance(result, torch.Tensor):
            return result
        if (known := given.get(id(result))) is not None and known.shape == result.shape:
            return known
        return Placed(result)

    return tree_map(place, op(*args, **kwargs))


_library = torch.library.Library("_", "IMPL")
_library.fallback(_run, "PrivateUse1")
_direct = torch.library.Library("aten", "IMPL")  # what `torch.tensor` calls, with Python's dispatch turned off
for _op in (aten._to_copy.default, aten.empty.memory_format, aten.empty_strided.default):
    _direct.impl(_op, functools.partial(_run, _op), "PrivateUse1")
