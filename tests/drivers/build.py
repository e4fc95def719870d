# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds a program and its kernels on the first OpenCL device, and runs none."""

import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, c_void_p, string_at
from pathlib import Path

DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)
PROGRAM_BUILD_LOG = 0x1183
MAX_KERNELS = 1024

cl = CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = cl.clCreateProgramWithSource.restype = c_void_p
platform, device = c_void_p(), c_void_p()
if cl.clGetPlatformIDs(1, byref(platform), None) or cl.clGetDeviceIDs(
    platform, DEVICE_TYPE_ALL, 1, byref(device), None
):
    sys.exit("There is no OpenCL device.")

context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
source = c_char_p(Path(sys.argv[1]).read_bytes())
program = c_void_p(cl.clCreateProgramWithSource(context, 1, byref(source), None, None))
if cl.clBuildProgram(program, 0, None, sys.argv[2].encode(), None, None):
    log = bytes(1 << 20)
    cl.clGetProgramBuildInfo(
        program, device, PROGRAM_BUILD_LOG, c_size_t(len(log)), log, None
    )
    sys.exit(string_at(log).decode(errors="replace"))
kernels = (c_void_p * MAX_KERNELS)()
sys.exit(cl.clCreateKernelsInProgram(program, MAX_KERNELS, kernels, None))
