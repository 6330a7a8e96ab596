{{/* Short enough to leave room for a shard's suffix, and for the hashes that Kubernetes adds. */}}
{{- define "isotrope.name" -}}
{{- $name := .Release.Name | replace "." "-" }}
{{- if not (contains "isotrope" $name) }}{{ $name = print $name "-isotrope" }}{{ end }}
{{- if gt (len $name) 45 }}{{ $name = print (trunc 36 $name) "-" (sha256sum $name | trunc 8) }}{{ end }}
{{- $name }}
{{- end }}

{{/* Takes (list ROOT I N). With N in the name, sets of different sizes can run side by side. */}}
{{- define "isotrope.shardName" -}}
{{ include "isotrope.name" (first .) }}-{{ index . 1 }}-of-{{ index . 2 }}
{{- end }}

{{/* Takes (list ROOT N). The DNS names of a set's shards, joined by commas. */}}
{{- define "isotrope.shardHosts" -}}
{{- $root := first . }}
{{- $count := int (last .) }}
{{- range $shard := until $count }}
{{- if $shard }},{{ end }}
{{- include "isotrope.shardName" (list $root $shard $count) }}.{{ $root.Release.Namespace }}.svc
{{- end }}
{{- end }}

{{- define "isotrope.labels" -}}
app.kubernetes.io/name: isotrope
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
