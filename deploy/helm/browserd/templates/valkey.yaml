{{- if not .Values.store.url }}
{{- $name := printf "%s-valkey" (include "browserd.name" .) }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "valkey") | nindent 4 }}
spec:
  selector: {{- include "browserd.selector" (list . "valkey") | nindent 4 }}
  ports:
    - {name: valkey, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "valkey") | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{- include "browserd.selector" (list . "valkey") | nindent 6 }}
  template:
    metadata:
      # No version label, so that upgrading browserd does not restart its store.
      labels: {{- include "browserd.selector" (list . "valkey") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: valkey
          image: {{ .Values.valkey.image | quote }}
          command: [valkey-server]
          args: [--dir, /data, --appendonly, "yes", --save, "", --maxmemory, {{ .Values.valkey.maxMemory | quote }},
                 --maxmemory-policy, noeviction, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "browserd.secretName" . | quote }}, key: store-password}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 2
          resources: {{- toYaml .Values.valkey.resources | nindent 12 }}
          securityContext: {{- include "browserd.confined" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with .Values.valkey.persistence }}
  {{- if not .enabled }}
      volumes:
        - name: data
          emptyDir: {sizeLimit: {{ .size }}}
  {{- else }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .size }}}
  {{- end }}
  {{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "valkey") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "browserd.selector" (list . "valkey") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchLabels: {{- include "browserd.selector" (list . "server") | nindent 14 }}
{{- end }}
{{- end }}
