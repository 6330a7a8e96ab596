groups:
  - name: isotrope
    rules:
      - alert: IsotropeDown
        expr: up{job="isotrope"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} does not answer." }

      - alert: IsotropeNotReady
        expr: isotrope_ready == 0
        for: 15m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} is still loading." }

      # A series appears with its first error, which increase() alone would miss.
      - alert: IsotropeDataDamaged
        expr: |
          sum by (instance) (
            isotrope_collection_damaged > 0
            or increase(isotrope_requests_total{code="DATA_LOSS"}[1h]) > 0
            or (isotrope_requests_total{code="DATA_LOSS"} unless isotrope_requests_total offset 1h)
          )
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} met damaged data. Run `isotrope check`." }

      - alert: IsotropeErrors
        expr: |
          sum by (instance) (rate(isotrope_requests_total{code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
            / sum by (instance) (rate(isotrope_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Over 1% of the calls to {{ $labels.instance }} fail." }

      - alert: IsotropeOutOfRoom
        expr: sum by (instance) (rate(isotrope_requests_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} refuses calls: its queue, memory or disk is full." }

      - alert: IsotropeSlowSearches
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(isotrope_request_duration_seconds_bucket{method="Search"}[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over 1% of the searches on {{ $labels.instance }} take 250 ms." }

      - alert: IsotropeMemoryNearBudget
        expr: isotrope_memory_used_bytes / isotrope_memory_budget_bytes > 0.9
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} will soon refuse writes and fits." }

      - alert: IsotropeRecallLow
        expr: isotrope_recall_sampled < isotrope_recall_target - 0.03
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Real queries on {{ $labels.collection }} miss the recall target." }

      - alert: IsotropeDrift
        expr: isotrope_drift_detected == 1
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.collection }} has drifted. See `isotrope drift`." }

      - alert: IsotropeEmptyResults
        expr: |
          rate(isotrope_search_empty_results_total[30m]) / rate(isotrope_search_queries_total[30m]) > 0.5
            and increase(isotrope_search_queries_total[30m]) > 100
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Most queries on {{ $labels.collection }} find nothing." }

      - alert: IsotropeJobFailed
        expr: delta(isotrope_jobs{state="failed"}[30m]) > 0
        labels: { severity: warning }
        annotations: { summary: "A job on {{ $labels.collection }} failed. See `isotrope jobs`." }
