"""Videos that take a while to read, so that a test can step in meanwhile."""

import av

from tests.support import samples


def long_video(name, path, repeats=20):
    """The same eight seconds again and again, copied without decoding."""
    listing = path.with_suffix(".ffconcat")
    listing.write_text(f"file '{samples.video(name, 0, 8)}'\n" * repeats)
    with (
        av.open(str(listing), format="concat", options={"safe": "0"}) as source,
        av.open(str(path), "w") as target,
    ):
        copies = [target.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = copies[packet.stream.index]
                target.mux(packet)
    return path
