# Adds MQTT over TLS to docker-compose.yml. docs/containers.md says how the certificate gets in.
services:
  init:
    environment:
      SHAFTWATCH_MQTT_TLS_PORT: "8883"
      SHAFTWATCH_MQTT_TLS_CERT_FILE: /data/broker/tls.pem
  broker:
    ports:
      - ${SHAFTWATCH_MQTT_TLS_BIND:-0.0.0.0}:${SHAFTWATCH_MQTT_TLS_PORT:-8883}:8883
  monitor:
    environment:
      SHAFTWATCH_MQTT_TLS_PORT: ${SHAFTWATCH_MQTT_TLS_PORT:-8883}
