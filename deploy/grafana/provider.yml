apiVersion: 1
providers:
  - { name: isotrope, type: file, options: { path: /etc/grafana/dashboards } }
