"""Tells whether a tensor of PyTorch still has the values that were frozen.

Its version counter misses writes through `.data` and NumPy, and reading all
the weights in each call would cost as much as packing them. So this watches
for writes, and reads a tensor only after one may have happened.
"""
import functools
import hashlib
import io
import mmap
import os
import weakref
from pathlib import Path

import torch

from refops.arrays import as_array

# The top bytes of /proc/self/pagemap's entries for pages that are a file's, or
# neither in memory nor swapped out.
_UNWRITTEN = bytes(top for top in range(256) if top & 0x20 or not top & 0xc0)


def _is_private_mapping(address: int) -> bool:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, access, _, _, inode = line.split()[:5]
        start, end = (int(word, 16) for word in span.split(b"-"))
        if start <= address < end:
            return access.endswith(b"p") and inode != b"0"
    return False


@functools.lru_cache(maxsize=1)
def _pagemap(process: int) -> io.FileIO:
    """A child of fork needs its own."""
    return io.FileIO("/proc/self/pagemap")


def _has_written_pages(storage: torch.UntypedStorage) -> bool:
    """A write to a private mapping gives the process a page of its own."""
    first = storage.data_ptr() // mmap.PAGESIZE
    end = -(-(storage.data_ptr() + storage.nbytes()) // mmap.PAGESIZE)
    entries = os.pread(_pagemap(os.getpid()).fileno(), 8 * (end - first),
                       8 * first)
    return bool(entries[7::8].translate(None, _UNWRITTEN))


def _digest(storage: torch.UntypedStorage) -> bytes:
    # Not by numpy(), after which PyTorch takes the memory to be lent for good.
    content = as_array(torch.empty(0, dtype=torch.uint8).set_(storage))
    return hashlib.sha256(content.data).digest()


class Values:
    """The content of one storage, for as long as it stays the same."""

    def __init__(self, storage: torch.UntypedStorage) -> None:
        self._storage = weakref.ref(storage)
        # Where PyTorch does not own the memory, or has lent it to NumPy, only
        # the mapping of a checkpoint can be watched.
        self._is_owned = storage.resizable()
        self.is_watched = self._is_owned or (
            _is_private_mapping(storage.data_ptr())
            and os.access("/proc/self/pagemap", os.R_OK))
        self._digest = _digest(storage) if self._is_owned else b""

    def are_in(self, tensor: torch.Tensor) -> bool:
        storage = tensor.untyped_storage()
        if not self._is_owned:
            self.is_watched &= not _has_written_pages(storage)
            return True
        if torch._C._is_cow_tensor(tensor):
            return True
        if not storage.resizable() or _digest(storage) != self._digest:
            return False
        try:
            # The storage is now copy-on-write, until any write ends that.
            torch._lazy_clone(tensor)
        except RuntimeError:  # Memory that processes share.
            self._is_owned = self.is_watched = False
        return True

    def are_gone(self) -> bool:
        storage = self._storage()
        return (storage is None or _current.get(storage) is not self
                or not self.is_watched)


_current: weakref.WeakKeyDictionary[torch.UntypedStorage, Values] = (
    weakref.WeakKeyDictionary())


def values_of(tensor: torch.Tensor) -> Values | None:
    """The same object until they change. None if a write could go unseen."""
    storage = tensor.untyped_storage()
    values = _current.get(storage)
    while values is None or (values.is_watched and not values.are_in(tensor)):
        values = _current[storage] = Values(storage)
    return values if values.is_watched else None
