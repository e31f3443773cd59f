# The Home Assistant app, which the Supervisor builds from the Dockerfile beside this file.
# Kinfolk's own settings are in config.toml, so the app has no options.
name: Kinfolk
version: "0.2.0"
slug: kinfolk
description: Tells your home who is there and who is speaking, on its own processor
arch:
  - aarch64
  - amd64
# The image has its own.
init: false
ingress: true
ingress_port: 8099
ingress_stream: true
panel_icon: mdi:account-group
panel_admin: true
# To ask whether the page's user is an administrator, and to install the blueprints.
homeassistant_api: true
# Kinfolk needs the token that comes with this, and the Supervisor's default is to become false.
supervisor_api_tcp: true
services:
  - mqtt:want
discovery:
  - wyoming
# A copy of a database that is being written may not be whole.
backup: cold
backup_exclude:
  - "*_kinfolk/cache"
  - "*_kinfolk/classifiers.json"
