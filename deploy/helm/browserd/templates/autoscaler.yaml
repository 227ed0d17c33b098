{{- with .Values.autoscaling }}
{{- if .enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "browserd.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list $ "server") | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "browserd.name" $ }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: {name: browserd_session_load}
        target: {type: AverageValue, averageValue: {{ quote .sessionLoad }}}
    {{- if .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
    {{- end }}
  behavior:
    # A pod that leaves takes its longest sessions with it, so the fleet shrinks slowly.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Percent, value: 10, periodSeconds: 120}
        - {type: Pods, value: 1, periodSeconds: 120}
{{- end }}
{{- end }}
