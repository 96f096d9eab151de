# FACEWIRE_TOKEN=… POSTGRES_PASSWORD=… docker compose up --build
name: facewire

x-facewire: &facewire
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["data:/data"]
  depends_on:
    postgres: { condition: service_healthy }

x-database: &database
  FACEWIRE_DATABASE_URL: postgresql://facewire:${POSTGRES_PASSWORD:?use letters and digits}@postgres/facewire

services:
  api:
    <<: *facewire
    command: [serve, --no-job-worker]
    environment:
      <<: *database
      FACEWIRE_TOKEN: ${FACEWIRE_TOKEN:?use a long random string}
      FACEWIRE_WORKERS: ${FACEWIRE_WORKERS:-2}
      FACEWIRE_ALLOWED_HOSTS: ${FACEWIRE_ALLOWED_HOSTS:-}
      FACEWIRE_ALLOWED_ORIGINS: ${FACEWIRE_ALLOWED_ORIGINS:-}
    ports: ["127.0.0.1:8000:8000"] # for a reverse proxy on this machine

  worker:
    <<: *facewire
    command: [worker]
    environment: *database
    cpu_shares: 2 # a low priority inside a container does not reach other containers
    healthcheck: { disable: true } # a worker serves no HTTP
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: facewire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facewire]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
