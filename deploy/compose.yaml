# The whole stack on one machine, published on loopback only. docs/operations.md walks through it.
#   export PITCHPULSE_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build -d
#   docker compose -f deploy/compose.yaml --profile sample up -d replay
name: pitchpulse

x-pitchpulse: &pitchpulse
  image: pitchpulse:0.1.0
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  environment: &environment
    PITCHPULSE_BROKER: kafka:19092
  depends_on:
    kafka: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      # Kafka's own tools would start a JVM every few seconds, beside the workers.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *pitchpulse
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [worker]
    deploy: {replicas: 2}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      start_period: 60s

  feed:
    <<: *pitchpulse
    command: [feed]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["feed:/var/lib/pitchpulse"]
    environment:
      <<: *environment
      PITCHPULSE_TOKEN: ${PITCHPULSE_TOKEN:?set it to 16 or more random characters}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 10s
      start_period: 60s

  replay:
    <<: *pitchpulse
    profiles: [sample]
    restart: "no"
    command: [replay, sample, --skip-gaps, --metrics-port, "9465"]

  ingest:
    <<: *pitchpulse
    profiles: [live]
    command: [ingest, "${PROVIDER:-tracab}", --meta, /match, --metrics-port, "9466"]
    # A folder, so that a metadata file which is replaced in it is seen.
    volumes: ["${MATCH_FOLDER:-.}:/match:ro"]
    environment:
      <<: *environment
      PITCHPULSE_SOURCE: ${PITCHPULSE_SOURCE:-}
      PITCHPULSE_SOURCE_LOGIN: ${PITCHPULSE_SOURCE_LOGIN:-}
      PITCHPULSE_SOURCE_HEADER: ${PITCHPULSE_SOURCE_HEADER:-}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      # Anyone on this machine may look. Nobody can log in, so the default password opens nothing.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_MIN_REFRESH_INTERVAL: 2s
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/match-day.json

volumes:
  feed:
  kafka:
  prometheus:
