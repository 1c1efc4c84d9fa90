"""Getting the messages of `watch` to stdout, webhooks and MQTT brokers."""
