{{/* Short enough for every suffix, and for the label that a StatefulSet derives from its name. */}}
{{- define "browserd.name" -}}
{{- $name := contains "browserd" .Release.Name | ternary .Release.Name (printf "%s-browserd" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 44 -}}
{{ trunc 35 $name }}-{{ sha256sum $name | trunc 8 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{/* These two take (list $ COMPONENT). */}}
{{- define "browserd.selector" -}}
app.kubernetes.io/name: browserd
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "browserd.labels" -}}
{{ include "browserd.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "browserd.secretName" -}}
{{ .Values.existingSecret | default (include "browserd.name" .) }}
{{- end }}

{{- define "browserd.serverName" -}}
{{ .Values.tls.serverName | default (printf "%s.%s.svc" (include "browserd.name" .) .Release.Namespace) }}
{{- end }}

{{/* Named by its content, so that an upgrade never changes the profile of the pods that it is replacing. */}}
{{- define "browserd.profileFile" -}}
{{ .Files.Get "files/seccomp.json" | sha256sum | trunc 12 }}.json
{{- end }}

{{- define "browserd.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{/* The image is for x86-64 only. */}}
{{- define "browserd.nodeSelector" -}}
{{ merge (dict "kubernetes.io/os" "linux" "kubernetes.io/arch" "amd64") .Values.nodeSelector | toYaml }}
{{- end }}
