{{- $name := include "browserd.name" . }}
{{- /* Long enough for Services to drop a pod before it is told to stop. */}}
{{- $unlisting := 5 }}
{{- define "browserd.probe" -}}
{{- if .tls -}}
{{- /* kubelet's gRPC probes cannot speak TLS. */ -}}
httpGet: {scheme: HTTPS, port: http, path: {{ .path }}}
{{- else -}}
grpc: {port: 7300, service: {{ .service }}}
{{- end }}
timeoutSeconds: 5
{{- end }}
{{- $live := dict "tls" .Values.tls.secretName "path" "/healthz" "service" "liveness" }}
{{- $ready := dict "tls" .Values.tls.secretName "path" "/readyz" "service" "browserd.v1.Browser" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "server") | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "browserd.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "browserd.labels" (list . "server") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- /* Running pods take in a change of agents; any other change replaces them. */}}
        checksum/config: {{ omit (include "browserd.config" . | fromJson) "agents" | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $unlisting .Values.config.shutdownGraceSeconds 10 }}
      {{- if not .Values.hostUsers }}
      hostUsers: false
      {{- end }}
      {{- $own := dict "runAsNonRoot" true "runAsUser" 10001 "runAsGroup" 10001 "fsGroup" 10001 "seccompProfile" (dict "type" "RuntimeDefault") }}
      securityContext: {{- mergeOverwrite $own .Values.podSecurityContext | toYaml | nindent 8 }}
      containers:
        - name: browserd
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/browserd/config.json
            - --advertise={{ eq .Values.ipFamily "IPv6" | ternary "[$(POD_IP)]" "$(POD_IP)" }}:7300
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: BROWSERD_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: {{ include "browserd.secretName" . | quote }}, key: secret-key}
            {{- $bundled := dict "name" (include "browserd.secretName" .) "key" "store-password" }}
            {{- with empty .Values.store.url | ternary $bundled .Values.store.passwordSecret }}
            - name: BROWSERD_STORE_PASSWORD
              valueFrom:
                secretKeyRef: {{ toJson . }}
            {{- end }}
            {{- if .Values.store.caConfigMap }}
            - {name: BROWSERD_STORE_CA_FILE, value: /etc/browserd/store-ca.crt}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with .Values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: grpc, containerPort: 7300}
            - {name: http, containerPort: 7301}
          startupProbe: {{- include "browserd.probe" $live | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe: {{- include "browserd.probe" $live | nindent 12 }}
            periodSeconds: 10
            {{- /* A restart costs every session, so a pod that is only busy gets a minute. */}}
            failureThreshold: 6
          readinessProbe: {{- include "browserd.probe" $ready | nindent 12 }}
            periodSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: {{ $unlisting }}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- include "browserd.confined" . | nindent 12 }}
            {{- if eq .Values.sandbox.mode "profile" }}
            seccompProfile:
              type: Localhost
              localhostProfile: {{ .Values.sandbox.existingProfile | default (printf "browserd/%s" (include "browserd.profileFile" .)) | quote }}
            {{- else if eq .Values.sandbox.mode "unconfined" }}
            seccompProfile: {type: Unconfined}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/browserd, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        {{- /* One volume, so that a new agent and its key arrive together. */}}
        - name: config
          projected:
            defaultMode: 288 # 0440
            sources:
              - configMap: {name: {{ $name }}}
              - secret: {name: {{ include "browserd.secretName" . | quote }}}
              {{- with .Values.tls.secretName }}
              - secret:
                  name: {{ quote . }}
                  items:
                    - {key: tls.crt, path: tls/tls.crt}
                    - {key: tls.key, path: tls/tls.key}
                    - {key: ca.crt, path: tls/ca.crt}
              {{- end }}
              {{- range $path, $map := dict "page-ca.crt" .Values.pageCaConfigMap "store-ca.crt" .Values.store.caConfigMap }}
              {{- if $map }}
              - configMap:
                  name: {{ quote $map }}
                  items:
                    - {key: ca.crt, path: {{ $path }}}
              {{- end }}
              {{- end }}
        - name: scratch
          emptyDir: {sizeLimit: {{ .Values.scratchSize }}}
        - name: shared-memory
          emptyDir: {medium: Memory, sizeLimit: {{ .Values.sharedMemorySize }}}
      nodeSelector: {{- include "browserd.nodeSelector" . | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $key, $value := pick .Values "runtimeClassName" "priorityClassName" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
