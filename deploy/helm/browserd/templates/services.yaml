{{- define "browserd.servicePorts" -}}
selector: {{- include "browserd.selector" (list . "server") | nindent 2 }}
ports:
  - {name: grpc, port: 7300, targetPort: grpc}
  - {name: http, port: 7301, targetPort: http}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "browserd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "server") | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- include "browserd.servicePorts" . | nindent 2 }}
---
# Its name resolves to every ready pod, for gRPC clients that balance calls themselves.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "browserd.name" . }}-headless
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "headless") | nindent 4 }}
spec:
  clusterIP: None
  {{- include "browserd.servicePorts" . | nindent 2 }}
