//! Reports a VPA that targets a CronJob whose pods have no labels.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "cronjob-no-pod-labels",
    severity: Error,
    summary: "The target CronJob has no pod labels",
    why: "A CronJob has no selector, so the VPA finds its pods by the labels of the pod template. \
          If the template has no labels, the VPA finds no pods.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: report}
 spec:
   targetRef: {apiVersion: batch/v1, kind: CronJob, name: report}
   updatePolicy: {updateMode: Initial}
 ---
 apiVersion: batch/v1
 kind: CronJob
 metadata: {name: report}
 spec:
   schedule: 0 3 * * *
   jobTemplate:
     spec:
       template:
+        metadata: {labels: {app: report}}
         spec:
           restartPolicy: Never
           containers: [{name: app, image: report}]"],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(_: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    if let Some((target, workload)) = neighbours.target.zip(
        neighbours
            .workload
            .filter(|workload| workload.kind() == "CronJob"),
    ) && let Some(template) = workload.template
        && workload
            .pod_labels()
            .is_none_or(|labels| !labels.unknown && labels.entries().next().is_none())
    {
        let draft = Draft::at(
            target.name_node,
            format!(
                "{} gives its pods no labels, so this VPA finds none",
                workload.describe()
            ),
        );
        let help = "add a label of its own at `spec.jobTemplate.spec.template.metadata.labels`";
        out.push(
            draft
                .related_to(template, "no `metadata.labels`")
                .help(help),
        );
    }
}
