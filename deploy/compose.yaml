# Two replicas on one chain. Put POSTGRES_PASSWORD, of letters and digits, in deploy/.env,
# with any HANDRAIL_ settings and, behind a proxy, FORWARDED_ALLOW_IPS (see docs/service.md).
# Then, in deploy/:
#   docker compose run --rm first setup
#   docker compose run --rm first keys add page --role client
#   docker compose up -d
name: handrail

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    HANDRAIL_DATABASE_URL: postgresql://handrail:${POSTGRES_PASSWORD:?set it in .env}@database/handrail
  volumes: [data:/data]
  depends_on:
    database: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 130s
  restart: unless-stopped

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:8470:8470"]
  second:
    <<: *replica
    ports: ["127.0.0.1:8471:8470"]
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, handrail]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  database:
