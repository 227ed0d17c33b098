{{- if .Values.disruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "browserd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "server") | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "browserd.selector" (list . "server") | nindent 6 }}
{{- end }}
