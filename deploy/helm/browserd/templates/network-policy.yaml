{{- /* The egress guard is the first wall. This one also holds against a Chromium that has been taken over. */}}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $blocked4 := list "0.0.0.0/8" "10.0.0.0/8" "100.64.0.0/10" "127.0.0.0/8" "168.63.129.16/32" "169.254.0.0/16" "172.16.0.0/12" "192.0.0.0/24" "192.168.0.0/16" "198.18.0.0/15" "224.0.0.0/3" }}
{{- $blocked6 := list "2001::/32" "2002::/16" }}
{{- range .blockedRanges }}
{{- if contains ":" . }}{{ $blocked6 = append $blocked6 . }}{{ else }}{{ $blocked4 = append $blocked4 . }}{{ end }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "browserd.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "browserd.labels" (list $ "server") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "browserd.selector" (list $ "server") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7300}]
      from:
        - podSelector:
            matchLabels: {{- include "browserd.selector" (list $ "server") | nindent 14 }}
    {{- with .clients }}
    - ports: [{port: 7300}, {port: 7301}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- with .httpClients }}
    - ports: [{port: 7301}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  egress:
    # Clusters keep their name server in different places: in pods, on the node, or outside.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 7300}]
      to:
        - podSelector:
            matchLabels: {{- include "browserd.selector" (list $ "server") | nindent 14 }}
    {{- if $.Values.store.url }}
    # A policy cannot name a host, so the store's port is open everywhere.
    - ports: [{port: {{ regexFind ":[0-9]+$" (urlParse $.Values.store.url).host | trimPrefix ":" | default 6379 }}}]
    {{- else }}
    - ports: [{port: 6379}]
      to:
        - podSelector:
            matchLabels: {{- include "browserd.selector" (list $ "valkey") | nindent 14 }}
    {{- end }}
    - ports: [{protocol: TCP}]
      to:
        - ipBlock: {cidr: 0.0.0.0/0, except: {{ toJson $blocked4 }}}
        - ipBlock: {cidr: "2000::/3", except: {{ toJson $blocked6 }}}
        {{- range $.Values.config.allowPrivateHosts }}
        {{- if regexMatch "^([0-9.]+|[0-9a-fA-F]*:[0-9a-fA-F:]+)(/[0-9]+)?$" . }}
        - ipBlock: {cidr: {{ contains "/" . | ternary . (printf "%s/%s" . (contains ":" . | ternary "128" "32")) | quote }}}
        {{- end }}
        {{- end }}
    {{- with .extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
{{- end }}
