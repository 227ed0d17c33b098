{{- /* kubelet reads a seccomp profile only from the node's own disk. */}}
{{- if and (eq .Values.sandbox.mode "profile") (not .Values.sandbox.existingProfile) }}
{{- $installer := .Values.sandbox.installer }}
{{- $name := printf "%s-seccomp-%s" (include "browserd.name" .) (sha256sum .Release.Namespace | trunc 8) }}
{{- $file := include "browserd.profileFile" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ $installer.namespace | quote }}
  labels: {{- include "browserd.labels" (list . "seccomp") | nindent 4 }}
data:
  {{ quote $file }}: | {{- .Files.Get "files/seccomp.json" | trim | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ $installer.namespace | quote }}
  labels: {{- include "browserd.labels" (list . "seccomp") | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # Root, with no capabilities, because root owns the folder.
        - name: install
          image: {{ $installer.image | quote }}
          command: [sh, -ec, 'partial=$(mktemp /node/.XXXXXX); cat "/profile/$0" >"$partial"; chmod 644 "$partial"; mv "$partial" "/node/$0"', {{ quote $file }}]
          resources: &small
            requests: {cpu: 1m, memory: 16Mi}
            limits: {memory: 32Mi}
          securityContext: {{- include "browserd.confined" . | nindent 12 }}
            runAsUser: 0
          volumeMounts:
            - {name: profile, mountPath: /profile, readOnly: true}
            - {name: node, mountPath: /node}
      containers:
        # A DaemonSet's pod must keep running. This part has no access to the node.
        - name: idle
          image: {{ $installer.image | quote }}
          command: [sleep, "2147483647"]
          resources: *small
          securityContext: {{- include "browserd.confined" . | nindent 12 }}
            runAsNonRoot: true
            runAsUser: 65534
      volumes:
        - name: profile
          configMap: {name: {{ $name }}}
        - name: node
          hostPath: {path: {{ printf "%s/seccomp/browserd" $installer.kubeletRoot | quote }}, type: DirectoryOrCreate}
      nodeSelector: {{- include "browserd.nodeSelector" . | nindent 8 }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
{{- end }}
