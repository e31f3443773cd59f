"""An app's surroundings: nginx does what ingress does, beside a stand-in for the Supervisor."""

import shutil
from contextlib import contextmanager

from tests.support.own_network import own_network, with_hosts
from tests.support.servers import Server
from tests.support.supervisor import TOKEN, Supervisor

SUPERVISOR, APP, OTHER_APP = "172.30.32.2", "172.30.33.5", "172.30.33.6"
PREFIX = "/api/hassio_ingress/0pAqUe-t0ken"
HOME_ASSISTANT = "http://127.0.0.1:8123"
_NGINX = """
daemon off;
master_process off;
user root;
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary}
    server {{
        listen 127.0.0.1:8123;
        location = /kinfolk {{
            default_type text/html;
            add_header Set-Cookie "ingress_session=$arg_user; Path=/api/hassio_ingress/";
            return 200 '<!doctype html><meta name="viewport" content="width=device-width">
                <link rel="icon" href="data:,"><body style="margin: 0">
                <iframe src="{prefix}/" style="display: block; border: 0; width: 100vw;
                height: 100vh"></iframe>';
        }}
        location {prefix}/ {{
            if ($cookie_ingress_session = "") {{ return 401; }}
            proxy_pass http://{app}:8099/;
            proxy_bind {supervisor};
            proxy_http_version 1.1;
            proxy_request_buffering off;
            proxy_redirect off;
            client_max_body_size 0;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Host $http_host;
            proxy_set_header X-Ingress-Path {prefix};
            proxy_set_header X-Remote-User-Id $cookie_ingress_session;
            add_header X-Frame-Options SAMEORIGIN;
        }}
    }}
}}
"""


def panel(user="admin"):
    """The address of a page that logs that user in, and frames Kinfolk's as the sidebar does."""
    return f"{HOME_ASSISTANT}/kinfolk?user={user}"


@contextmanager
def as_app(kinfolk, folder):
    """Have a home's commands run as the app's, and give the Supervisor.

    Cameras, the broker and the browser must be started inside the block, to share its network.
    """
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
    places = {"folder": folder, "prefix": PREFIX, "app": APP, "supervisor": SUPERVISOR}
    (config := folder / "nginx.conf").write_text(_NGINX.format(temporary=temporary, **places))
    nginx = [shutil.which("nginx") or "/usr/sbin/nginx", "-c", config, "-e", folder / "nginx.log"]
    kinfolk.env["SUPERVISOR_TOKEN"] = TOKEN
    kinfolk.command = with_hosts(kinfolk.command, folder, supervisor=SUPERVISOR)
    with (
        own_network(SUPERVISOR, APP, OTHER_APP),
        Supervisor((SUPERVISOR, 80)) as supervisor,
        Server(nginx, 8123),
    ):
        yield supervisor
