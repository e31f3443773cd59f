blueprint:
  name: "Kinfolk: lights by occupancy"
  description: >-
    Lights go on when anybody is in a room, and off once it is empty. While Kinfolk is paused or
    stopped, or has lost the room's camera, they stay as they are.
  domain: automation
  homeassistant:
    min_version: 2025.6.0
  input:
    room:
      name: Room
      description: Kinfolk's "occupied" sensor of the room.
      selector:
        entity:
          filter: { integration: mqtt, domain: binary_sensor, device_class: occupancy }
    lights:
      name: Lights
      selector:
        target:
          entity: { domain: light }
    wait:
      name: Wait before switching off
      description: After a restart or a pause, Kinfolk needs about 10 s to find people again.
      default: 10
      selector:
        number: { min: 10, max: 3600, unit_of_measurement: s, mode: box }
    settle:
      name: Quiet time after a restart
      description: >-
        After a restart, a pause or a lost camera, Kinfolk finds everybody anew. For this long,
        nobody counts as coming in.
      default: 15
      selector:
        number: { min: 0, max: 300, unit_of_measurement: s, mode: box }

mode: queued
variables:
  room: !input room
  settle: !input settle
triggers:
  - trigger: state
    entity_id: !input room
    to: "on"
  - trigger: state
    entity_id: !input room
    to: "off"
    for:
      seconds: !input wait
conditions:
  - or:
      - "{{ trigger.to_state.state == 'off' }}"
      - >-
        {% set since = now() - timedelta(seconds=settle) %}
        {% set all = expand(device_entities(device_id(room))) | list %}
        {% set pause = all | selectattr('domain', 'eq', 'switch') | list %}
        {% set camera = all | selectattr('attributes.sensor', 'defined')
          | selectattr('attributes.sensor', 'eq', 'camera')
          | selectattr('attributes.room', 'eq', state_attr(room, 'room')) | list %}
        {{ not pause | rejectattr('state', 'eq', 'off') | list
          and not (pause + camera) | selectattr('last_changed', 'gt', since) | list }}
actions:
  - action: "light.turn_{{ trigger.to_state.state }}"
    target: !input lights
