{{/* Takes (list ROOT PATH). The kubelet checks no certificate, but has none to show either. Under
mutual TLS it tries the gRPC port, which opens when the node can serve and closes when it drains. */}}
{{- define "isotrope.probe" -}}
{{- $tls := (first .).Values.tls }}
{{- if $tls.mutual -}}
tcpSocket: { port: grpc }
{{- else -}}
httpGet: { port: http, path: {{ last . }}, scheme: {{ if $tls.secret }}HTTPS{{ else }}HTTP{{ end }} }
{{- end }}
timeoutSeconds: 5
{{- end }}

{{/* A pod template. Takes root and labels, and for a cluster's node also shard and count. */}}
{{- define "isotrope.pod" -}}
{{- $values := .root.Values }}
{{- $name := include "isotrope.name" .root }}
{{- $host := print $name "." .root.Release.Namespace }}
{{- $httpNames := list $name $host (print $host ".svc") (print $host ".svc.cluster.local") }}
{{- $secrets := dict "keys" $values.keys.secret "tls" $values.tls.secret "store" $values.store.caSecret }}
{{- $unlistSeconds := 5 -}}
metadata:
  labels: {{- .labels | nindent 4 }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  automountServiceAccountToken: false
  # Their variables would share a prefix with the server's settings.
  enableServiceLinks: false
  imagePullSecrets: {{ toJson $values.imagePullSecrets }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  # The server exits within 3 s of the drain's end.
  terminationGracePeriodSeconds: {{ add $unlistSeconds $values.drainSeconds 5 }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  {{- if .count }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- .labels | nindent 10 }}
      matchLabelKeys: [pod-template-hash]
  {{- end }}
  containers:
    - name: isotrope
      image: {{ quote $values.image }}
      ports:
        - { name: grpc, containerPort: 50051 }
        - { name: http, containerPort: 8080 }
      env:
        - { name: ISOTROPE_DATA, value: /data }
        - { name: ISOTROPE_LISTEN, value: "0.0.0.0:50051" }
        - { name: ISOTROPE_HTTP, value: "0.0.0.0:8080" }
        - { name: ISOTROPE_HTTP_NAMES, value: {{ concat $httpNames $values.httpNames | join "," | quote }} }
        - { name: ISOTROPE_DRAIN_SECONDS, value: {{ quote $values.drainSeconds }} }
        {{- if $values.insecure }}
        - { name: ISOTROPE_INSECURE, value: "true" }
        {{- end }}
        {{- if $values.keys.secret }}
        - { name: ISOTROPE_KEYS, value: /etc/isotrope/keys/keys.txt }
        {{- end }}
        {{- if $values.tls.secret }}
        - { name: ISOTROPE_TLS_CERT, value: /etc/isotrope/tls/tls.crt }
        - { name: ISOTROPE_TLS_KEY, value: /etc/isotrope/tls/tls.key }
        {{- end }}
        {{- if $values.tls.mutual }}
        - { name: ISOTROPE_TLS_CLIENT_CA, value: /etc/isotrope/tls/ca.crt }
        {{- end }}
        {{- if .count }}
        - name: ISOTROPE_STORE
          valueFrom:
            secretKeyRef: { name: {{ quote $values.store.secret }}, key: {{ quote $values.store.key }} }
        - { name: ISOTROPE_SHARD, value: "{{ .shard }}/{{ .count }}" }
        - name: ISOTROPE_PEERS
          value: {{ include "isotrope.shardHosts" (list .root .count) | replace "," ":50051," }}:50051
        {{- if $values.tls.secret }}
        - { name: ISOTROPE_TLS_PEER_CA, value: /etc/isotrope/tls/ca.crt }
        {{- end }}
        {{- if $values.store.caSecret }}
        - { name: PGSSLROOTCERT, value: /etc/isotrope/store/ca.crt }
        {{- end }}
        {{- end }}
        {{- range $values.env }}
        - {{ toJson . }}
        {{- end }}
      startupProbe:
        {{- include "isotrope.probe" (list .root "/readyz") | nindent 8 }}
        periodSeconds: 5
        failureThreshold: {{ div (add $values.loadSeconds 4) 5 }}
      readinessProbe:
        {{- include "isotrope.probe" (list .root "/readyz") | nindent 8 }}
        periodSeconds: 5
      # Patient, since a restart costs a whole load.
      livenessProbe:
        {{- include "isotrope.probe" (list .root "/healthz") | nindent 8 }}
        periodSeconds: 10
        failureThreshold: 6
      # New connections keep coming until every host has seen the pod leave its Service.
      lifecycle:
        preStop:
          exec: { command: [sleep, {{ quote $unlistSeconds }}] }
      resources: {{ toJson $values.resources }}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: data, mountPath: /data }
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - { name: {{ $volume }}, mountPath: /etc/isotrope/{{ $volume }}, readOnly: true }
        {{- end }}
        {{- end }}
  volumes:
    {{- if .count }}
    - { name: data, emptyDir: {} }
    {{- end }}
    {{- range $volume, $secret := $secrets }}
    {{- if $secret }}
    - { name: {{ $volume }}, secret: { secretName: {{ quote $secret }}, defaultMode: 0440 } }
    {{- end }}
    {{- end }}
{{- end }}
