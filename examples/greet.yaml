# Greets a member by name when they come into the kitchen.
# In Home Assistant: Settings > Automations > Create automation > ⋮ > Edit in YAML.
alias: Greet by name
mode: queued
triggers:
  - trigger: state
    entity_id: event.kinfolk_arrival
    # Otherwise a restart would repeat the last greeting.
    not_from: unavailable
    not_to: [unavailable, unknown]
conditions:
  - "{{ trigger.to_state.attributes.room == 'kitchen' }}"
actions:
  - action: assist_satellite.announce
    target:
      entity_id: assist_satellite.kitchen  # Put your own satellite here.
    data:
      message: "Hello, {{ trigger.to_state.attributes.person }}!"
