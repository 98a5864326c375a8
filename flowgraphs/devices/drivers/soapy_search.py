"""SoapySDR's list of devices, which gr-soapy does not offer."""

import ctypes

from gnuradio.soapy import soapy_python

_Texts = ctypes.POINTER(ctypes.c_char_p)


class _Kwargs(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("keys", _Texts), ("values", _Texts))


def search(args: str) -> list[dict[str, str]]:
    library = ctypes.CDLL(soapy_python.__file__)  # through it, the very SoapySDR that it uses
    library.SoapySDRDevice_enumerateStrArgs.restype = ctypes.POINTER(_Kwargs)
    count = ctypes.c_size_t()
    found = library.SoapySDRDevice_enumerateStrArgs(args.encode(), ctypes.byref(count))
    devices = [
        {each.keys[n].decode(): each.values[n].decode() for n in range(each.size)}
        for each in found[: count.value]
    ]
    library.SoapySDRKwargsList_clear(found, count)
    return devices


def has_module(name: str) -> bool:
    """Whether a driver's file is installed. Loads none, and looks for no device."""
    library = ctypes.CDLL(soapy_python.__file__)
    library.SoapySDR_listModules.restype = _Texts
    count = ctypes.c_size_t()
    paths = library.SoapySDR_listModules(ctypes.byref(count))
    return any(name.encode() in path for path in paths[: count.value])
