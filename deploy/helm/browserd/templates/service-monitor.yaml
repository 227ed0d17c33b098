{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "browserd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "browserd.labels" (list . "server") | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "browserd.selector" (list . "headless") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.tls.secretName }}
      scheme: https
      tlsConfig:
        serverName: {{ include "browserd.serverName" $ | quote }}
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
      {{- end }}
{{- end }}
