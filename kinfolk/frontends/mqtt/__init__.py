"""The household on an MQTT broker, as one device that Home Assistant discovers."""
