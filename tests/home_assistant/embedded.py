"""A real Home Assistant core with only what Kinfolk meets. It runs in its own environment.

Each line on standard input is `[method, *arguments]`, and gets one line of JSON back.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path
from unittest import mock

from aiohttp import ClientSession, web
from homeassistant import (
    auth,
    bootstrap,
    components,
    config_entries,
    core,
    core_config,
    loader,
    setup,
)
from homeassistant.components import assist_satellite, conversation, image, light, media_player, stt
from homeassistant.components.http import HomeAssistantView
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import area_registry, device_registry, entity_registry
from homeassistant.helpers.service_info.hassio import HassioServiceInfo
from homeassistant.helpers.template import Template
from homeassistant.util.yaml import load_yaml

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
OWN_ADDRESS = "http://127.0.0.1:8123"


class Lamp(light.LightEntity):
    _attr_name, _attr_is_on = "Kitchen", False
    _attr_color_mode = light.ColorMode.ONOFF
    _attr_supported_color_modes = frozenset({light.ColorMode.ONOFF})

    async def async_turn_on(self, **_):
        self._attr_is_on = True

    async def async_turn_off(self, **_):
        self._attr_is_on = False


class Player(media_player.MediaPlayerEntity):
    _attr_name, _attr_state = "Kitchen", media_player.MediaPlayerState.IDLE
    _attr_supported_features = media_player.MediaPlayerEntityFeature.PLAY_MEDIA

    def __init__(self):
        self.played = []

    async def async_play_media(self, media_type, media_id, **_):
        self.played.append([media_type, media_id])


class Satellite(assist_satellite.AssistSatelliteEntity):
    """It has no voice, so announcements are read from the calls of the service."""

    _attr_supported_features = assist_satellite.AssistSatelliteEntityFeature.ANNOUNCE
    async_get_configuration = async_set_configuration = on_pipeline_event = None

    def __init__(self, name):
        self._attr_name = self._attr_unique_id = name

    async def async_internal_announce(self, **_):
        return


class Phone(HomeAssistantView):
    """Takes the place of the push service, and fetches a notice's picture at once."""

    url, name, requires_auth = "/phone", "phone", False

    def __init__(self, notified, picture):
        self._notified, self._picture = notified, picture

    async def post(self, request):
        notice = await request.json()
        address = notice.get("data", {}).get("image")
        picture = address and await self._picture(address.removeprefix("/api/image_proxy/"))
        self._notified.append([notice["message"], picture])
        return web.json_response({}, status=201)


class Methods:
    def __init__(self, hass):
        self._hass = hass
        self._announced = []
        self._notified = []
        self._player = Player()
        hass.http.register_view(Phone(self._notified, self.picture))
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

    async def furnish(self):
        """Add a phone, a media player and two satellites. Return the phone's device."""
        hass, devices = self._hass, device_registry.async_get(self._hass)
        # The phone's integration imports these, whose libraries are large, and uses neither here.
        for name in ("camera", "cloud"):
            absent = mock.MagicMock(**{"async_is_logged_in.return_value": False})
            sys.modules[f"homeassistant.components.{name}"] = absent
            setattr(components, name, absent)
        for domain in ("media_player", "mobile_app", "notify"):
            assert await setup.async_setup_component(hass, domain, {}), domain
        phone = dict.fromkeys(("app_id", "app_name", "app_version", "device_name"), "phone")
        phone |= dict.fromkeys(("manufacturer", "model", "os_name", "os_version"), "any")
        phone |= {"supports_encryption": False, "webhook_id": "phone"}
        phone["user_id"] = (await hass.auth.async_create_user("Owner")).id
        phone["app_data"] = {"push_token": "phone", "push_url": f"{OWN_ADDRESS}/phone"}
        flows = hass.config_entries.flow
        added = await flows.async_init("mobile_app", context={"source": "registration"}, data=phone)
        entry_id = added["result"].entry_id
        [device] = device_registry.async_entries_for_config_entry(devices, entry_id)
        await hass.data[media_player.DATA_COMPONENT].async_add_entities([self._player])
        for satellite in map(Satellite, ("Kitchen", "Hall")):
            await hass.data["assist_satellite"].async_add_entities([satellite])
            own = devices.async_get_or_create(
                config_entry_id=entry_id, identifiers={("satellite", satellite.unique_id)}
            )
            entity_registry.async_get(hass).async_update_entity(
                satellite.entity_id, device_id=own.id
            )
        return device.id

    async def automate(self, inputs):
        """Replace the automations by one from each of these blueprints, with its inputs."""
        uses = [{"use_blueprint": {"path": path, "input": inputs[path]}} for path in inputs]
        file = Path(self._hass.config.path("configuration.yaml"))
        await asyncio.to_thread(file.write_text, json.dumps({"automation": uses}))
        await self._hass.services.async_call("automation", "reload", blocking=True)
        return [state.state for state in self._hass.states.async_all("automation")]

    async def say(self, text, satellite_id):
        """Give Assist a transcript. Return its answer, and what the player was told to play."""
        self._player.played.clear()
        result = await conversation.async_converse(
            self._hass, text, None, core.Context(), satellite_id=satellite_id
        )
        return result.response.speech["plain"]["speech"], self._player.played

    async def websocket(self, command):
        """Return the answer that an administrator gets from the WebSocket API."""
        users = self._hass.auth
        user = await users.async_create_system_user("Supervisor", group_ids=["system-admin"])
        token = users.async_create_access_token(await users.async_create_refresh_token(user))
        async with (
            ClientSession() as session,
            session.ws_connect(f"{OWN_ADDRESS}/api/websocket") as api,
        ):
            for message in ({"type": "auth", "access_token": token}, command):
                await api.receive_json()
                await api.send_json(message)
            return await api.receive_json()

    async def discover(self, uuid, service, config):
        """Accept what the Supervisor announces, and return the new entry's data."""
        flows, found = (
            self._hass.config_entries.flow,
            HassioServiceInfo(config, "Kinfolk", "kinfolk", uuid),
        )
        form = await flows.async_init(service, context={"source": "hassio"}, data=found)
        return (await flows.async_configure(form["flow_id"], {}))["data"]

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
    for domain in (
        "homeassistant",
        "http",
        "websocket_api",
        "mqtt",
        "wyoming",
        "light",
        "automation",
    ):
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
