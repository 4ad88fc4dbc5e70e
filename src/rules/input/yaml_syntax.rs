use crate::rules::prelude::*;
use crate::yaml::Problem;

pub static RULE: Rule = Rule {
    id: "yaml-syntax",
    severity: Error,
    summary: "The text does not parse as kubectl parses it",
    why: "kubectl stops at a document that does not parse. Repositories hold much YAML that is no manifest, \
          so a file is reported only if it declares a validated kind or group and is no template. On \
          standard input every syntax error counts.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
-      - containerName: *
+      - containerName: "*""#,
    ],
    checks: &[Check::Text(check)],
};

fn check(text: &Text, out: &mut Drafts) {
    let errors = &text.file.content().errors;
    if errors.is_empty() || !text.is_checked() {
        return;
    }
    for error in errors {
        let Problem::Syntax(why) = &error.problem else { continue };
        let source = &text.file.source;
        let line = &source.text[source.line_range(source.line_index(error.span.start as usize))];
        let help = if line.starts_with('\t') || line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces; YAML allows no tab there"
        } else if line.trim_end().ends_with(": *") {
            "a bare `*` starts an alias; write \"*\""
        } else if line.contains("{{") {
            "render the template first, or quote the value"
        } else {
            "check the indentation, quotes and brackets here and just above"
        };
        out.push(Draft::in_text(error.span, why).help(help).refused_by(Kubectl));
    }
}
