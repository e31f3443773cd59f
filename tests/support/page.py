"""The review page's server on a thread of the test's own process."""

import asyncio
import threading
from contextlib import contextmanager

from kinfolk.frontends.web.server import serve_page


def serving(call, port=0):
    return entered(serve_page(call, port))


@contextmanager
def entered(server):
    loop = asyncio.new_event_loop()
    address = loop.run_until_complete(server.__aenter__())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(server.__aexit__(None, None, None))
        loop.close()
