blueprint:
  name: "Kinfolk: music by speaker"
  description: >-
    "Play my music" plays what you choose here for the person who said it. Make one automation for
    each room with a voice satellite. The room's assistant must use Kinfolk's speech-to-text.
  domain: automation
  homeassistant:
    min_version: 2025.8.0
  input:
    satellite:
      name: Satellite
      description: The room's voice satellite.
      selector:
        entity:
          filter: { domain: assist_satellite }
    speaker:
      name: Command speaker
      description: Kinfolk's "command speaker" sensor of the same room.
      selector:
        entity:
          filter: { integration: mqtt, domain: sensor }
    player:
      name: Media player
      selector:
        entity:
          filter: { domain: media_player }
    choices:
      name: Each person's music
      selector:
        object:
          multiple: true
          label_field: person
          fields:
            person:
              label: Person
              required: true
              selector:
                entity:
                  filter: { integration: mqtt, domain: binary_sensor, device_class: presence }
            music:
              label: Music, such as a stream's address or a playlist's id
              required: true
              selector:
                text:
            kind:
              label: Its kind, if not "music"
              selector:
                select:
                  options: [music, playlist, album, artist, channel]
                  custom_value: true
    sentences:
      name: Sentences
      default: [play my music]
      selector:
        text:
          multiple: true
    unknown_answer:
      name: Answer to a voice that is unknown or has no music
      default: I do not know whose music to play.
      selector:
        text:

mode: queued
variables:
  satellite: !input satellite
  speaker: !input speaker
  choices: !input choices
triggers:
  - trigger: conversation
    command: !input sentences
conditions:
  # A sentence that was typed, or said in another room, is not from this room's speaker.
  - "{{ trigger.device_id is not none and trigger.device_id == device_id(satellite) }}"
actions:
  - variables:
      choice: >-
        {% set name = state_attr(speaker, 'person') %}
        {% set found = namespace(choice={}) %}
        {% for each in choices if name is not none and state_attr(each.person, 'person') == name %}
          {% set found.choice = dict(each) %}
        {% endfor %}
        {{ found.choice }}
  - if: "{{ 'music' in choice }}"
    then:
      - action: media_player.play_media
        target:
          entity_id: !input player
        data: "{{ dict(media_content_id=choice.music, media_content_type=choice.get('kind', 'music')) }}"
    else:
      - set_conversation_response: !input unknown_answer
