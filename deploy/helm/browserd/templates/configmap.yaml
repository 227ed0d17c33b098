apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "browserd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "server") | nindent 4 }}
data:
  config.json: | {{- include "browserd.config" . | nindent 4 }}
