//! Lists every rule. Each rule has one file in the folder of its family, and one line in the
//! registry below.

mod alternatives;
mod draft;
mod example;
mod neighbours;
mod prelude;
mod repair;
mod rule;
mod subject;

/// Holds the code that several rules have in common.
mod shared {
    pub mod budgets;
    pub mod cel_functions;
    pub mod conflict;
    pub mod crd_fields;
    pub mod http_scalers;
    pub mod karpenter_labels;
    pub mod keda_triggers;
    pub mod like_names;
    pub mod limit_ranges;
    pub mod release_scope;
    pub mod replicas;
    pub mod sidecars;
    pub mod validator;
    pub mod webhook_client;
}

pub use draft::{Draft, Masking};
pub use neighbours::Neighbours;
pub use repair::Repair;
pub use rule::{Check, Claim, Family, Rule, Side, Stage};
pub use shared::conflict::colliding_resources;
pub use subject::{Subject, Text, UnitView};

/// Declares the rules' modules and lists the rules. The manual shows them in this order, which has
/// no effect on the findings.
macro_rules! registry {
    ($($family:ident $title:literal { $($rule:ident,)* })*) => {
        $(pub mod $family { $(pub mod $rule;)* })*
        pub static FAMILIES: &[Family] = &[$(Family { title: $title, rules: &[$(&$family::$rule::RULE),*] }),*];
    };
}

registry! {
    input "The input" {
        yaml_syntax,
        input_limit,
        not_checked,
        duplicate_key,
        missing_schema,
        prohibited_kind,
        not_deployed,
        kustomize_broken,
        unused_silence,
    }
    server "Refused by the API server" {
        schema,
        unknown_field,
        yaml_boolean_mode,
        quantity_unquoted_float,
        api_version_removed,
        deprecated,
        invalid_metadata,
        cel,
        admission_policy,
    }
    builtin "Built-in kinds" {
        builtin_invalid,
    }
    webhook "Refused by the VPA webhook" {
        update_mode_required,
        min_replicas_positive,
        container_name_required,
        quantity_precision,
        min_exceeds_max,
        mode_off_controlled_values,
        too_many_recommenders,
        value_out_of_range,
        feature_unavailable,
    }
    target "The target of any autoscaler" {
        target_kind_case,
        target_kind_unsupported,
        target_api_version,
        target_mismatch,
        target_not_found,
        selector_overlap,
    }
    vpa "Accepted but wrong: one VPA" {
        target_name_invalid,
        container_name_pattern,
        duplicate_container_policy,
        policy_no_inheritance,
        unsupported_resource,
        controls_nothing,
        quantity_suspicious,
        ineffective_setting,
        eviction_requirements_unsatisfiable,
        startup_boost_ineffective,
        update_mode_auto,
        update_mode_implicit,
        unknown_recommender,
        vpa_status,
    }
    workload "A VPA with its workload" {
        target_not_topmost,
        cronjob_no_pod_labels,
        container_not_found,
        container_is_init,
        container_not_covered,
        replicas_below_min,
        pdb_blocks_eviction,
        requests_only_capped,
        limit_ratio,
        limitrange_conflict,
        pod_level_resources,
        in_place_qos_change,
        job_eviction,
    }
    horizontal "HPA and KEDA" {
        hpa_invalid,
        keda_invalid,
        keda_trigger_invalid,
        keda_trigger_unknown_key,
        keda_trigger_ineffective,
        keda_auth_mismatch,
        hpa_missing_request,
        replicas_with_scaler,
        pdb_blocks_drain,
        single_node_volume,
        quota_below_maximum,
    }
    overlap "Between autoscalers" {
        hpa_conflict,
        keda_conflict,
        hpa_shared_resource,
        duplicate_target,
        multiple_horizontal_scalers,
        duplicate_object,
    }
    chart "Helm charts" {
        chart_render_failed,
        chart_value_unused,
    }
    install "The VPA install" {
        install_no_recommender,
        install_updater_without_admission,
        install_replicas_without_leader,
        install_prometheus_address,
        install_invalid_flag,
        install_invalid_value,
    }
    crd "CustomResourceDefinitions" {
        crd_invalid,
        crd_prunes_field,
        crd_untyped_preserve,
    }
    stack "Karpenter and kro" {
        karpenter_budget,
        karpenter_duration,
        karpenter_node_class,
        karpenter_invalid,
        karpenter_pod_label,
        kro_unknown_reference,
        kro_owns_namespace,
    }
}

pub fn all() -> impl Iterator<Item = &'static Rule> + Clone {
    FAMILIES
        .iter()
        .flat_map(|family| family.rules.iter().copied())
}

/// Finds a rule by its id. If there is no such rule, the error suggests the nearest id.
pub fn named(id: &str) -> Result<&'static Rule, String> {
    all().find(|rule| rule.id == id).ok_or_else(|| {
        let help = match crate::suggest::nearest(id, all().map(|rule| rule.id)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`vpalint rules` lists them".into(),
        };
        format!("there is no rule `{id}`; {help}")
    })
}
