# For clients. Any node takes any call.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "isotrope.name" . }}
  labels: {{- include "isotrope.labels" . | nindent 4 }}
spec:
  type: {{ .Values.serviceType }}
  selector:
    {{- include "isotrope.labels" . | nindent 4 }}
    isotrope/set: {{ if .Values.store.secret }}of-{{ .Values.shards }}{{ else }}embedded{{ end }}
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: http, port: 8080, targetPort: http }
