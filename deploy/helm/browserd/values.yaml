# Built from deploy/Dockerfile. No image is published: push yours and name it here, or load it into the nodes.
image:
  repository: browserd
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Ignored with autoscaling.
replicas: 2

# The tenants, as in the configuration file. The key of each is `agent-NAME` in the Secret.
agents:
  - name: default
    browser: true

# The rest of the configuration file. The chart sets the addresses, the store, the keys and TLS.
config:
  # How long a pod that is being replaced still serves its sessions.
  shutdownGraceSeconds: 300

# A Secret with `secret-key`, `operator-key`, `store-password` and each `agent-NAME`. Without it the chart makes one and
# keeps its keys across upgrades. Tools that only render the chart, such as Argo CD, cannot keep them, and need this.
existingSecret: ""

# For the keys of models and hosted browsers, such as `envFrom: [{secretRef: {name: model-keys}}]`.
env: []
envFrom: []

# The memory limit sets how many sessions a pod holds: see docs/sizing.md. A CPU limit would only slow pages down.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi

# /dev/shm, which is memory and counts towards the limit. Below 512Mi, Chromium uses /tmp instead.
sharedMemorySize: 1Gi
# /tmp, for Chromium's profiles and for downloads.
scratchSize: 4Gi

sandbox:
  # profile:    Chromium's sandbox, under a seccomp profile that allows it.
  # unconfined: Chromium's sandbox, with no seccomp profile around it. For gVisor or Kata.
  # none:       the runtime's default profile and no sandbox. A page that exploits Chromium gets the pod and its keys.
  mode: profile
  # Where you have put files/seccomp.json yourself, relative to kubelet's seccomp folder. This turns the installer off.
  existingProfile: ""
  # A DaemonSet that copies the profile to each node.
  installer:
    # It mounts a folder of the node, which Pod Security allows only in a privileged namespace.
    namespace: kube-system
    kubeletRoot: /var/lib/kubelet
    image: busybox:1.37.0

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager makes. Both ports then speak TLS.
  secretName: ""
  # A name in the certificate, which replicas check on each other. Defaults to the Service's NAME.NAMESPACE.svc.
  serverName: ""
  # Whether clients need a certificate from ca.crt.
  mutual: false

# A ConfigMap whose ca.crt holds authorities that pages may use besides the public ones.
pageCaConfigMap: ""

# Of the pods' first address.
ipFamily: IPv4

service:
  type: ClusterIP
  annotations: {}

store:
  # Your own Redis or Valkey, as redis://host:port or rediss://host:port. This turns the bundled one off.
  url: ""
  # The Secret and key of its password, as {name, key}. Empty if it has none.
  passwordSecret: {}
  # A ConfigMap whose ca.crt signed its certificate, if no public authority did.
  caConfigMap: ""

# The bundled store: one pod.
valkey:
  image: valkey/valkey:9.1.0
  # Past this it refuses writes. Leave room under the memory limit for rewriting its log.
  maxMemory: 512mb
  resources:
    requests:
      cpu: 100m
      memory: 1Gi
    limits:
      memory: 1Gi
  persistence:
    # Without it, saved logins and named browsers go with the pod.
    enabled: true
    size: 4Gi
    storageClass: ""

autoscaling:
  # Needs an adapter that serves browserd_session_load as a custom metric: see docs/deploy.md.
  enabled: false
  minReplicas: 2
  maxReplicas: 20
  # The share of each pod's session capacity to keep in use.
  sessionLoad: 0.7
  # Reads are short, so they fill the CPU before they fill the sessions. A percentage of the request; 0 for none.
  cpuPercent: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may call, as NetworkPolicy peers. By default, the pods of this namespace.
  clients:
    - podSelector: {}
  # Who else may reach the HTTP port, such as Prometheus or an ingress controller.
  httpClients: []
  # Ranges that the pods may not reach although they are public, such as the cluster's own.
  blockedRanges: []
  # More egress rules, for private model servers, proxies and hosts that `allowPrivateHosts` gives by name.
  extraEgress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

podAnnotations: {}
podLabels: {}
# Laid over the chart's own, such as an `appArmorProfile`.
podSecurityContext: {}
# false puts the pod in a user namespace of its own, where the nodes support that.
hostUsers: true
runtimeClassName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
