# Put config.toml, readable by user 10001, beside this file, and into .env:
#   POSTGRES_PASSWORD=letters-and-digits
#   NOTIFIER_SMTP__PASSWORD=…
name: pack-notifier

x-notifier: &notifier
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    NOTIFIER_DATABASE__URL: postgresql://notifier:${POSTGRES_PASSWORD:?set it in .env}@database/notifier
    NOTIFIER_SMTP__PASSWORD: ${NOTIFIER_SMTP__PASSWORD:-}
    NOTIFIER_LEDGER__CACHE: /tmp/ledger-cache
    # A proxy on the host arrives from Docker's own network.
    NOTIFIER_WEB__TRUSTED_PROXIES: '["172.16.0.0/12"]'
  volumes: ["./config.toml:/data/config.toml:ro"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: notifier
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, notifier], interval: 5s }
    restart: unless-stopped

  init:
    <<: *notifier
    command: [init]
    depends_on: { database: { condition: service_healthy } }

  notifier:
    <<: *notifier
    ports: ["127.0.0.1:8000:8000"]
    depends_on: { init: { condition: service_completed_successfully } }
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  database:
