# Wardroom with its log in KurrentDB. See docs/operations.md.
name: wardroom

services:
  wardroom:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      WARDROOM_DATABASE_URL: postgres://wardroom@postgres/wardroom?sslmode=disable
      WARDROOM_EVENTSTORE_URL: kurrentdb://kurrentdb:2113?tls=false
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password, and put POSTGRES_PASSWORD=... in .env}
    ports: ["127.0.0.1:9030:9030"]
    networks: [default, stores]
    volumes: ["wardroom:/data"]
    depends_on:
      postgres: { condition: service_healthy }
      kurrentdb: { condition: service_healthy }

  postgres:
    image: postgres:17.6
    restart: unless-stopped
    environment:
      POSTGRES_USER: wardroom
      POSTGRES_PASSWORD: *password
    networks: [stores]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server of the first set-up does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wardroom]
      interval: 5s
      retries: 24

  kurrentdb:
    image: kurrentplatform/kurrentdb:26.1.1
    restart: unless-stopped
    environment:
      KURRENTDB_CLUSTER_SIZE: "1"
      KURRENTDB_NODE_PORT: "2113"
      # No TLS and no logins, so it must stay on the internal network.
      KURRENTDB_INSECURE: "true"
    networks: [stores]
    volumes: ["kurrentdb:/var/lib/kurrentdb"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:2113/health/live"]
      interval: 5s
      retries: 24

networks:
  stores: { internal: true }

volumes:
  wardroom:
  postgres:
  kurrentdb:
