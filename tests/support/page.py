"""The page's server on a thread of the test's own process, and plain requests to any."""

import asyncio
import http.client
import threading
from contextlib import closing, contextmanager
from functools import partial
from urllib.parse import urlsplit

from kinfolk.frontends.web.loopback import serve_page


def fetch(url, method="GET", body=None, source=None, tls=None, **headers):
    """`source` is the address to come from. A body that is an iterator is sent with no length."""
    parts = urlsplit(url)
    kind = partial(http.client.HTTPSConnection, context=tls) if tls else http.client.HTTPConnection
    with closing(
        kind(parts.netloc, timeout=120, source_address=source and (source, 0))
    ) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, f"{parts.path}?{parts.query}", body, headers)
        response = connection.getresponse()
        response.body = response.read()
    return response


def form(*contents):
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'
    body = b"".join(head + part + b"\r\n" for part in contents) + b"--edge--\r\n"
    return {"method": "POST", "body": body, "Content_Type": "multipart/form-data; boundary=edge"}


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
