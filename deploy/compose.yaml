# One server with Prometheus and Grafana, reachable from this machine only:
#   GRAFANA_PASSWORD=... docker compose --file deploy/compose.yaml up --build
# Before publishing a port more widely, replace ISOTROPE_INSECURE with keys and TLS. The health
# check then needs a key and the authority's file too, as any client does.
name: isotrope

services:
  isotrope:
    image: isotrope
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      ISOTROPE_INSECURE: "true"
      ISOTROPE_HTTP_NAMES: isotrope
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, isotrope, list]
      interval: 15s
      start_period: 10m
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose one for the user admin}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/isotrope.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/isotrope.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/isotrope.json:ro
    restart: unless-stopped

volumes:
  data:
  metrics:
