"""Decodes every frame of a stream and does nothing with it: python plain_decoding.py URL"""

import sys

import av

if __name__ == "__main__":
    with av.open(sys.argv[1], container_options={"rtsp_transport": "tcp"}) as stream:
        stream.streams.video[0].codec_context.thread_count = 1  # More threads cost more CPU.
        for _ in stream.decode(video=0):
            pass
