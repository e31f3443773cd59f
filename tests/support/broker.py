"""A real mosquitto on loopback, and a client that sees what Home Assistant would."""

import json
import secrets
import shutil
import subprocess
from contextlib import closing

import paho.mqtt.client as paho

from tests.support.servers import Server, free_port, wait_for


class Broker(Server):
    """Keeps its retained messages through `stop` and `start`, and loses them through `kill`."""

    def __init__(self, folder, password=None, tls=False, access=None):
        self.port, self.password = free_port(), password
        self.ca_file = folder / "broker.pem" if tls else None
        folder.mkdir(exist_ok=True)
        lines = [f"listener {self.port} 127.0.0.1", f"allow_anonymous {str(not password).lower()}"]
        lines += ["user root", "persistence true", f"persistence_location {folder}/"]
        if password:
            _run("mosquitto_passwd", "-b", "-c", folder / "logins", "kinfolk", password)
            lines.append(f"password_file {folder / 'logins'}")
        if access is not None:
            (folder / "access").write_text(access)
            lines.append(f"acl_file {folder / 'access'}")
        if tls:
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            files = ["-keyout", folder / "broker.key", "-out", self.ca_file]
            _run("openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files)
            lines += [f"certfile {self.ca_file}", f"keyfile {folder / 'broker.key'}"]
        (folder / "broker.conf").write_text("\n".join(lines) + "\n")
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        super().__init__([program, "-c", folder / "broker.conf"], self.port)
        self.settings = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def watch(self):
        return closing(Watcher(self))

    def retained(self):
        with self.watch() as watcher:
            return dict(watcher.messages)


class Watcher:
    def __init__(self, broker):
        self.messages = []
        """(topic, text), the retained ones first."""
        self._marks = set()
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        if broker.password:
            client.username_pw_set("kinfolk", broker.password)
        if broker.ca_file:
            client.tls_set(str(broker.ca_file))
        client.on_message = self._take
        client.connect("127.0.0.1", broker.port)
        client.subscribe("#")
        client.loop_start()
        self.catch_up()

    def catch_up(self):
        """Return once all that the broker had taken in before is in `messages`."""
        self.publish("mark", mark := secrets.token_hex(4))
        wait_for(lambda: mark in self._marks, "the broker")

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def on(self, topic):
        return [text for where, text in self.messages if where == topic]

    def configs(self):
        return [json.loads(text) for topic, text in self.messages if topic.endswith("/config")]

    def component(self, name):
        """Return the entity of that name, once it has been discovered."""

        def find():
            latest = [c for config in self.configs()[-1:] for c in config["components"].values()]
            return next((c for c in latest if c.get("name") == name), None)

        return wait_for(find, f"the entity {name}")

    def states(self, name):
        return [json.loads(text) for text in self.on(self.component(name)["state_topic"]) if text]

    def until(self, name, state):
        """Return the entity's attributes once it is in that state."""
        wait_for(lambda: [s["state"] for s in self.states(name)[-1:]] == [state], f"{name} {state}")
        return self.states(name)[-1]

    def until_status(self, status):
        topic = wait_for(self.configs, "discovery")[-1]["availability"][0]["topic"]
        wait_for(lambda: self.on(topic)[-1:] == [status], status)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def _take(self, client, userdata, message):
        text = message.payload.decode(errors="replace")
        if message.topic == "mark":
            self._marks.add(text)
        else:
            self.messages.append((message.topic, text))


def _run(*words):
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
