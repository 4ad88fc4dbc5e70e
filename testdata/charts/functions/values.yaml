# Each example is the inside of an action, and then what Helm 4.2 printed for it.
web:
  name: shop
  max: 5
examples:
  types:
    - - 'list (typeOf 1) (typeOf (add 1 1)) (typeOf (int "1")) (typeOf .Values.web.max) (typeOf (len "a"))'
      - "[int int64 int float64 int]"
    - - 'list (typeOf (splitList "," "a")) (typeOf (split "," "a")) (typeOf (until 1)) (typeOf (chunk 1 (list 1)))'
      - "[[]string map[string]string []int [][]interface {}]"
    - - 'list (typeOf .Values) (typeOf .Values.AsMap) (typeOf .Values.web) (kindOf .Values) (typeOf (deepCopy .Values))'
      - "[common.Values map[string]interface {} map[string]interface {} map common.Values]"
    - - 'list (has 3 (list (add 1 2))) (has 3 (list 3)) (eq 3 (add 1 2)) (deepEqual (list "a") (splitList "," "a"))'
      - "[false true true false]"
    - - 'list (concat (list) (list)) (rest (list)) (rest (list 1)) (regexFindAll "x" "a" -1) (compact (list)) | toJson'
      - "[null,null,[],null,[]]"
    - - 'list (eq (concat) nil) (eq (list) nil) (eq (index "a" 0) 97) (typeIsLike "semver.Version" (semver "1"))'
      - "[true false true true]"
    - - 'list (repeat 2.0 "ab") (round 2.75 1 1) (hasKey (.Values.absent) "a") (split "," "a")._7 | toJson'
      - "[\"abab\",2.7,false,\"\"]"
  methods:
    - - 'list (.Values.PathValue "web.max") ((.Values.Table "web").PathValue "name") (dig "web" "max" 0 .Values.AsMap)'
      - "[5 shop 5]"
    - - '(.Values.Table "web").YAML'
      - "max: 5\nname: shop\n"
    - - 'list (has "apps/v1" .Capabilities.APIVersions) (has "apps/v0" .Capabilities.APIVersions)'
      - "[true false]"
    - - 'range $name, $bytes := .Files.Glob "**/b.txt" }}{{ $name }} {{ $bytes }} {{ toString $bytes }}{{ end'
      - "files/deep/b.txt [100 101 101 112] deep"
    - - 'list (len (.Files.Glob "*.txt")) (len (.Files.Glob "**.txt")) (len (.Files.Glob "files/{[a-b].txt,d*/?.txt}"))'
      - "[1 3 2]"
    - - 'list (.Files.Lines "files/a.txt") ((.Files.Glob "files/*").Get "b.txt") (.Files.GetBytes "b.txt") | toJson'
      - "[[\"one\",\"\",\"two\"],\"\",\"dG9w\"]"
    - - '(.Files.Glob "files/**").AsSecrets'
      - "a.txt: b25lCgp0d28K\nb.txt: ZGVlcA=="
  numbers:
    - - 'list (int "08") (int "010") (int "0x1f") (int "3.") (int "3.00") (int "3.5") (int "1_000") (int 2.9) (int true)'
      - "[0 8 31 0 3 0 1000 2 1]"
    - - 'list (float64 "1e3") (float64 "0x1.8p1") (float64 "1e999") (float64 "-inf") (atoi "99999999999999999999")'
      - "[1000 3 0 -Inf 9223372036854775807]"
    - - 'list (divf 0.3 0.1) (divf 2 3) (divf -2 3) (mulf 1.1 1.1) (addf 0.1 0.2) (subf 1 0.9) (add1f 0.25)'
      - "[3 0.6666666666666667 -0.6666666666666667 1.21 0.3 0.1 1.25]"
    - - 'list (round -2.5 0) (round 1234 -2) (maxf 1 "2.5") (minf 1 -1) (max 1 2.9) (mod -7 3) (toDecimal "0644")'
      - "[-3 1200 2.5 -1 2 -1 420]"
    - - 'list (seq 3) (seq 2 -2) (seq 0 5 12) (seq 3 1 0) (seq 0 1 2 3) (until -2) (untilStep 9 0 -4) | toJson'
      - "[\"1 2 3\",\"2 1 0 -1 -2\",\"0 5 10\",\"\",\"\",[0,-1],[9,5,1]]"
  printf:
    - - 'printf "%x %X %#x %o %#o %b %+d % d %05d %-4d| %.3d" -255 255 255 8 8 -5 1 1 -42 7 7'
      - "-ff FF 0xff 10 010 -101 +1  1 -0042 7   | 007"
    - - 'printf "%e %.1E %g %.3g %#g %8.2f %-8.2f| %08.2f %x" 1500.0 1500.0 1e21 1234.5 1.5 3.14159 2.5 -2.5 1.5'
      - "1.500000e+03 1.5E+03 1e+21 1.23e+03 1.50000     3.14 2.50    | -0002.50 0x1.8p+00"
    - - 'printf "%q %+q %#q %.2s %5s %-5s| %x % X %q %c %U %#U" "é\t" "é" "a" "héllo" "a" "a" "hi" "hi" 97 233 233 233'
      - "\"é\\t\" \"\\u00e9\" `a` hé     a a    | 6869 68 69 'a' é U+00E9 U+00E9 'é'"
    - - 'printf "%v %q %03d %s %#v %#v" (list 1 nil) (list "a" "b") (until 2) (dict "k" 1) (list "a" 1 nil) (concat)'
      - "[1 <nil>] [\"a\" \"b\"] [000 001] map[k:%!s(int=1)] []interface {}{\"a\", 1, interface {}(nil)} []interface {}(nil)"
    - - 'printf "%*d|%-*d|%.*f|%[1]d %[9]d" 4 1 4 2 1 2.55'
      - "   1|2   |2.5|4 %!d(BADINDEX)"
    - - 'printf "%d %s %t %z %d" "a" 1 nil 2.5'
      - "%!d(string=a) %!s(int=1) %!t(<nil>) %!z(float64=2.5) %!d(MISSING)"
    - - 'printf "%d%%%" 1 "extra" nil'
      - "1%%!(NOVERB)%!(EXTRA string=extra, <nil>)"
  strings:
    - - 'list (snakecase "HTTPServer2xxCode") (kebabcase "max_replicas.Count 3") (camelcase "HTTP_server--x") | toJson'
      - "[\"http_server_2xx_code\",\"max-replicas.count-3\",\"HttpServer-X\"]"
    - - 'list (upper "straße") (title "don''t stop_me é") (untitle "Ab ÉC") (swapcase "Hello wORLD") (initials "a big cat")'
      - "[STRAßE Don'T Stop_me É ab éC hELLO World abc]"
    - - 'list (wrap 7 "scale the deployment up") (wrapWith 4 "|" "overgrowing on") (abbrevboth 6 9 "0123456789abcdefg") | toJson'
      - "[\"scale\\nthe\\ndeployment\\nup\",\"over|grow|ing|on\",\"...678...\"]"
    - - 'list (trunc -3 "abcdef") (trunc -9 "abc") (substr -1 2 "abc") (substr 1 9 "abc") (abbrev 5 "abcdefg") (nospace "a b")'
      - "[def abc ab bc ab... ab]"
    - - 'list (splitList "" "abc") (splitList "" "") (splitn "" 2 "abc") (splitn "," 0 "a,b") (sortAlpha nil) | toJson'
      - "[[\"a\",\"b\",\"c\"],[],{\"_0\":\"a\",\"_1\":\"bc\"},{},[\"\\u003cnil\\u003e\"]]"
    - - 'list (html "<a b=''c''>&" 1 nil) (js "it''s <b>=\n") (urlquery "a b&c/é~*") (quote "\u00a0\x7f")'
      - "[&lt;a b=&#39;c&#39;&gt;&amp;1&lt;no value&gt; it\\'s \\u003Cb\\u003E\\u003D\\u000A a+b%26c%2F%C3%A9~%2A \"\\u00a0\\x7f\"]"
    - - 'list (base "a/b/") (dir "a/b/c") (ext "a.b/c") (ext "a.tar.gz") (clean "/../a//b/.")'
      - "[b a/b  .gz /a/b]"
  patterns:
    - - 'list (regexSplit "" "ab" -1) (regexSplit "," ",a," -1) (regexSplit "," "a,b,c" 2) (regexSplit "x*" "" -1) | toJson'
      - "[[\"a\",\"b\"],[\"\",\"a\",\"\"],[\"a\",\"b,c\"],[\"\"]]"
    - - 'regexReplaceAll "(?P<unit>[a-z]+)(i)" "512mi" "<${unit}|$2|$2x|$$|$-|${1>"'
      - "512<m|i||$|$-|${1>"
    - - 'list (regexMatch "(?PP<x>a)" "a") (regexMatch "(?P<x>a)" "a") (regexMatch "(?x)a" "a") (regexMatch "(?i)A" "a")'
      - "[false true false true]"
  encodings:
    - - 'list (b32enc "vpa") (b32dec "OZYGC===") (b32dec "OZYGC") (b64dec "dnBh") (b64dec "dnB") (b64dec "d!") | toJson'
      - "[\"OZYGC===\",\"vpa\",\"illegal base32 data at input byte 0\",\"vpa\",\"illegal base64 data at input byte 0\",\"illegal base64 data at input byte 1\"]"
    - - 'toJson (list 1e21 1e20 0.0000001 "<\u2028>" (semver "v1.2"))'
      - "[1e+21,100000000000000000000,1e-7,\"\\u003c\\u2028\\u003e\",\"1.2.0\"]"
    - - 'list (toJson (float64 "nan")) (toYaml (list (float64 "inf"))) (toRawJson "<") | toJson'
      - "[\"\",\"\",\"\\\"\\u003c\\\"\"]"
    - - 'toYamlPretty (dict "rules" (list (dict "verbs" (list "get" "two\nlines")) (list 1)) "big" 1e6 "none" (concat))'
      - "big: 1e+06\nnone: []\nrules:\n  - verbs:\n      - get\n      - |-\n        two\n        lines\n  - - 1"
    - - 'toYaml (dict "mood" (repeat 12 "up 🚀 ") "<<" (dict "a" 1) "big" 1e19 "none" (concat))'
      - "<<:\n  a: 1\nbig: 10000000000000000000\nmood: \"up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680\n  up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680 up \\U0001F680 \"\nnone: null"
    - - 'toToml (dict "title" "a\"b" "n" 2.0 "db" (dict "ports" (list 1 2) "tls" (dict "on" true)) "a b" (list (dict "x" 1)))'
      - "n = 2.0\ntitle = \"a\\\"b\"\n\n[[\"a b\"]]\n  x = 1\n\n[db]\n  ports = [1, 2]\n  [db.tls]\n    on = true\n"
    - - 'list (toToml (dict "a" (list nil))) (toToml (dict "a" (list 1 (dict "b" 2)) "c" nil)) | toJson'
      - "[\"toml: cannot encode array with nil element\",\"a = [1, {b = 2}]\\n\"]"
    - - 'printf "%#v" (fromToml "n = 1\n[[item]]\nname = ''a''")'
      - "map[string]interface {}{\"item\":[]map[string]interface {}{map[string]interface {}{\"name\":\"a\"}}, \"n\":1}"
    - - 'list (fromYaml "- a") (fromYamlArray "a: 1") (fromYaml "null") (fromJson "null") (fromJson "a: 1") (mustFromJson "2") | toJson'
      - "[{\"Error\":\"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal array into Go value of type map[string]interface {}\"},[\"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal object into Go value of type []interface {}\"],{},null,{\"Error\":\"invalid character 'a' looking for beginning of value\"},2]"
    - - 'hasKey (fromYaml "a: [") "Error"'
      - "true"
  urls:
    - - 'urlParse "HTTPS://me:p%40ss@[::1]:8443/a%20b?x=1#top" | toJson'
      - "{\"fragment\":\"top\",\"host\":\"[::1]:8443\",\"hostname\":\"::1\",\"opaque\":\"\",\"path\":\"/a b\",\"query\":\"x=1\",\"scheme\":\"https\",\"userinfo\":\"me:p%40ss\"}"
    - - 'list (urlParse "mailto:ops@example.com").opaque (urlParse "pg://a:1,b:2/db").hostname (urlParse "a/b").path'
      - "[ops@example.com a:1,b a/b]"
    - - 'urlJoin (dict "scheme" "https" "host" "example.com" "path" "a b" "query" "x=1" "userinfo" "me:pw" "fragment" "c d") | replace "@" " at "'
      - "https://me:pw at example.com/a%20b?x=1#c%20d"
  dates:
    - - 'dateInZone "Mon, 02 Jan 2006 3:04:05PM MST -07:00 002" 1720098309 "Europe/Paris"'
      - "Thu, 04 Jul 2024 3:05:09PM CEST +02:00 186"
    - - 'toDate "2006-01-02T15:04:05Z07:00" "2024-02-29T23:30:00.5+02:00" | dateModify "-1.5h"'
      - "2024-02-29 22:00:00.5 +0200 +0200"
    - - 'list (toDate "Jan _2 06 MST" "mar  5 99 UTC" | unixEpoch) (htmlDateInZone 0 "America/Lima") (toDate "2006" "soon").IsZero'
      - "[920592000 1969-12-31 true]"
    - - 'list (duration "3725") (duration 3725) (duration (int64 59)) (durationRound "36h10m") (durationRound "1s")'
      - "[1h2m5s 0s 59s 1d 0s]"
  versions:
    - - 'list (semverCompare "1.2 - 1.4 !=1.3" "1.4.9") (semverCompare "~0.0.0" "3.0.0") (semverCompare ">*" "0.0.1") (semverCompare "<=1.2" "1.2.9")'
      - "[true true true true]"
    - - 'list (semver "v1.2+b") (semver "1.2.3-rc.1").IncPatch ((semver "1.2").LessThan (semver "1.10")) (semver "1+b").Metadata'
      - "[1.2.0+b 1.2.3 true b]"
    - - 'list ((semver "v1.2.3-a+b").SetPrerelease "rc.1") ((semver "1.2.3-a+b").SetMetadata "")'
      - "[1.2.3-rc.1+b 1.2.3-a]"
  passwords:
    - - 'derivePassword 1 "epic" "a" "b" "c"'
      - "cannot find password template epic"
    - - 'decryptAES "key" "kwoHAnTuxf4if9jFcn3hsTAPTwL655Z4gf8gTSz9xn3VbAeutm49kLhSEg/TEFof"'
      - "scale to zero, and back"
