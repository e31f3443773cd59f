# Start it with: docker compose up --detach --build
# docs/installing.md says what comes next.
services:
  kinfolk:
    build: .
    image: localhost/kinfolk
    container_name: kinfolk
    restart: unless-stopped
    # Nothing listens on the network until the settings say so.
    network_mode: host
    volumes:
      - kinfolk:/data
    environment:
      TZ: ${TZ:-UTC}
      # In config.toml: password = { env = "MQTT_PASSWORD" }
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
    # Or a file, as in: camera = { file = "/run/secrets/hall_camera" }
    # secrets: [hall_camera]

    # Pictures and sound of visitors stay off the disk: no swap, no core dump, and /tmp in memory.
    mem_limit: 2g
    memswap_limit: 2g
    ulimits:
      core: 0
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  kinfolk:

# secrets:
#   hall_camera:
#     file: ./hall_camera.txt
