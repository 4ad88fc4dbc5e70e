//! Reports a VPA that may evict the running pods of a Job or a CronJob.

use crate::rules::prelude::*;
use crate::rules::shared::replicas::updater_minimum;

pub static RULE: Rule = Rule {
    id: "job-eviction",
    severity: Info,
    summary: "The updater may evict a Job's pods in the middle of their work",
    why: "If a Job runs at least as many pods in parallel as the updater's minimum replica count, \
          the updater evicts them like those of any other workload. There is no need for that, \
          because each new run gets the recommendation anyway.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: import}
 spec:
   targetRef: {apiVersion: batch/v1, kind: Job, name: import}
-  updatePolicy: {updateMode: Recreate}
+  updatePolicy: {updateMode: Initial}
 ---
 apiVersion: batch/v1
 kind: Job
 metadata: {name: import}
 spec:
   parallelism: 4
   template:
     spec:
       restartPolicy: Never
       containers: [{name: app, image: import}]"],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let evicts = matches!(
        vpa.mode,
        UpdateMode::Recreate | UpdateMode::InPlaceOrRecreate
    );
    let Some(job) = neighbours
        .workload
        .filter(|workload| evicts && workload.is_job())
    else {
        return;
    };
    let node = job
        .object
        .node
        .at("spec.parallelism")
        .or(job.object.node.at("spec.jobTemplate.spec.parallelism"));
    if node
        .map_or(Some(1), Node::as_int)
        .zip(updater_minimum(vpa, neighbours))
        .is_some_and(|(pods, minimum)| pods >= minimum)
    {
        let draft = Draft::at(
            vpa.anchor(),
            format!("the updater may evict running pods of {}", job.describe()),
        );
        out.push(
            draft
                .related_to(
                    node.unwrap_or(job.object.name_node()),
                    "enough pods for it to act",
                )
                .help("use `updateMode: Initial`"),
        );
    }
}
