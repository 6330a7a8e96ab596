{{- if not .Values.store.secret }}
{{- $labels := printf "%s\nisotrope/set: embedded" (include "isotrope.labels" .) }}
# A StatefulSet starts a pod only once the last one has gone, so the store never has two writers.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "isotrope.name" . }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ include "isotrope.name" . }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template: {{- include "isotrope.pod" (dict "root" . "labels" $labels) | nindent 4 }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .Values.persistence.size }} }
{{- end }}
