global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # A server with keys and TLS also needs `scheme: https` and `authorization: {credentials_file: ...}`.
  - job_name: isotrope
    static_configs:
      - targets: ["isotrope:8080"]
