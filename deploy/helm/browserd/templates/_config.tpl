{{/* The server's configuration file. */}}
{{- define "browserd.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $any := eq .Values.ipFamily "IPv6" | ternary "[::]" "0.0.0.0" -}}
{{- $_ := set $config "listen" (printf "%s:7300" $any) -}}
{{- $_ = set $config "httpListen" (printf "%s:7301" $any) -}}
{{- $_ = set $config "dataDir" "/tmp/data" -}}
{{- $_ = set $config "operatorKeyFile" "/etc/browserd/operator-key" -}}
{{- $_ = set $config "store" (.Values.store.url | default (printf "redis://%s-valkey:6379" (include "browserd.name" .))) -}}

{{- $scheme := empty .Values.tls.secretName | ternary "http" "https" -}}
{{- $_ = set $config "publicUrl" ($config.publicUrl | default (printf "%s://%s:7301" $scheme (include "browserd.serverName" .))) -}}

{{- $agents := list -}}
{{- $named := dict -}}
{{- range .Values.agents -}}
{{- if hasKey $named .name }}{{ fail (printf "two agents are called %s" .name) }}{{ end -}}
{{- $_ = set $named .name true -}}
{{- $agents = append $agents (set (deepCopy .) "apiKeyFile" (printf "/etc/browserd/agent-%s" .name)) -}}
{{- end -}}
{{- $_ = set $config "agents" $agents -}}

{{- if .Values.tls.secretName -}}
{{- $tls := dict "certFile" "/etc/browserd/tls/tls.crt" "keyFile" "/etc/browserd/tls/tls.key" "caFile" "/etc/browserd/tls/ca.crt" -}}
{{- $_ = set $tls "serverName" (include "browserd.serverName" .) -}}
{{- if .Values.tls.mutual }}{{ $_ = set $tls "clientCaFile" $tls.caFile }}{{ end -}}
{{- $_ = set $config "tls" $tls -}}
{{- else if .Values.tls.mutual -}}
{{- fail "tls.mutual needs tls.secretName" -}}
{{- end -}}

{{- if .Values.pageCaConfigMap }}{{ $_ = set $config "pageCaFile" "/etc/browserd/page-ca.crt" }}{{ end -}}
{{- if eq .Values.sandbox.mode "none" }}{{ $_ = set $config "noSandbox" true }}{{ end -}}
{{ toPrettyJson $config }}
{{- end }}
