# Run ./configure.sh WORKSPACE once; docs/service.md has the rest.
name: tulkki

x-tulkki: &tulkki
  build: {context: .., dockerfile: docker/Dockerfile}
  user: ${TULKKI_USER:?Run docker/configure.sh first}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    TULKKI_DATABASE_URL: postgresql://tulkki:${POSTGRES_PASSWORD:?Run docker/configure.sh first}@postgres/tulkki
    TULKKI_BROKER_URL: redis://:${REDIS_PASSWORD:?Run docker/configure.sh first}@redis/0
  volumes:
    - {type: bind, source: "${TULKKI_FOLDER:?Run docker/configure.sh first}", target: /workspace}

x-worker: &worker
  <<: *tulkki
  depends_on:
    service: {condition: service_healthy}
  healthcheck:
    # Healthy while a worker of this container answers through Redis.
    test: [CMD-SHELL, 'celery --broker "$$TULKKI_BROKER_URL" inspect ping --timeout 10 | grep -q "@$$(hostname)"']
    interval: 60s
    timeout: 40s
    start_period: 2m

services:
  postgres:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: tulkki
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Run docker/configure.sh first}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tulkki]
      interval: 10s
      start_period: 1m

  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Run docker/configure.sh first}
    command: [sh, -c, 'exec redis-server --requirepass "$$REDISCLI_AUTH"']
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 10s

  service:
    <<: *tulkki
    # Every interface of the container; the host publishes the port on loopback alone.
    command: [up, --host, 0.0.0.0]
    ports: ["127.0.0.1:${TULKKI_PORT:-8080}:8080"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -P, -m, tulkki.service.health, "http://127.0.0.1:8080"]
      interval: 20s
      timeout: 20s
      start_period: 5m

  cpu:
    <<: *worker
    command: [worker, cpu, --service, "http://service:8080"]

  train:
    <<: *worker
    profiles: [no-gpu]
    command: [worker, gpu, --service, "http://service:8080"]

  train-nvidia:
    <<: *worker
    profiles: [nvidia]
    command: [worker, gpu, --service, "http://service:8080"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  postgres:
