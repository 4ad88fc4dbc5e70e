//! Tests the releases that command lines install: in scripts, Makefiles, Taskfiles and CI files.

use serde_json::{Value, json};

use crate::support::{NOTHING, Repo, findings, text, write_chart};

const INSTALL: &str = "helm upgrade --install web charts/web";

/// Gives a repository with a chart whose HPA has the bounds 1 and 5, and values for two stages.
pub fn repo_with(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(&[
        (".git/HEAD", ""),
        ("stages/dev.yaml", "hpa:\n  min: 2\n"),
        ("stages/live.yaml", "hpa:\n  min: 3\n  max: 30\n"),
    ]);
    write_chart(&repo, "charts/web", 1);
    for (name, content) in files {
        repo.write(name, content.replace("INSTALL", INSTALL));
    }
    repo
}

/// Lists the HPAs of the declared releases as `name min-max`, with `?` for what is unknown.
pub fn bounds(repo: &Repo) -> Vec<String> {
    let units = repo.run("render .").json();
    let mut all = Vec::new();
    for hpa in units
        .as_object()
        .unwrap()
        .values()
        .flat_map(|unit| unit.as_array().unwrap())
    {
        let shown = |value: &Value| match value.as_str() {
            Some(text) if text.contains("unknown") => "?".into(),
            Some(text) => text.to_string(),
            None => value.to_string(),
        };
        let name = shown(&hpa["metadata"]["name"]);
        if name != "release-name" {
            let [min, max] = ["minReplicas", "maxReplicas"].map(|key| shown(&hpa["spec"][key]));
            all.push(format!("{name} {min}-{max}"));
        }
    }
    all.sort();
    all.dedup();
    all
}

/// Takes pairs of a file's text and the bounds that it installs, and shows all that differ.
pub fn assert_bounds(name: &str, cases: &[(&str, &str)]) {
    let repo = repo_with(&[]);
    let mut wrong = Vec::new();
    for (content, wanted) in cases {
        repo.write(name, content.replace("INSTALL", INSTALL) + "\n");
        let got = bounds(&repo).join(", ");
        if got != *wanted {
            wrong.push(format!("{content}\n  wanted `{wanted}`, got `{got}`"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Gives the text that the one finding of a rule points at.
pub fn marked(repo: &Repo, rule: &str) -> String {
    let report = repo.report("--min-severity info .");
    let found: Vec<_> = findings(&report)
        .iter()
        .filter(|found| found["rule"] == rule)
        .collect();
    assert_eq!(found.len(), 1, "{report}");
    let number = |key: &str| found[0][key].as_u64().unwrap() as usize - 1;
    let file = text(&found[0]["file"]);
    let content = repo.read(file);
    let line = content.lines().nth(number("line")).unwrap();
    format!(
        "{file}:{} {}",
        found[0]["line"],
        &line[number("column")..number("end_column")]
    )
}

/// Adds a VPA whose mode is the value `mode`.
pub fn add_vpa(repo: &Repo) {
    let template = "apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: other}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: other}
  updatePolicy:
    updateMode: {{ .Values.mode | default \"Off\" | quote }}
";
    repo.write("charts/web/templates/vpa.yaml", template);
}

#[test]
fn flags_apply_in_the_order_that_helm_gives_them() {
    assert_bounds(
        "deploy.sh",
        &[
            (
                "INSTALL -f stages/live.yaml --values=stages/dev.yaml",
                "web 2-30",
            ),
            ("INSTALL -fstages/dev.yaml,stages/live.yaml", "web 3-30"),
            ("INSTALL --set hpa.min=4 -f stages/live.yaml", "web 4-30"),
            (
                "INSTALL --set-string hpa.min=4 --set hpa.min=2,hpa.max=9",
                "web 4-9",
            ),
            (
                "INSTALL --set hpa.min=2 --set-json '{\"hpa\":{\"min\":3,\"max\":7}}'",
                "web 2-7",
            ),
            (
                "INSTALL --set-literal hpa.max=8 --set-file hpa.max=x --set-file hpa.min=x",
                "web ?-8",
            ),
            (
                "helm -n shop install --timeout 5m web --wait ./charts/web/ --set=hpa.max=6",
                "web 1-6",
            ),
            ("helm install charts/web --generate-name", "? 1-5"),
            (
                "helm lint charts/web; helm diff upgrade web charts/web; helm uninstall web",
                "",
            ),
        ],
    );
}

#[test]
fn settings_are_read_as_helm_reads_them() {
    let arguments = r#"--set 'a={1,x,true},b\.c=d\,e,f[1].g=007,h=,i=-4,j=NULL,k[0][1]=x=y' \
        --set-string 'l={1},m=true' --set-json 'n=[1,{"o":null}] ,p="q,r",s=' \
        --set-literal 't.u=v,w\x={y}'"#;
    let repo = repo_with(&[("deploy.sh", &format!("INSTALL {arguments}\n"))]);
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}
data: {{ omit .Values \"hpa\" \"j\" \"s\" \"n\" | toJson | quote }}\n";
    repo.write("charts/web/templates/all.yaml", template);
    let units = repo.run("render .").json();
    let mut objects = units
        .as_object()
        .unwrap()
        .values()
        .flat_map(|unit| unit.as_array().unwrap());
    let data = objects.find_map(|object| object["data"].as_str()).unwrap();
    let wanted = json!({
        "a": [1, "x", true], "b.c": "d,e", "f": [null, {"g": "007"}], "h": "", "i": -4,
        "k": [[null, "x=y"]], "l": ["1"], "m": "true", "p": "q,r", "t": {"u": "v,w\\x={y}"},
    });
    assert_eq!(serde_json::from_str::<Value>(data).unwrap(), wanted);
}

#[test]
fn a_script_is_followed() {
    assert_bounds(
        "bin/deploy",
        &[
            (
                "# INSTALL\necho INSTALL\necho \"INSTALL\"\nlog INSTALL\ncat <<E\nINSTALL\nE",
                "",
            ),
            (
                "MAX=7; readonly N=\"hpa.min=2\"\nINSTALL \\\n  --set hpa.max=$MAX,\"${N}\"",
                "web 2-7",
            ),
            (
                "INSTALL --set hpa.max=$MAX --set hpa.min=$(date +%u)",
                "web ?-?",
            ),
            (
                ": \"${MIN:=2}\"\nINSTALL --set hpa.max=${MAX:-8} --set hpa.min=$MIN ${MORE:-}",
                "web 2-8",
            ),
            (
                "a=(-f stages/live.yaml)\na+=(--set 'hpa.min=9')\nINSTALL \"${a[@]}\"",
                "web 9-30",
            ),
            (
                "A=\"--set hpa.min=2\"\nA+=\" --set hpa.max=3\"\nINSTALL $A",
                "web 2-3",
            ),
            (
                "for n in a b; do helm install $n charts/web; done",
                "a 1-5, b 1-5",
            ),
            (
                "for n in x{a,b}; do helm install $n charts/web; done",
                "xa 1-5, xb 1-5",
            ),
            (
                "for f in stages/*.yaml; do n=${f##*/}; helm install ${n%.yaml} charts/web -f $f; done",
                "dev 2-5, live 3-30",
            ),
            (
                "go() { local m=$1; shift; INSTALL --set hpa.max=$m \"$@\"; }\ngo 6\ngo 7 --set hpa.min=2",
                "web 1-6, web 2-7",
            ),
            ("unused() { INSTALL --set hpa.max=$1; }", "web 1-?"),
            (
                "cd \"$(dirname \"$0\")/../charts\" && helm install web web -f ../stages/dev.yaml",
                "web 2-5",
            ),
            (
                "R=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\ncd /tmp\nhelm install web $R/charts/web",
                "web 1-5",
            ),
            (
                "R=`git rev-parse --show-toplevel`; (cd x); pushd y; popd; INSTALL -f $R/stages/dev.yaml",
                "web 2-5",
            ),
            (
                "helm install web \"$ROOT/charts/web\" -f \"$ROOT/stages/dev.yaml\"",
                "web 2-5",
            ),
            ("sudo -E env A=b timeout 60 INSTALL", "web 1-5"),
            (
                "\"$HELM_BIN\" install a charts/web; bash -c 'helm install b charts/web'; eval \"helm install c charts/web\"",
                "a 1-5, b 1-5, c 1-5",
            ),
            (
                "M=4\nINSTALL -f - <<EOF\nhpa:\n  min: $M\n  max: ${X}\nEOF",
                "web 4-?",
            ),
            (
                "cat <<-'EOF' | INSTALL -f -\n\thpa:\n\t  min: 4\n\tEOF",
                "web 4-5",
            ),
            (
                "f=$(mktemp)\ncat > $f <<EOF\nhpa:\n  min: 4\nEOF\necho '  max: 6' >> $f\nINSTALL -f $f",
                "web 4-6",
            ),
            ("INSTALL -f <(envsubst < stages/live.yaml)", "web 3-30"),
            (
                "helm package charts/web; helm install web web-1.0.0.tgz",
                "web 1-5",
            ),
            (
                "INSTALL --set \"hpa.max=6,note=a\\\\,b \\\"c\\\"\" --set x=a\\ b",
                "web 1-6",
            ),
        ],
    );
}

#[test]
fn each_branch_and_each_file_that_fits_is_a_release() {
    assert_bounds(
        "deploy.sh",
        &[
            ("INSTALL -f stages/$STAGE.yaml", "web 2-5, web 3-30"),
            ("INSTALL -f stages/${1:-dev}.yaml", "web 2-5, web 3-30"),
            (
                "helm install web-$S charts/web -f stages/$S.yaml",
                "web-dev 2-5, web-live 3-30",
            ),
            (
                "if [ \"$S\" = live ]; then M=40; else M=4; fi\nINSTALL -f stages/$S.yaml --set hpa.max=$M",
                "web 2-4, web 3-40",
            ),
            (
                "case $1 in a) L=6 H=9;; b|c) L=2 H=3;; *) exit 1;; esac\nINSTALL --set hpa.min=$L,hpa.max=$H",
                "web 2-3, web 6-9",
            ),
            (
                "L=1; H=2\n[[ $S == live ]] && L=6\nif [[ \"$S\" != live ]]; then :; else H=9; fi\nINSTALL --set hpa.min=$L,hpa.max=$H",
                "web 1-2, web 6-9",
            ),
            (
                "a=()\n[ -n \"$A\" ] && a+=(--set hpa.min=4)\n[ -n \"$B\" ] && a+=(--set hpa.max=3)\nINSTALL \"${a[@]}\"",
                "web 1-3, web 1-5, web 4-5",
            ),
            (
                "M=6\nwhile getopts m: o; do case $o in m) M=$OPTARG;; esac; done\nINSTALL --set hpa.max=$M",
                "web 1-6",
            ),
            (
                "[ -f stages/none.yaml ] && F='-f stages/none.yaml' || F=\nINSTALL $F",
                "web 1-5",
            ),
            (
                "if ! kubectl get ns; then exit 1; fi\nif false; then helm install no charts/web; fi\nINSTALL",
                "web 1-5",
            ),
        ],
    );
}

#[test]
fn what_may_change_any_value_is_not_checked_and_raises_no_alarm() {
    for rest in [
        "\"$@\"",
        "$MORE",
        "-f $FILE",
        "--set $PAIR",
        "--reuse-values",
        "-f absent.yaml",
        "--set a=b,c",
        "-f -",
    ] {
        let order = if rest.contains("set") {
            ""
        } else {
            "-f high.yaml"
        };
        let script = format!("INSTALL {order} {rest}\n");
        let repo = repo_with(&[("deploy.sh", &script), ("high.yaml", "hpa: {min: 9}\n")]);
        assert_eq!(repo.found("."), NOTHING, "{rest}");
        assert!(
            repo.not_checked(".")
                .iter()
                .any(|place| place.contains("deploy.sh")),
            "{rest}"
        );
    }
    let script = "sed -i s/9/2/ high.yaml\nINSTALL -f high.yaml\n";
    let repo = repo_with(&[("deploy.sh", script), ("high.yaml", "hpa: {min: 9}\n")]);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_post_renderer_is_not_checked() {
    let repo = repo_with(&[("deploy.sh", "INSTALL --post-renderer ./patch\n")]);
    assert_eq!(bounds(&repo), ["web 1-5"]);
    assert_eq!(marked(&repo, "not-checked"), "deploy.sh:1 ./patch");
}

#[test]
fn a_template_that_is_meant_to_fail_raises_no_alarm() {
    let wrong = "helm template web charts/web --set hpa.min=9";
    for script in [
        "! WRONG",
        "if WRONG; then exit 1; fi",
        "WRONG && exit 1",
        "WRONG || true",
        "WRONG 2>&1 | grep -q minimum",
        "out=$(WRONG)",
        "set +e\nWRONG",
        "fails() { if \"$@\"; then exit 1; fi; }\nfails WRONG",
    ] {
        let repo = repo_with(&[("check.sh", &script.replace("WRONG", wrong))]);
        assert_eq!(repo.found("."), NOTHING, "{script}");
    }
    let repo = repo_with(&[(
        "check.sh",
        &format!("{wrong} | kubectl apply -f - || exit 1\n"),
    )]);
    assert_eq!(marked(&repo, "hpa-invalid").split(':').count(), 2);
}

#[test]
fn a_finding_points_at_the_value() {
    for (name, content, wanted) in [
        ("a.sh", "INSTALL \\\r\n  --set a=b,mode=of\r\n", "a.sh:2 of"),
        ("a.sh", "M='of'\nINSTALL --set mode=$M\n", "a.sh:1 of"),
        (
            "a.sh",
            "INSTALL -f - <<E\nx: $X\nmode: of\nE\n",
            "a.sh:3 of",
        ),
        (
            "Makefile",
            "M = of\nall:\n\t@INSTALL --set mode=$(M)\n",
            "Makefile:1 of",
        ),
        (
            ".gitlab-ci.yml",
            "a:\n  script:\n  - >\n    INSTALL\n    --set mode=of\n",
            ".gitlab-ci.yml:5 of",
        ),
    ] {
        let repo = repo_with(&[(name, content)]);
        add_vpa(&repo);
        assert_eq!(marked(&repo, "schema"), wanted);
        assert_eq!(repo.found(name), repo.found("."), "{name}");
    }
}

#[test]
fn a_fix_changes_only_a_value_that_is_written_in_its_command() {
    for (before, after) in [
        (
            "INSTALL -f - <<E\nmode: recreate\nE\n",
            "INSTALL -f - <<E\nmode: Recreate\nE\n",
        ),
        (
            "M=recreate\nINSTALL --set mode=$M\n",
            "M=recreate\nINSTALL --set mode=$M\n",
        ),
        ("INSTALL --set 'mode=off'\n", "INSTALL --set 'mode=off'\n"),
    ] {
        let repo = repo_with(&[("a.sh", before)]);
        add_vpa(&repo);
        repo.run("--fix .");
        assert_eq!(repo.read("a.sh"), after.replace("INSTALL", INSTALL));
    }
}

#[test]
fn a_remote_chart_is_not_checked_until_it_is_supplied() {
    let repo = Repo::new(&[
        ("repo/add.sh", "helm repo add shop https://charts.example\n"),
        (
            "repo/deploy.sh",
            "helm install a shop/web --version 1.0.0 --set hpa.min=9\n",
        ),
    ]);
    write_chart(&repo, "supplied/web", 1);
    assert_eq!(repo.not_checked("repo").len(), 1);
    let report = repo.report("--chart-dir supplied repo");
    assert_eq!(findings(&report)[0]["rule"], "hpa-invalid");
}

#[test]
fn a_makefile_is_followed() {
    assert_bounds(
        "Makefile",
        &[
            (
                "A = $(B)\nB := 7\nF := --set hpa.min=2\nF += \\\n  --set hpa.max=${A}\nall:\n\t-@INSTALL $(F)",
                "web 2-7",
            ),
            (
                "S ?= dev\nall:\n\tINSTALL -f stages/$(S).yaml",
                "web 2-5, web 3-30",
            ),
            (
                "ifeq ($(S),live)\nM = 9\nelse\nM = 4\nendif\nall:\n\tINSTALL --set hpa.max=$(M)",
                "web 1-4, web 1-9",
            ),
            (
                "deploy-%:\n\thelm install $* charts/web -f stages/$*.yaml",
                "dev 2-5, live 3-30",
            ),
            (
                "big: M = 9\nbig: all\nall:\n\tINSTALL --set hpa.max=$(M)",
                "web 1-9",
            ),
            (
                "define go\n\t@helm install $(1) charts/web --set hpa.max=$(2)\nendef\nall:\n\t$(call go,a,6)",
                "a 1-6",
            ),
            (
                "all:\n\tcd stages\n\tfor n in a b; do \\\n\t  helm install $$n charts/web; \\\n\tdone",
                "a 1-5, b 1-5",
            ),
            (
                "HELM ?= $(shell which helm)\nexport M = 8\nall:\n\t$(HELM) install a $(CURDIR)/charts/web --set hpa.max=$$M",
                "a 1-8",
            ),
            ("all:\n\t# INSTALL\n\t@echo INSTALL", ""),
        ],
    );
    let repo = repo_with(&[
        ("Makefile", "M = 7\ninclude make/*.mk\n"),
        ("make/deploy.mk", "all:\n\tINSTALL --set hpa.max=$(M)\n"),
    ]);
    assert_eq!(bounds(&repo), ["web 1-7"]);
}

#[test]
fn a_workflow_is_followed() {
    assert_bounds(".github/workflows/deploy.yml", &[
        ("env: {L: 2, H: 3}
jobs:
  a:
    env: {H: 4, R: web}
    steps:
    - run: echo \"L=3\" >> $GITHUB_ENV
    - env: {R: shop}
      working-directory: charts
      run: helm install ${{ env.R }} web --set hpa.min=$L,hpa.max=$H
    - run: helm install $R charts/web --set hpa.max=${{ secrets.H }}", "shop 3-4, web 1-?"),
        ("jobs:
  a:
    strategy:
      matrix:
        name: [a, b]
        max: [6, 7]
        exclude: [{name: b, max: 7}]
        include: [{name: a, min: 2}, {name: c, max: 8}]
    steps:
    - if: matrix.max != 6 || matrix.name == 'b'
      run: |
        helm install ${{ matrix.name }} charts/web \\
          --set hpa.max=${{ matrix.max }},hpa.min=${{ matrix.min || 4 }}", "a 2-7, b 4-6, c 4-8"),
        ("on:
  workflow_dispatch:
    inputs:
      stage: {}
jobs:
  a:
    steps:
    - run: INSTALL -f stages/${{ inputs.stage }}.yaml --set hpa.max=${{ inputs.stage == 'live' && 9 || 4 }}", "web 2-4, web 3-9"),
        ("jobs:
  a:
    steps:
    - {uses: actions/checkout@v4, with: {path: src}}
    - run: helm install web src/charts/web", "web 1-5"),
    ]);
    let repo = repo_with(&[
        (
            ".github/workflows/a.yml",
            "jobs:\n  a:\n    steps:\n    - {uses: ./ship, with: {chart: charts/web}}\n",
        ),
        (
            "ship/action.yml",
            "inputs:\n  chart: {}\n  max: {default: 6}\nruns:\n  steps:
  - shell: bash\n    run: helm install web ${{ inputs.chart }} --set hpa.max=${{ inputs.max }}\n",
        ),
    ]);
    assert_eq!(bounds(&repo), ["web 1-6"]);
}

#[test]
fn the_entries_of_a_matrix_never_meet() {
    let workflow = "jobs:\n  a:\n    strategy: {matrix: {name: [web, api]}}\n    steps:
    - run: helm install ${{ matrix.name }} charts/${{ matrix.name }} -n shop\n";
    let repo = repo_with(&[(".github/workflows/a.yml", workflow)]);
    write_chart(&repo, "charts/api", 1);
    let template = "charts/api/templates/hpa.yaml";
    repo.write(
        template,
        repo.read(template)
            .replace("name: {{ .Release.Name }}}", "name: web}"),
    );
    assert_eq!(repo.found("."), NOTHING);
    repo.write(".github/workflows/a.yml", "");
    repo.write(
        "a.sh",
        "for n in web api; do helm install $n charts/$n -n shop; done\n",
    );
    assert!(repo.found(".")[0].starts_with("multiple-horizontal-scalers"));
}

#[test]
fn gitlab_circleci_and_task_are_followed() {
    let repo = repo_with(&[
        (
            ".gitlab-ci.yml",
            "include: [{local: /.gitlab/ship.yml}]
variables: {MAX: $TOP, TOP: 6}
dev: {extends: .ship, variables: {NAME: dev}}
live:
  extends: [.ship]
  variables: {TOP: 9}
  parallel: {matrix: [{NAME: [a, b]}]}
",
        ),
        (
            ".gitlab/ship.yml",
            ".enter: {script: [cd charts]}
.ship:
  script:
  - !reference [.enter, script]
  - helm install $NAME web --set hpa.max=$MAX
",
        ),
    ]);
    assert_eq!(bounds(&repo), ["a 1-9", "b 1-9", "dev 1-6"]);
    assert_bounds(
        ".circleci/config.yml",
        &[(
            "commands:
  ship:
    parameters: {name: {type: string}}
    steps: [{run: 'helm install << parameters.name >> charts/web --set hpa.max=$MAX'}]
jobs:
  deploy:
    parameters: {stage: {type: string}}
    environment: {MAX: 7}
    steps: [checkout, {ship: {name: web-<< parameters.stage >>}}]
workflows:
  all:
    jobs: [{deploy: {matrix: {parameters: {stage: [a, b]}}}}]",
            "web-a 1-7, web-b 1-7",
        )],
    );
    assert_bounds(
        "Taskfile.yml",
        &[(
            "vars: {CHART: charts/web}
tasks:
  ship:
    vars: {MAX: '{{.MAX | default \"6\"}}'}
    cmds: ['helm install {{.NAME}} {{ .CHART }} --set hpa.max={{.MAX}}']
  all:
    cmds:
    - {task: ship, vars: {NAME: a}}
    - {task: ship, vars: {NAME: b, MAX: 8}}",
            "a 1-6, b 1-8",
        )],
    );
}

#[test]
fn no_release_passes_unmentioned() {
    for (name, content) in [
        ("a.sh", "helm install web $CHART\n"),
        ("a.sh", "helm install web ./absent\n"),
        ("a.sh", "if then (\nhelm install web charts/web\n"),
        ("Jenkinsfile", "sh 'helm upgrade web charts/web'\n"),
        ("justfile", "all:\n  helm upgrade web charts/web\n"),
        (
            "azure-pipelines.yml",
            "steps:\n- script: helm upgrade web charts/web\n",
        ),
        ("Tiltfile", "k8s_yaml(helm('charts/web'))\n"),
        (
            "skaffold.yaml",
            "deploy:\n  helm:\n    releases:\n    - chartPath: charts/web\n",
        ),
        (
            "play.yml",
            "- kubernetes.core.helm:\n    chart_ref: shop/web\n",
        ),
        (
            "k3s.yaml",
            "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: a}\n",
        ),
        ("main.tf.json", "{\"resource\": {\"helm_release\": {}}}\n"),
        ("app/index.ts", "new k8s.helm.v3.Release('web', {});\n"),
    ] {
        let repo = repo_with(&[(name, content), ("app/Pulumi.yaml", "name: app\n")]);
        let places = repo.not_checked(".");
        assert!(
            places.len() == 1 && places[0].contains(name),
            "{content}: {places:?}"
        );
    }
}

#[test]
fn a_hostile_script_ends_with_an_answer() {
    let nested = |open: &str, close: &str| format!("{}x{}", open.repeat(5000), close.repeat(5000));
    for (name, start) in [
        ("a.sh", nested("$(", ")")),
        ("a.sh", nested("${a:-", "}")),
        ("a.sh", nested("if x; then ", "; fi")),
        ("a.sh", nested("\"$(echo ", ")\"")),
        ("a.sh", format!("[[ {} ]]", nested("! ( ", " )"))),
        ("a.sh", format!("echo $(({}))", nested("(", ")"))),
        ("a.sh", "x && ".repeat(5000) + "x"),
        ("a.sh", "A=x\n".to_string() + &"A=$A$A\n".repeat(60)),
        (
            "a.sh",
            "A=(x)\n".to_string() + &"A+=(\"${A[@]}\")\n".repeat(60),
        ),
        (
            "a.sh",
            "f() { f; f; f; f; f; f; f; f; f; f; f; f; }; f".into(),
        ),
        ("Makefile", format!("A := {}\nall:", nested("$(", ")"))),
        ("Makefile", nested("ifdef A\n", "\nendif\n") + "all:"),
        ("Makefile", "A = $(A) $(call A)\nall:\n\t$(A)".into()),
    ] {
        let repo = repo_with(&[(name, &format!("{start}\n\thelm install web ./absent\n"))]);
        assert!(!repo.not_checked(".").is_empty(), "{}", &start[..20]);
    }
}

#[test]
fn a_test_or_a_preview_leaves_the_guesses_in_place() {
    for (name, script) in [
        ("e2e/up.sh", "INSTALL --set hpa.max=4"),
        ("show.sh", "helm template web charts/web --set hpa.max=4"),
        (
            "crds.sh",
            "helm template web charts/web -s crd.yaml | kubectl apply -f -",
        ),
    ] {
        let repo = repo_with(&[
            (name, script),
            ("charts/web/values-live.yaml", "hpa: {min: 9}\n"),
        ]);
        assert_eq!(repo.found(".").len(), 1, "{script}");
    }
}

#[test]
fn an_option_that_only_adds_a_flag_hides_no_value() {
    let script = r#"DEBUG=""
while [[ $# -gt 0 ]]; do
  case $1 in
    --debug) DEBUG="--debug"; shift ;;
    *) shift ;;
  esac
done
INSTALL -f stages/live.yaml $DEBUG
"#;
    let mut found = bounds(&repo_with(&[("deploy.sh", script)]));
    found.dedup();
    assert_eq!(found, ["web 3-30"]);
    let with_any_flags = script.replace(r#"DEBUG="--debug""#, r#"DEBUG="$2""#);
    let repo = repo_with(&[("deploy.sh", &with_any_flags)]);
    assert_eq!(repo.not_checked("."), ["deploy.sh:8"]);
}

#[test]
fn the_defaults_of_one_stage_do_not_hold_for_another() {
    let script = "INSTALL -f stages/${1:-dev}.yaml --set hpa.max=${2:-2}";
    let repo = repo_with(&[("deploy.sh", script)]);
    assert_eq!(repo.found("."), NOTHING);
    let mut found = bounds(&repo);
    found.dedup();
    assert_eq!(found, ["web 2-2", "web 3-?"]);
}

#[test]
fn a_setting_that_no_template_reads_is_reported() {
    let script = "INSTALL --set hpa.max=7 \\\n  --set hpa.maximum=8 --set image.tag=1 \\\n  --set hpa.minimum=2";
    let repo = repo_with(&[("deploy.sh", script)]);
    assert_eq!(repo.found("."), ["chart-value-unused@deploy.sh:2"]);
    repo.write(
        "deploy.sh",
        format!("{INSTALL} --set hpa.enabled=false,hpa.maximum=8"),
    );
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_bare_install_says_nothing_about_the_values_files_of_its_chart() {
    let repo = repo_with(&[
        ("deploy.sh", "INSTALL"),
        ("charts/web/values-old.yaml", "hpa: {min: 9, max: 7}"),
        ("charts/web/values-live.yaml", "hpa: {min: 2}"),
    ]);
    assert_eq!(
        repo.found("."),
        ["hpa-invalid@charts/web/values-old.yaml:1"]
    );
    repo.write(
        "deploy.sh",
        format!("{INSTALL} -f charts/web/values-live.yaml"),
    );
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn an_unknown_name_is_shown_without_its_mark() {
    let repo = repo_with(&[("deploy.sh", "helm install $NAME charts/web --set hpa.min=9")]);
    for arguments in ["--min-severity info .", "inventory ."] {
        let shown = repo.run(arguments).stdout;
        assert!(
            shown.contains("<unknown>") && !shown.contains("__unknown"),
            "{shown}"
        );
    }
}

#[test]
fn what_the_caller_or_an_unread_file_may_set_gives_no_error() {
    let sourcing = "MAX=4\nsource .env\nINSTALL --set hpa.min=6,hpa.max=$MAX";
    let makefile = "ARGS ?=\nup:\n\tINSTALL --set hpa.min=6 $(ARGS)";
    for (name, text) in [("deploy.sh", sourcing), ("Makefile", makefile)] {
        assert_eq!(repo_with(&[(name, text)]).found("."), NOTHING, "{name}");
        let known = text.replace("source .env", "").replace("?=", "=");
        assert_eq!(repo_with(&[(name, &known)]).found(".").len(), 1, "{name}");
    }
}

#[test]
fn an_excerpt_of_a_command_shows_no_password() {
    let script = "INSTALL --password hunter2 --set hpa.max=0 --description 'https://a.example/?token=hunter2'";
    let shown = repo_with(&[("deploy", script)]).run(".").stdout;
    assert!(
        shown.contains("hpa.max=0") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[test]
fn the_named_values_of_a_chart_that_is_not_fetched_are_not_checked() {
    let script = "helm install web oci://registry.example/web -f stages/live.yaml";
    let repo = repo_with(&[("deploy.sh", script)]);
    assert_eq!(repo.not_checked("stages/live.yaml"), ["deploy.sh:1"]);
    assert_eq!(repo.not_checked("stages/dev.yaml"), NOTHING);
}

#[test]
fn a_command_can_skip_the_values_schema() {
    let repo = repo_with(&[
        ("deploy.sh", "INSTALL --set size=large"),
        (
            "charts/web/values.schema.json",
            r#"{"properties": {"size": {"type": "integer"}}}"#,
        ),
    ]);
    assert_eq!(repo.found("."), ["chart-render-failed@deploy.sh:1"]);
    repo.write(
        "deploy.sh",
        format!("{INSTALL} --set size=large --skip-schema-validation"),
    );
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_release_with_values_out_of_sight_keeps_no_template_from_being_explored() {
    let repo = repo_with(&[("deploy.sh", r#"INSTALL "$@""#)]);
    let template = "charts/web/templates/hpa.yaml";
    repo.write(template, repo.read(template).replace("/v2", "/v2beta1"));
    repo.write(
        "charts/web/values.yaml",
        "hpa: {enabled: false, min: 1, max: 5}",
    );
    assert_eq!(
        repo.found("--explore-charts ."),
        [format!("api-version-removed@{template}:2")]
    );
}
