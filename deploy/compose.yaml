# Two replicas on PostgreSQL, behind a proxy that does TLS. docs/team.md has the steps.
#
# Put these in .env, beside this file:
#   SAYSO_HOST=sayso.example.com    a name that leads to this machine on ports 80 and 443
#   POSTGRES_PASSWORD=...
#   TELEGRAM_BOT_TOKEN=...          or SLACK_BOT_TOKEN and SLACK_APP_TOKEN
name: sayso

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [front, back]
  depends_on:
    postgres: {condition: service_healthy}
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    TELEGRAM_BOT_TOKEN: ${TELEGRAM_BOT_TOKEN:-}
    SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
    SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
  configs:
    - {source: sayso, target: /var/lib/sayso/config.toml}

services:
  sayso-1:
    <<: *replica
    hostname: sayso-1

  sayso-2:
    <<: *replica
    hostname: sayso-2

  postgres:
    image: postgres:17
    restart: unless-stopped
    networks: [back]
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sayso]
      interval: 2s
      retries: 30

  proxy:
    image: caddy:2
    restart: unless-stopped
    networks: [front]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    configs:
      - {source: proxy, target: /etc/caddy/Caddyfile}

configs:
  # Both replicas' config file. After a change: docker compose up -d --force-recreate sayso-1 sayso-2
  sayso:
    content: |
      storage = "postgres://sayso@postgres/sayso?sslmode=disable"
      listen = ":8080"
      behind_proxy = true
      metrics_listen = ":9090"

      # The review page is served only on loopback, which is the container's own.
      [web]
      enabled = false

  proxy:
    content: |
      ${SAYSO_HOST:?set it in .env} {
        reverse_proxy sayso-1:8080 sayso-2:8080 {
          lb_policy ip_hash
          lb_try_duration 3s
          health_uri /readyz
          health_interval 1s
          health_timeout 3s
        }
      }

networks:
  front:
  back:
    internal: true

volumes:
  postgres:
  certificates:
