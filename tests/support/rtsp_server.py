"""Run by the system's Python, which has GStreamer: PORT PIPELINE [USER PASSWORD]."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")

from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, pipeline, *login = sys.argv[1:]
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f"( {pipeline} )")
if login:
    token, rights, auth = (
        GstRtspServer.RTSPToken(),
        GstRtspServer.RTSPPermissions(),
        GstRtspServer.RTSPAuth(),
    )
    token.set_string("media.factory.role", "user")
    for right in ("access", "construct"):
        rights.add_permission_for_role("user", f"media.factory.{right}", True)
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*login), token)
    factory.set_permissions(rights)
    server.set_auth(auth)
server.get_mount_points().add_factory("/camera", factory)
server.attach(None)
GLib.MainLoop().run()
