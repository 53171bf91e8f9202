"""Other libraries' arrays, on the host or on the GPU, by DLPack or the CUDA array interface."""

from __future__ import annotations

import ctypes
import math
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint64,
    c_void_p,
)
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import Context
from quiver._errors import BadInput
from quiver._handle import Handle
from quiver._values import complexes, filled

# DLPack's numbers for devices and for complex numbers.
DL_CPU, DL_CUDA, DL_CUDA_MANAGED = 1, 2, 13
DL_COMPLEX = 5


class DLTensor(Structure):
    """The start of what a capsule named "dltensor" holds."""

    _fields_ = abi.members(
        (c_void_p, "data"),
        (c_int32, "device_type device_id ndim"),
        (c_uint8, "code bits"),
        (c_uint16, "lanes"),
        (POINTER(c_int64), "shape strides"),
        (c_uint64, "byte_offset"),
    )


capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def tensor_in(capsule: object) -> DLTensor:
    return DLTensor.from_address(capsule_pointer(capsule, b"dltensor"))


@dataclass(frozen=True)
class PlainArray:
    """Complex numbers without gaps, with the last axis fastest. `owner` keeps them alive."""

    start: int
    shape: tuple[int, ...]
    itemsize: int
    is_on_gpu: bool
    owner: object

    def parts(self, count: int, numbers_apart: int | None = None) -> ctypes.Array[c_void_p]:
        """The addresses of so many equal parts, or of those that begin that far apart."""
        step = self.itemsize * (numbers_apart or math.prod(self.shape) // count)
        return (c_void_p * count)(*(self.start + part * step for part in range(count)))

    def layout(self, numbers_of_site: int = 0) -> abi.qv_layout:
        precision = 1 if self.itemsize == 16 else 2
        return filled(
            abi.qv_layout, precision=precision, memory=self.is_on_gpu, stride=numbers_of_site * self.itemsize
        )


def check_plain(name: str, shape: tuple[int, ...], steps: tuple[float, ...], itemsize: int) -> None:
    """`steps` are the strides in numbers. `itemsize` is 0 for other numbers than complex ones."""
    if itemsize not in (8, 16):
        raise BadInput(f"the {name} on the GPU must be complex128 or complex64")
    for axis, step in enumerate(steps):
        if shape[axis] > 1 and step != math.prod(shape[axis + 1 :]):
            raise BadInput(f"the {name} on the GPU must be contiguous, with the last axis fastest")


def by_cuda_interface(name: str, given: Any) -> PlainArray:
    interface = given.__cuda_array_interface__
    shape, itemsize = tuple(interface["shape"]), {"<c16": 16, "<c8": 8}.get(interface["typestr"], 0)
    steps = tuple(each / (itemsize or 1) for each in interface.get("strides") or ())
    check_plain(name, shape, steps, itemsize)
    if interface.get("mask") is not None:
        raise BadInput(f"the {name} must be an array of numbers: some are masked")
    return PlainArray(interface["data"][0], shape, itemsize, True, given)


def by_dlpack(name: str, given: Any) -> PlainArray:
    """The capsule is only borrowed, so it frees the tensor itself."""
    capsule = given.__dlpack__()
    tensor = tensor_in(capsule)
    shape = tuple(tensor.shape[: tensor.ndim])
    itemsize = tensor.bits // 8 if (tensor.code, tensor.lanes) == (DL_COMPLEX, 1) else 0
    check_plain(name, shape, tuple(tensor.strides[: tensor.ndim]) if tensor.strides else (), itemsize)
    return PlainArray((tensor.data or 0) + tensor.byte_offset, shape, itemsize, True, capsule)


def plain_array(name: str, given: Any) -> PlainArray:
    """DLPack comes first: PyTorch's other interface does not tell of a pending conjugation."""
    if isinstance(given, Exportable):
        raise BadInput(f"the {name} must be an array here, and not a field: give its array()")
    if hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] in (DL_CUDA, DL_CUDA_MANAGED):
        return by_dlpack(name, given)
    if hasattr(given, "__cuda_array_interface__"):
        return by_cuda_interface(name, given)
    array = complexes(name, given)
    return PlainArray(array.ctypes.data, array.shape, array.itemsize, False, array)


class DeviceArray(Handle):
    """A plain complex128 array on a context's GPU, which CuPy, PyTorch and JAX take without a copy.

    Their arrays keep it alive, but closing its context frees it.
    """

    def __init__(self, context: Context, shape: tuple[int, ...]) -> None:
        super().__init__("buffer", context._gate, context)
        self.shape = shape
        self._gpu = context.gpu
        self._call("qv_buffer_create", context, c_size_t(16 * math.prod(shape)), byref(self._raw))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        start = library().qv_buffer_start(self._pointer)
        return {"version": 3, "shape": self.shape, "typestr": "<c16", "data": (start, False), "strides": None}

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return DL_CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: object = None,
        copy: bool | None = None,
    ) -> object:
        """The work on it is finished, so any stream may use it.

        numpy builds the capsule, and frees it. It never looks at the numbers, so only the device needs
        correcting.
        """
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only shared as it is, on its own GPU")
        stand_in = SimpleNamespace(__array_interface__=self.__cuda_array_interface__, owner=self)
        capsule = np.asarray(stand_in).__dlpack__()
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


class Exportable:
    """A field that gives its numbers as a plain array, of this rank's sites."""

    context: Context
    shape: tuple[int, ...]

    def _export(self, into: PlainArray) -> None:
        raise NotImplementedError

    def numpy(self) -> np.ndarray[Any, np.dtype[np.complex128]]:
        """A copy on the host."""
        array = np.empty(self.shape, np.complex128)
        self._export(plain_array("numbers", array))
        return array

    def array(self) -> DeviceArray | np.ndarray[Any, np.dtype[np.complex128]]:
        """A copy where the field lives: a DeviceArray on a GPU, and else numpy's."""
        if self.context.gpu is None:
            return self.numpy()
        array = DeviceArray(self.context, self.shape)
        self._export(by_cuda_interface("numbers", array))
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a field has a layout of its own, so its array is a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> object:
        return self.array().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DL_CPU, 0) if self.context.gpu is None else (DL_CUDA, self.context.gpu)
