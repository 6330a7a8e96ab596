{{- with .Values }}
{{- if not (or .insecure (and .keys.secret .tls.secret)) }}
{{- fail "set both keys.secret and tls.secret; if something else guards the ports, say so by insecure=true" }}
{{- end }}
{{- if and .tls.mutual (not .tls.secret) }}
{{- fail "tls.mutual needs tls.secret" }}
{{- end }}
{{- if not .image }}
{{- fail "set image to one that was built from deploy/Dockerfile" }}
{{- end }}
{{- /* The schema's error would quote the value, with its password. */}}
{{- if not (regexMatch "^[a-z0-9.-]*$" .store.secret) }}
{{- fail "store.secret must name a Secret that holds the URI" }}
{{- end }}
{{- if and (not .store.secret) (or (gt (int .shards) 1) (gt (int .replicas) 1) .spareShards) }}
{{- fail "an embedded store has one node; shards, replicas and spareShards need PostgreSQL in store.secret" }}
{{- end }}
{{- if eq (int .shards) (int .spareShards) }}
{{- fail "spareShards must differ from shards; 0 is no spare set" }}
{{- end }}
{{- end }}
