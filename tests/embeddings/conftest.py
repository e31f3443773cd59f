import threading
from http.server import ThreadingHTTPServer

import pytest

from kinfolk.embeddings import fetch
from kinfolk.embeddings.downloads import YUNET
from tests.support.makers import Maker


@pytest.fixture
def maker(models, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "PAUSES_S", (0, 0, 0), raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Maker) as server:
        server.model = (models / YUNET.name).read_bytes()
        server.asked, server.over = [], threading.Event()
        server.manners = {}
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.over.set()
        server.shutdown()
