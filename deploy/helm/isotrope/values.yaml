# docs/kubernetes.md explains these. Each Secret must exist in the release's namespace.

# Built from deploy/Dockerfile, and pushed where the cluster can pull it.
image: ""
imagePullSecrets: []

keys:
  # Its entry keys.txt is the file that `isotrope-server add-key` writes.
  secret: ""
tls:
  # Holds tls.crt and tls.key. A cluster, or mutual TLS, also needs their authority in ca.crt.
  secret: ""
  # Require client certificates that ca.crt signed.
  mutual: false
# Run without keys or TLS, because something else guards the ports.
insecure: false

store:
  # Its entry `key` is a postgresql:// URI. Without it there is one embedded node.
  secret: ""
  key: uri
  # Its entry ca.crt verifies PostgreSQL, for a URI with sslmode=verify-full.
  caSecret: ""
shards: 1
# Of each shard. From 2, a shard outlives a host.
replicas: 1
# A second set of nodes with this many shards, which gets no clients. For changing `shards`.
spareShards: 0

# The embedded node's volume. A cluster's nodes keep only caches, in an emptyDir.
persistence:
  size: 20Gi
  storageClass: ""

# For each node. The server's budget is 80% of the memory limit.
resources:
  requests: { cpu: 1, memory: 4Gi }
  limits: { memory: 4Gi }
# How long a node may take to load before it is restarted.
loadSeconds: 3600
# How long calls may go on once a node is told to stop.
drainSeconds: 20

serviceType: ClusterIP
# More host names that HTTP clients may use. They matter only without keys and TLS.
httpNames: []
# More variables, such as [{ name: ISOTROPE_LOG_LEVEL, value: debug }].
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
