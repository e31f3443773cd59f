"""A real Home Assistant core with only what Kinfolk meets. It runs in its own environment.

Each line on standard input is `[method, *arguments]`, and gets one line of JSON back.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, core_config, loader, setup
from homeassistant.components import stt
from homeassistant.helpers import area_registry, device_registry, entity_registry
from homeassistant.helpers.template import Template
from homeassistant.util.yaml import load_yaml

EXAMPLES = Path(__file__).parent.parent.parent / "examples"


class Methods:
    def __init__(self, hass):
        self._hass = hass
        self._announced = []
        hass.bus.async_listen("call_service", self._note_call)

    async def add(self, domain, answers):
        """Add an integration as its dialogue would."""
        flows = self._hass.config_entries.flow
        form = await flows.async_init(domain, context={"source": "user"})
        return (await flows.async_configure(form["flow_id"], answers))["title"]

    async def states(self):
        return {
            s.entity_id: {"state": s.state, **s.attributes} for s in self._hass.states.async_all()
        }

    async def registered(self):
        entries = entity_registry.async_get(self._hass).entities.values()
        return sorted(entry.entity_id for entry in entries if entry.platform == "mqtt")

    async def devices(self):
        registry = device_registry.async_get(self._hass)
        entries = entity_registry.async_get(self._hass).entities.values()
        ids = {entry.device_id for entry in entries if entry.platform == "mqtt"}
        return [registry.async_get(id).name for id in ids]

    async def give_area(self, name):
        area = area_registry.async_get(self._hass).async_create(name)
        entries = entity_registry.async_get(self._hass).entities.values()
        for id in {entry.device_id for entry in entries if entry.platform == "mqtt"}:
            device_registry.async_get(self._hass).async_update_device(id, area_id=area.id)

    async def call(self, domain, service, entity_id):
        await self._hass.services.async_call(domain, service, {"entity_id": entity_id}, True)

    async def announced(self):
        return self._announced

    async def transcribe(self, entity_id, pcm_file):
        """Return the text, and the example prompt as an agent would be given it at that moment."""

        async def sound():
            pcm = await asyncio.to_thread(Path(pcm_file).read_bytes)
            for first in range(0, len(pcm), 640):
                yield pcm[first : first + 640]
                await asyncio.sleep(0.02)

        prompt = await asyncio.to_thread((EXAMPLES / "prompt.jinja").read_text)
        metadata = stt.SpeechMetadata("en", "wav", "pcm", 16, 16_000, 1)
        entity = stt.async_get_speech_to_text_entity(self._hass, entity_id)
        result = await entity.async_process_audio_stream(metadata, sound())
        return result.text, Template(prompt, self._hass).async_render(parse_result=False)

    @core.callback
    def _note_call(self, event):
        if event.data["service"] == "announce":
            self._announced.append(event.data["service_data"]["message"])


async def main(folder):
    config = {"automation": [load_yaml(EXAMPLES / "greet.yaml")]}
    hass = core.HomeAssistant(folder)
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [{"type": "homeassistant"}], [])
    await core_config.async_process_ha_core_config(hass, {})
    for domain in ("homeassistant", "http", "mqtt", "wyoming", "automation"):
        assert await setup.async_setup_component(hass, domain, config), domain
    methods = Methods(hass)
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = json.loads(line)
        print(json.dumps(await getattr(methods, name)(*arguments), default=str), flush=True)
    await hass.async_stop()


logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s %(message)s")
asyncio.run(main(sys.argv[1]))
