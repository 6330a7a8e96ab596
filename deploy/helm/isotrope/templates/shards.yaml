{{- if .Values.store.secret }}
{{- /* Nothing here depends on which set has the clients, so moving them restarts no node. */}}
{{- range $count := list (int .Values.shards) (int .Values.spareShards) }}
{{- range $shard := until $count }}
{{- $name := include "isotrope.shardName" (list $ $shard $count) }}
{{- $labels := printf "%s\nisotrope/set: of-%d\nisotrope/shard: \"%d\"" (include "isotrope.labels" $) $count $shard }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ int $.Values.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  # Time for other nodes to find a new replica: a connection lasts a minute, and DNS caches 30 s.
  minReadySeconds: 100
  progressDeadlineSeconds: {{ add $.Values.loadSeconds 600 }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    {{- include "isotrope.pod" (dict "root" $ "labels" $labels "shard" $shard "count" $count) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A loading node refuses connections, so gRPC passes it over. A name without addresses would
  # make gRPC wait up to two minutes before it looked again.
  publishNotReadyAddresses: true
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
