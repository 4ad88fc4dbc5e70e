use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    severity: Error,
    summary: "A map has the same key twice",
    why: "kubectl keeps the last value and drops the first without a word; kustomize and Flux refuse the \
          file. A key that overrides one from a `<<` merge is fine.",
    example: &[
        VPA,
        r#"
   updatePolicy:
     updateMode: "Off"
-    updateMode: Recreate"#,
    ],
    checks: &[Check::Text(check)],
};

fn check(text: &Text, out: &mut Drafts) {
    let (content, source) = (text.file.content(), &text.file.source.text);
    for &(first, repeat) in &content.repeated_keys {
        let before = content.objects.partition_point(|object| object.origin().start <= repeat.start);
        // A template may keep only one of the two.
        let between = source.get(first.end as usize..repeat.start as usize).unwrap_or_default();
        let is_conditional = !text.is_stream() && (between.contains("{{") || between.contains("{%"));
        if content.objects[..before].last().is_some_and(|it| text.validates(it)) && !is_conditional {
            let mut draft = Draft::in_text(
                repeat,
                format!("the key `{}` appears twice in one map", &source[repeat.range()]),
            );
            draft.related.push((first, "this value is dropped".into()));
            out.push(draft.label("this one wins").help("remove one of them, or correct its indentation"));
        }
    }
}
