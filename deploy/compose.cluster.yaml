# Two shards on PostgreSQL, reachable from this machine only. Either node takes any call:
#   POSTGRES_PASSWORD=... docker compose --file deploy/compose.cluster.yaml up --build
# Before publishing a port more widely, replace ISOTROPE_INSECURE with keys and TLS. The health
# check then needs a key and the authority's file too, as any client does.
name: isotrope-cluster

x-settings: &settings
  ISOTROPE_INSECURE: "true"
  ISOTROPE_STORE: postgresql://isotrope@postgres/isotrope
  ISOTROPE_PEERS: shard-0:50051,shard-1:50051
  # Apart from the URI, so that it needs no escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one for the database}

x-node: &node
  build: { context: .., dockerfile: deploy/Dockerfile }
  depends_on:
    postgres: { condition: service_healthy }
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, isotrope, list]
    interval: 15s
    start_period: 10m
  stop_grace_period: 30s
  restart: unless-stopped

services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: isotrope
      POSTGRES_PASSWORD: *password
    volumes: ["data:/var/lib/postgresql"]
    healthcheck:
      # By TCP, since the first start runs a temporary server on the Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, isotrope]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  shard-0:
    <<: *node
    environment: { <<: *settings, ISOTROPE_SHARD: 0/2 }
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["cache-0:/data"]

  shard-1:
    <<: *node
    environment: { <<: *settings, ISOTROPE_SHARD: 1/2 }
    ports: ["127.0.0.1:50052:50051", "127.0.0.1:8081:8080"]
    volumes: ["cache-1:/data"]

volumes:
  data:
  cache-0:
  cache-1:
