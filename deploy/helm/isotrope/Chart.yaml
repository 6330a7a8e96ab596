apiVersion: v2
name: isotrope
description: Vector search, as one embedded node or as shards and replicas on PostgreSQL
version: 0.1.0
kubeVersion: ">=1.27.0-0"
