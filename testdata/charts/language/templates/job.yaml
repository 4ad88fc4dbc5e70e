{{- /* Each annotation holds the output of one line. */}}
{{- define "line01" }}{{ .Values.million }} {{ int .Values.million }} {{ .Values.half }} {{ .Values.absent }}{{ end }}
{{- define "line02" }}{{ printf "%d %s %v %5.2f %q %03d %x" 7 "a" .Values.words .Values.half "b" 4 255 }}{{ end }}
{{- define "line03" }}{{ printf "%d %s" .Values.million .Values.absent }}{{ end }}
{{- define "line04" }}{{ print 1 2 "a" "b" 3 }}{{ end }}
{{- define "line05" }}{{ add 1 2 3 }} {{ sub 5 7 }} {{ mul 2 "3" }} {{ div 7 2 }} {{ mod 7 2 }} {{ max 1 9 }} {{ mulf .Values.half 3 }} {{ ceil 1.2 }} {{ round 1.255 2 }}{{ end }}
{{- define "line06" }}{{ and 1 0 (fail "not reached") }} {{ or "" 0 "x" }} {{ not .Values.absent }} {{ eq 1 2 1 }} {{ lt 1.5 2.5 }}{{ end }}
{{- define "line07" }}{{ default "d" 0 }} {{ coalesce "" nil "c" }} {{ empty list }} {{ ternary "a" "b" false }}{{ end }}
{{- define "line08" }}{{ range $i, $word := .Values.words }}{{ if eq $i 1 }}{{ continue }}{{ else if eq $i 3 }}{{ break }}{{ end }}{{ $word }},{{ end }}{{ end }}
{{- define "line09" }}{{ range $key, $_ := .Values.nested }}{{ $key }} {{ end }}{{ range list }}x{{ else }}none{{ end }}{{ end }}
{{- define "line10" }}{{ $count := 0 }}{{ range until 4 }}{{ $count = add $count . }}{{ end }}{{ $count }} {{ untilStep 1 8 3 }} {{ seq 3 }}{{ end }}
{{- define "line11" }}{{ with .Values.absent }}a{{ else with .Values.half }}{{ . }}{{ end }}{{ end }}
{{- define "line12" }}{{ .Values.words | uniq | sortAlpha | join "+" }} {{ first .Values.words }} {{ rest .Values.words }} {{ without .Values.words "apple" }} {{ has "fig" .Values.words }}{{ end }}
{{- define "line13" }}{{ concat (list 1) (list 2 "") | compact }} {{ append (list 1) 2 | reverse }} {{ slice .Values.words 1 3 }} {{ index .Values.nested "b" "d" 0 }}{{ end }}
{{- define "line14" }}{{ $map := dict "a" 1 }}{{ $_ := set $map "b" 2 }}{{ $_ := unset $map "a" }}{{ $map }} {{ hasKey $map "b" }} {{ dig "b" "c" 0 .Values.nested }}{{ end }}
{{- define "line15" }}{{ merge (dict "a" 1 "m" (dict "x" 1)) (dict "a" 2 "m" (dict "y" 2)) | toJson }} {{ mergeOverwrite (dict "a" 1) (dict "a" 2) | toJson }}{{ end }}
{{- define "line16" }}{{ pick .Values.nested "a9" "b" | toJson }} {{ omit (deepCopy .Values.nested) "b" | keys | sortAlpha }} {{ pluck "c" .Values.nested.b }}{{ end }}
{{- define "line17" }}{{ toYaml .Values.nested }}{{ end }}
{{- define "line18" }}{{ toPrettyJson .Values.nested.b }} {{ toJson "<&>" }} {{ toRawJson "<&>" }}{{ end }}
{{- define "line19" }}{{ (fromYaml "a: [1, yes]").a }} {{ (fromJson "{\"a\": 2}").a }} {{ fromYamlArray "[x]" }} {{ mustFromJson "[{\"a\": 1}]" }} {{ mustFromJson "2" }}{{ end }}
{{- define "line20" }}{{ title "stateful set" }} {{ upper "a" }} {{ camelcase "http_server" }} {{ kebabcase "FirstName" }} {{ snakecase "FirstName" }}{{ end }}
{{- define "line21" }}{{ trunc -2 "hello" }} {{ substr 1 3 "hello" }} {{ trimAll "-" "-a-" }} {{ replace "+" "_" "a+b" }} {{ repeat 2 "ab" }} {{ squote 1 }} {{ nospace "a b" }}{{ end }}
{{- define "line22" }}{{ splitList ":" "a:b" }} {{ (split ":" "a:b")._1 }} {{ hasPrefix "a" "ab" }} {{ contains "z" "ab" }} {{ cat "a" 1 }} {{ base "a/b.c" }} {{ ext "a/b.c" }}{{ end }}
{{- define "line23" }}{{ regexReplaceAll "(a+)b" "aab" "${1}-" }} {{ regexMatch "^\\d+$" "12" }} {{ regexFindAll "[a-c]" "abcd" -1 }} {{ regexSplit "," "a,b" -1 }} {{ regexReplaceAll "^x" "a" (randNumeric 2) }}{{ end }}
{{- define "line24" }}{{ b64enc "a" }} {{ b64dec "YQ==" }} {{ sha256sum "a" | trunc 8 }} {{ sha1sum "a" | trunc 8 }} {{ adler32sum "a" }}{{ end }}
{{- define "line25" }}{{ semverCompare "^1.2" "1.9.0" }} {{ semverCompare ">=1.2" "1.3.0-rc.1" }} {{ (semver "v1.2.3").Minor }}{{ end }}
{{- define "line26" }}{{ kindOf .Values.million }} {{ kindIs "map" .Values.nested }} {{ typeOf "a" }} {{ typeOf .Values.words }} {{ atoi "12" }} {{ float64 "1.5" }} {{ toString 3 }}{{ end }}
{{- define "line27" }}{{ tpl "{{ .Release.Name }}-{{ .Template.BasePath }}" . }} {{ .Capabilities.KubeVersion.Minor }}{{ end }}
{{- define "line28" }}a {{- " b " -}} c {{/* kept */}} d {{- /* left */}} e {{/* right */ -}} f{{ end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: language
  annotations:
    {{- range $number := untilStep 1 29 1 }}
    {{- $name := printf "line%02d" $number }}
    {{ $name }}: {{ include $name $ | toJson }}
    {{- end }}
