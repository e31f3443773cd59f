blueprint:
  name: "Kinfolk: greet by name"
  description: A voice satellite greets each member of the household who comes into its room.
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
    satellite:
      name: Satellite
      selector:
        entity:
          filter: { domain: assist_satellite }
    greeting:
      name: Greeting
      description: NAME stands for the person's name.
      default: Hello, NAME!
      selector:
        text:
    settle:
      name: Quiet time after a restart
      description: >-
        After a restart, a pause or a lost camera, Kinfolk finds everybody anew. For this long,
        nobody counts as coming in.
      default: 15
      selector:
        number: { min: 0, max: 300, unit_of_measurement: s, mode: box }
    arrival:
      name: Arrivals
      description: Change this only if your Kinfolk device has another name.
      default: event.kinfolk_arrival
      selector:
        entity:
          filter: { integration: mqtt, domain: event }

mode: queued
variables:
  room: !input room
  greeting: !input greeting
  settle: !input settle
triggers:
  - trigger: state
    entity_id: !input arrival
    # Otherwise a restart would repeat the last greeting.
    not_from: unavailable
    not_to: [unavailable, unknown]
conditions:
  - "{{ trigger.from_state is not none and trigger.to_state is not none }}"
  - "{{ trigger.to_state.attributes.room == state_attr(room, 'room') }}"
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
  - action: assist_satellite.announce
    target:
      entity_id: !input satellite
    # Inside a mapping, a name such as 007 or None stays text.
    data: "{{ dict(message=greeting | replace('NAME', trigger.to_state.attributes.person)) }}"
