# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera on loopback: rtsp_camera.py PORT [PASSWORD]. It prints its port.

/white and /black are Motion JPEG at 25 frames a second. With a password, the user is
admin. It ends when its standard input does.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402


def serve(port: str, password: str = "") -> None:
    Gst.init([])
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    permissions = GstRtspServer.RTSPPermissions()
    for right in ("access", "construct"):
        permissions.add_permission_for_role("user", f"media.factory.{right}", True)
    for pattern in ("white", "black"):
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(
            f"( videotestsrc is-live=true pattern={pattern} ! video/x-raw,format=I420,"
            "width=64,height=48,framerate=25/1 ! jpegenc ! rtpjpegpay name=pay0 )"
        )
        factory.set_permissions(permissions)
        server.get_mount_points().add_factory(f"/{pattern}", factory)
    if password:
        token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
        token.set_string("media.factory.role", "user")
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
        server.set_auth(auth)
    if not server.attach(None):
        sys.exit(f"cannot listen on port {port}")
    print(server.get_bound_port(), flush=True)
    loop = GLib.MainLoop()
    GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: loop.quit())
    loop.run()


if __name__ == "__main__":
    serve(*sys.argv[1:])
