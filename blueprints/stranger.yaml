blueprint:
  name: "Kinfolk: stranger notice"
  description: >-
    Tells a phone when somebody unknown comes into a room. The notice shows their face if you have
    turned on Kinfolk's stranger picture.
  domain: automation
  homeassistant:
    min_version: 2025.6.0
  input:
    phone:
      name: Phone
      description: It needs Home Assistant's own app.
      selector:
        device:
          filter: { integration: mobile_app }
    stranger:
      name: Strangers' arrivals
      description: Change this only if your Kinfolk device has another name.
      default: event.kinfolk_someone_unknown
      selector:
        entity:
          filter: { integration: mqtt, domain: event }

mode: queued
triggers:
  - trigger: state
    entity_id: !input stranger
    # Otherwise a restart would repeat the last notice.
    not_from: unavailable
    not_to: [unavailable, unknown]
conditions:
  - "{{ trigger.from_state is not none and trigger.to_state is not none }}"
actions:
  - variables:
      picture: "image.{{ trigger.to_state.object_id }}_picture"
  - domain: mobile_app
    type: notify
    device_id: !input phone
    message: >-
      {% set notice = trigger.to_state.attributes -%}
      Someone unknown is in the {{ notice.room }}.
      {%- if notice.card %} Their card in "Who is this?" is {{ notice.card }}.{% endif %}
    data: "{{ dict(image='/api/image_proxy/' ~ picture) if states[picture] else {} }}"
