{{- if not .Values.existingSecret }}
{{- $name := include "browserd.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- $keys := list "operator-key" "store-password" }}
{{- range .Values.agents }}{{ $keys = append $keys (printf "agent-%s" .name) }}{{ end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list . "server") | nindent 4 }}
  annotations:
    # The store's volume outlives the release, and cannot be read without secret-key.
    helm.sh/resource-policy: keep
data:
  secret-key: {{ get $kept "secret-key" | default (randBytes 32 | b64enc) | quote }}
  {{- range $keys }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) | quote }}
  {{- end }}
{{- end }}
