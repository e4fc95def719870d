# SPDX-License-Identifier: LGPL-2.1-or-later
"""A kernel for FFmpeg's program_opencl gives the same bytes in clkernel."""

import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

WIDTH, HEIGHT, FRAMES = 48, 20, 3
KERNELS = """
kernel void slide(__write_only image2d_t to, unsigned int index,
                  __read_only image2d_t from)
{
    const sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR |
                             CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = (convert_float2(at) + index) / convert_float2(get_image_dim(to));

    write_imagef(to, at, read_imagef(from, smooth, place) * (float4)(1, 0.5f, 0.2f, 1));
}

__kernel void fade(write_only image2d_t to, uint index, read_only image2d_t first,
                   read_only image2d_t second)
{
    const sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));

    write_imagef(to, at, mix(read_imagef(first, plain, at),
                             read_imagef(second, plain, at), index * 0.3f));
}
"""


class Kernels(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "k.cl").write_text(KERNELS)

    def execute(self, command):
        return subprocess.run(
            command.split(), cwd=self.folder, capture_output=True, timeout=300
        )

    def check(self, name, ours, theirs, pixel_bytes, inputs=1, size=(WIDTH, HEIGHT)):
        frame_bytes = int(WIDTH * HEIGHT * pixel_bytes)
        start = "ffmpeg -v error -init_hw_device opencl=d:0.0 -filter_hw_device d"
        try:
            probe = f"{start} -f lavfi -i nullsrc=d=0.1,format={theirs}"
            trip = f"-vf hwupload,hwdownload,format={theirs} -f null -"
            if self.execute(f"{probe} {trip}").returncode:
                self.skipTest(f"ffmpeg cannot use {theirs} with OpenCL here")
        except FileNotFoundError:
            self.skipTest("ffmpeg is not installed")

        reads = uploads = labels = sources = ""
        for i in range(inputs):
            noise = random.Random(i).randbytes(frame_bytes * FRAMES)
            (self.folder / f"in{i}").write_bytes(noise)
            reads += f" -f rawvideo -pix_fmt {theirs} -s {WIDTH}x{HEIGHT} -i in{i}"
            uploads += f"[{i}]hwupload[u{i}];"
            labels += f"[u{i}]"
            sources += (
                f" filesrc location=in{i} ! rawvideoparse format={ours} width={WIDTH}"
                f" height={HEIGHT} ! k.{'sink_1' if i else 'sink'}"
            )
        options = f"source=k.cl:kernel={name}:inputs={inputs}:size={size[0]}x{size[1]}"
        graph = f"{uploads}{labels}program_opencl={options},hwdownload,format={theirs}"
        for command in (
            f"{start}{reads} -filter_complex {graph} -f rawvideo -y theirs",
            f"gst-launch-1.0 -q clkernel name=k location=k.cl kernel-name={name} ! "
            f"video/x-raw,width={size[0]},height={size[1]} ! filesink location=ours"
            + sources,
        ):
            result = self.execute(command)
            self.assertEqual(result.returncode, 0, result.stderr)
        got, expected = ((self.folder / n).read_bytes() for n in ("ours", "theirs"))
        self.assertEqual(len(got), size[0] * size[1] * pixel_bytes * FRAMES)
        self.assertTrue(got == expected, "the bytes differ")

    def test_planes_and_another_size(self):
        self.check("slide", "i420", "yuv420p", 1.5, size=(32, 14))

    def test_channel_order(self):
        self.check("slide", "bgra", "bgra", 4)

    def test_two_channels(self):
        self.check("slide", "nv12", "nv12", 1.5)

    def test_two_inputs_of_16_bits(self):
        self.check("fade", "gray16-le", "gray16le", 2, inputs=2)


# Both programs must use one device, and ffmpeg is given the first.
os.environ["GST_CL_DEVICE"] = "0"
unittest.main(verbosity=2)
