# promtool test rules tests/deploy/alerts_test.yml
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: A healthy server raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="isotrope"}', values: 1x60 }
      - { series: isotrope_ready, values: 0x5 1x55 }
      - { series: 'isotrope_requests_total{code="OK"}', values: 0+1000x60 }
      - { series: 'isotrope_requests_total{code="INVALID_ARGUMENT"}', values: 0+500x60 }
      - { series: 'isotrope_request_duration_seconds_bucket{method="Search",le="0.01"}', values: 0+100x60 }
      - { series: 'isotrope_request_duration_seconds_bucket{method="Search",le="+Inf"}', values: 0+100x60 }
      - { series: isotrope_memory_used_bytes, values: 50x60 }
      - { series: isotrope_memory_budget_bytes, values: 100x60 }
      - { series: isotrope_recall_sampled, values: 0.97x60 }
      - { series: isotrope_recall_target, values: 0.98x60 }
      - { series: isotrope_drift_detected, values: 0x60 }
      - { series: isotrope_search_queries_total, values: 0+100x60 }
      - { series: isotrope_search_empty_results_total, values: 0+10x60 }
      - { series: 'isotrope_jobs{state="failed"}', values: 2x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }

  - name: Damage found at a start raises its alert without any call
    interval: 1m
    input_series:
      - { series: 'isotrope_collection_damaged{instance="a",collection="docs"}', values: 1x5 }
    promql_expr_test:
      - expr: count(ALERTS{alertname="IsotropeDataDamaged",instance="a"})
        eval_time: 2m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: A server with every fault raises all eleven
    interval: 1m
    input_series:
      - { series: 'up{job="isotrope"}', values: 0x60 }
      - { series: isotrope_ready, values: 0x60 }
      - { series: 'isotrope_requests_total{code="UNAVAILABLE"}', values: 0+100x60 }
      - { series: 'isotrope_requests_total{code="RESOURCE_EXHAUSTED"}', values: 0+1x60 }
      - { series: 'isotrope_requests_total{code="DATA_LOSS"}', values: _x40 1x20 }
      - { series: 'isotrope_request_duration_seconds_bucket{method="Search",le="0.25"}', values: 0+90x60 }
      - { series: 'isotrope_request_duration_seconds_bucket{method="Search",le="1"}', values: 0+100x60 }
      - { series: 'isotrope_request_duration_seconds_bucket{method="Search",le="+Inf"}', values: 0+100x60 }
      - { series: isotrope_memory_used_bytes, values: 95x60 }
      - { series: isotrope_memory_budget_bytes, values: 100x60 }
      - { series: isotrope_recall_sampled, values: 0.9x60 }
      - { series: isotrope_recall_target, values: 0.98x60 }
      - { series: isotrope_drift_detected, values: 1x60 }
      - { series: isotrope_search_queries_total, values: 0+100x60 }
      - { series: isotrope_search_empty_results_total, values: 0+60x60 }
      - { series: 'isotrope_jobs{state="failed"}', values: 2x40 3x20 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: [{ labels: "{}", value: 11 }]
