# The whole stack with Mosquitto and PostgreSQL. docs/containers.md is the manual.
name: shaftwatch

# Every container has the same user, since `init` writes the others' secrets with mode 0600.
x-container: &container
  user: "10001:10001"
  cap_drop: [ALL]
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

# What is built here has no `image` name, so it is never looked for in a registry.
x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  target: service
  args: [PYTHON_IMAGE, POSTGRES_IMAGE, TORCH_INDEX_URL]

x-shaftwatch: &shaftwatch
  <<: *container
  build: *build
  init: true

# Below, a setting with no value is passed on from the shell or `.env`, if it is set there.
x-addresses: &addresses
  SHAFTWATCH_URL: http://monitor:8000
  SHAFTWATCH_REGISTRY_URL: http://registry:8001
  SHAFTWATCH_CLOUD_URL: http://cloud:8002
  SHAFTWATCH_MQTT_HOST: broker
  SHAFTWATCH_MQTT_URL:
  SHAFTWATCH_MQTT_CA_FILE:
  SHAFTWATCH_MQTT_CLIENT_FILE:

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 2m

x-witness: &witness
  <<: *shaftwatch
  profiles: [witnesses]
  command: [shaftwatch, serve, witness]
  healthcheck:
    <<: *probe
    test: [CMD, python, /opt/shaftwatch/healthcheck.py, "8004"]
  depends_on:
    witness-init: {condition: service_completed_successfully}

services:
  # Makes whatever secrets are missing, and ends.
  init:
    <<: *shaftwatch
    restart: "no"
    command:
      - sh
      - -c
      - >-
        shaftwatch init --postgres &&
        install -m 600 /data/monitor/admin.token /data/monitor/publisher.password /data/client
    environment:
      SHAFTWATCH_DID_HOST:
    volumes:
      - postgres:/data/postgres
      - broker:/data/broker
      - registry:/data/registry
      - cloud:/data/cloud
      - monitor:/data/monitor
      - edge:/data/edge
      - simulator:/data/client

  postgres:
    <<: *container
    build: {<<: *build, target: postgres}
    environment:
      PGDATA: /data/postgres/cluster
      POSTGRES_PASSWORD_FILE: /data/postgres/postgres.password
    volumes: [postgres:/data/postgres]
    stop_grace_period: 1m
    healthcheck:
      <<: *probe
      # Over TCP, since the temporary server that sets up the databases has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    depends_on:
      init: {condition: service_completed_successfully}

  broker:
    <<: *container
    image: ${MOSQUITTO_IMAGE:-eclipse-mosquitto:2.0}
    # Not `working_dir`: Docker may make that folder as root, and then give root the empty volume.
    command: [sh, -c, cd /data/broker && exec mosquitto -c mosquitto.conf]
    volumes: [broker:/data/broker]
    ports:
      - ${SHAFTWATCH_MQTT_BIND:-127.0.0.1}:${SHAFTWATCH_MQTT_PORT:-1883}:1883
    healthcheck:
      <<: *probe
      # 5 is the broker's answer "not authorised". A login would show its password in `ps`.
      test: [CMD-SHELL, "mosquitto_pub -h 127.0.0.1 -t healthz -n || test $$? = 5"]
    depends_on:
      init: {condition: service_completed_successfully}

  registry:
    <<: *shaftwatch
    command: [shaftwatch, serve, registry]
    environment:
      SHAFTWATCH_DATABASE_URL: postgresql://registry@postgres/registry
      PGPASSFILE: /data/registry/pgpass
      SHAFTWATCH_PEERS:
    volumes: [registry:/data/registry]
    ports:
      - ${SHAFTWATCH_HTTP_BIND:-127.0.0.1}:${SHAFTWATCH_REGISTRY_PORT:-8001}:8001
    healthcheck:
      <<: *probe
      test: [CMD, python, /opt/shaftwatch/healthcheck.py, "8001"]
    depends_on:
      postgres: {condition: service_healthy}

  cloud:
    <<: *shaftwatch
    build: {<<: *build, target: cloud}
    command: [shaftwatch, serve, cloud]
    environment:
      <<: *addresses
      SHAFTWATCH_DATABASE_URL: postgresql://cloud@postgres/cloud
      PGPASSFILE: /data/cloud/pgpass
    volumes: [cloud:/data/cloud]
    healthcheck:
      <<: *probe
      test: [CMD, python, /opt/shaftwatch/healthcheck.py, "8002"]
    depends_on:
      registry: {condition: service_healthy}

  monitor:
    <<: *shaftwatch
    command: [shaftwatch, serve, monitor]
    environment:
      <<: *addresses
      SHAFTWATCH_DATABASE_URL: postgresql://monitor@postgres/monitor
      PGPASSFILE: /data/monitor/pgpass
      SHAFTWATCH_MQTT_PUBLIC_PORT: ${SHAFTWATCH_MQTT_PORT:-1883}
      SHAFTWATCH_STALE_AFTER_S:
      SHAFTWATCH_KEEP_DAYS:
      SHAFTWATCH_PUBLIC_URL:
    volumes: [monitor:/data/monitor]
    ports:
      - ${SHAFTWATCH_HTTP_BIND:-127.0.0.1}:${SHAFTWATCH_PORT:-8000}:8000
    healthcheck:
      <<: *probe
      test: [CMD, python, /opt/shaftwatch/healthcheck.py, "8000"]
    depends_on:
      registry: {condition: service_healthy}
      cloud: {condition: service_healthy}

  edge:
    <<: *shaftwatch
    command: [shaftwatch, serve, edge]
    environment:
      <<: *addresses
      SHAFTWATCH_ROLLFORWARD_STEPS:
      SHAFTWATCH_QUORUM:
      SHAFTWATCH_STALE_AFTER_S:
      SHAFTWATCH_WAVEFORM_EVERY_S:
    volumes: [edge:/data/edge]
    healthcheck:
      <<: *probe
      test: [CMD, python, /opt/shaftwatch/healthcheck.py, "8003"]
    depends_on:
      broker: {condition: service_healthy}
      monitor: {condition: service_healthy}

  simulator:
    <<: *shaftwatch
    command:
      - python
      - /opt/shaftwatch/simulator.py
      - simulate
      - --prefix=demo
      - --machines=${SHAFTWATCH_DEMO_MACHINES:-8}
    environment:
      <<: *addresses
      OPENBLAS_NUM_THREADS: "1"
    volumes: [simulator:/data/client]
    healthcheck:
      <<: *probe
      # It serves nothing, so look for an established (01) connection to port 1883 (075B).
      test: [CMD, grep, -qs, ":075B 01 ", /proc/net/tcp, /proc/net/tcp6]
    depends_on:
      edge: {condition: service_healthy}

  # Gives each witness a key and the registry's, lists it for the registry and the edge, and ends.
  witness-init:
    <<: *shaftwatch
    profiles: [witnesses]
    restart: "no"
    command:
      - sh
      - -ec
      - |
        for name in witness-1 witness-2 witness-3; do
          SHAFTWATCH_DATA_DIR=/data/$$name shaftwatch witness init /data/edge/registry.vkey --name $$name
          shaftwatch witness add /data/$$name/witness/witness.vkey http://$$name:8004
        done
    volumes:
      - registry:/data/registry
      - edge:/data/edge
      - witness-1:/data/witness-1/witness
      - witness-2:/data/witness-2/witness
      - witness-3:/data/witness-3/witness
    depends_on:
      init: {condition: service_completed_successfully}

  witness-1: {<<: *witness, volumes: ["witness-1:/data/witness"]}
  witness-2: {<<: *witness, volumes: ["witness-2:/data/witness"]}
  witness-3: {<<: *witness, volumes: ["witness-3:/data/witness"]}

volumes:
  postgres:
  broker:
  registry:
  cloud:
  monitor:
  edge:
  simulator:
  witness-1:
  witness-2:
  witness-3:
