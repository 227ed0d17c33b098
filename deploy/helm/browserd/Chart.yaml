apiVersion: v2
name: browserd
description: A browser for agents, as a fleet of replicas that share sessions through Valkey.
type: application
version: 0.1.0
appVersion: 0.1.0
# For the preStop sleep.
kubeVersion: ">=1.30.0-0"
