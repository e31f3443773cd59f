"""A real Home Assistant core with only what Kinfolk meets. It runs in its own environment.

Each line on standard input is `[method, *arguments]`, and gets one line of JSON back.
"""

import asyncio
import json
import logging
import re
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, core_config, loader, setup
from homeassistant.components import image, light, stt
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import area_registry, device_registry, entity_registry
from homeassistant.helpers.template import Template
from homeassistant.util.yaml import load_yaml, parse_yaml

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
RECIPES = re.findall(
    r"```yaml\n(.*?)```", (EXAMPLES.parent / "docs/home-assistant.md").read_text(), re.DOTALL
)


class Lamp(light.LightEntity):
    _attr_name, _attr_is_on = "Kitchen", False
    _attr_color_mode = light.ColorMode.ONOFF
    _attr_supported_color_modes = frozenset({light.ColorMode.ONOFF})

    async def async_turn_on(self, **_):
        self._attr_is_on = True

    async def async_turn_off(self, **_):
        self._attr_is_on = False


class Methods:
    def __init__(self, hass):
        self._hass = hass
        self._announced = []
        self._notified = []
        hass.services.async_register("notify", "mobile_app_phone", self._notify)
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

    async def notified(self):
        return self._notified

    async def picture(self, entity_id):
        """Return the image's bytes in hexadecimal, or None if it has none."""
        try:
            return (await image.async_get_image(self._hass, entity_id)).content.hex()
        except HomeAssistantError:
            return None

    async def _notify(self, call):
        """A phone, which fetches the picture at once."""
        entity_id = call.data["data"]["image"].removeprefix("/api/image_proxy/")
        self._notified.append([call.data["message"], await self.picture(entity_id)])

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
    config = {"automation": [load_yaml(EXAMPLES / "greet.yaml"), *map(parse_yaml, RECIPES)]}
    hass = core.HomeAssistant(folder)
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [{"type": "homeassistant"}], [])
    await core_config.async_process_ha_core_config(hass, {})
    for domain in ("homeassistant", "http", "mqtt", "wyoming", "light", "automation"):
        assert await setup.async_setup_component(hass, domain, config), domain
    await hass.data[light.DATA_COMPONENT].async_add_entities([Lamp()])
    methods = Methods(hass)
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = json.loads(line)
        print(json.dumps(await getattr(methods, name)(*arguments), default=str), flush=True)
    await hass.async_stop()


logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s %(message)s")
asyncio.run(main(sys.argv[1]))
