//! Holds the openings that the examples of many rules share. Each ends at a place where an example
//! can add its own lines.
//!
//! A rule's example is a diff: the `-` lines make it fail, and the `+` lines make it pass. A `#
//! file: NAME` line starts another file.

/// Starts the next document of the same file.
pub const NEXT: &str = " ---";

pub const VPA: &str = "
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
   targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}";

pub const HPA: &str = "
 apiVersion: autoscaling/v2
 kind: HorizontalPodAutoscaler
 metadata: {name: web}
 spec:
   scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
   maxReplicas: 10";

pub const SCALED_OBJECT: &str = "
 apiVersion: keda.sh/v1alpha1
 kind: ScaledObject
 metadata: {name: web}
 spec:
   scaleTargetRef: {name: web}
   minReplicaCount: 2";

pub const DEPLOYMENT: &str = "
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
   replicas: 3
   selector: {matchLabels: {app: web}}
   template:
     metadata: {labels: {app: web}}
     spec:
       containers:
         - name: app
           image: web";

pub const RELEASE: &str = "
 apiVersion: helm.toolkit.fluxcd.io/v2
 kind: HelmRelease
 metadata: {name: vpa}
 spec:
   chart:
     spec:
       chart: vpa
       version: 5.0.0
       sourceRef: {kind: HelmRepository, name: fairwinds}
   values:";

pub const CRD: &str = "
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: apps.example.com}
 spec:
   group: example.com
   scope: Namespaced
   names: {kind: App, plural: apps}
   versions:
     - name: v1
       served: true
       storage: true
       schema:
         openAPIV3Schema:
           type: object
           properties:";

pub const NODE_POOL: &str = "
 apiVersion: karpenter.sh/v1
 kind: NodePool
 metadata: {name: general}
 spec:
   template:
     spec:
       requirements: []
       nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}";

pub const CHART: &str = "
 # file: web/Chart.yaml
 apiVersion: v2
 name: web
 version: 1.0.0";
