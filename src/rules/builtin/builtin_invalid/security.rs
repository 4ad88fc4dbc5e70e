//! Checks security contexts, the use of the host's namespaces, and the pod's operating system.

use super::pod_parts::{Pod, containers_by_name};
use super::syntax::{DNS_NAME, INNER_PATH, is_inner_path};
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
const SECCOMP_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
const APP_ARMOR_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";
/// The fields of either security context that a Windows pod may have.
const FOR_WINDOWS: [&str; 2] = ["windowsOptions", "runAsNonRoot"];

const SYSCTL: Syntax = syntax(
    "a sysctl name",
    |name| {
        let is_edge =
            |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
        let is_word = |word: &str| {
            word.starts_with(is_edge)
                && word.ends_with(is_edge)
                && word
                    .chars()
                    .all(|character| is_edge(character) || "-_".contains(character))
        };
        name.len() <= 253 && name.split(['.', '/']).all(is_word)
    },
    "join words of lower-case letters, digits, `-` and `_` with `.` or `/`",
);
const APP_ARMOR_NAME: Syntax = syntax(
    "a profile name",
    |name| (1..4096).contains(&name.len()) && name.trim() == name,
    "write the name without white space around it",
);
const WINDOWS_USER: Syntax = syntax(
    "a Windows user name",
    |name| {
        let (domain, user) = name.split_once('\\').unwrap_or(("", name));
        domain.len() < 256
            && user.len() <= 104
            && !user.trim_matches(['.', ' ']).is_empty()
            && !user.contains(|character: char| "\"/\\:;|=,+*?<>@[]".contains(character))
            && !name.contains(|character: char| character.is_ascii_control())
    },
    "write `USER` or `DOMAIN\\USER`, with at most 104 characters in the user's name",
);
const PROFILE_SYNTAX: &str = "write `runtime/default`, `unconfined` or `localhost/NAME`";
const SECCOMP_ANNOTATION: Syntax = syntax(
    "a seccomp profile",
    |profile| {
        matches!(profile, "runtime/default" | "docker/default" | "unconfined")
            || profile
                .strip_prefix("localhost/")
                .is_some_and(is_inner_path)
    },
    PROFILE_SYNTAX,
);
const APP_ARMOR_ANNOTATION: Syntax = syntax(
    "an AppArmor profile",
    |profile| {
        matches!(profile, "" | "runtime/default" | "unconfined")
            || profile.starts_with("localhost/")
    },
    PROFILE_SYNTAX,
);

/// Limits the checks on a field to the releases that keep it. Older ones drop it unread.
fn limit_to_kept(field: Field) -> Field {
    match field.key() {
        "hostUsers" | "seLinuxChangePolicy" | "supplementalGroupsPolicy" => field.since(33),
        "resources" => field.since(34),
        _ => field,
    }
}

pub fn check_pod(pod: &Pod) {
    let spec = pod.spec;
    let context = pod.spec.get("securityContext");
    for field in context.fields().map(limit_to_kept) {
        match field.key() {
            "fsGroup" => field.within(IDS),
            "supplementalGroups" => {
                for group in field.items() {
                    group.within(IDS);
                }
            }
            "fsGroupChangePolicy" => {
                field.among(&["OnRootMismatch", "Always"]);
            }
            "supplementalGroupsPolicy" => {
                field.among(&["Merge", "Strict"]);
            }
            "seLinuxChangePolicy" => {
                if field.among(&["Recursive", "MountOption"]) == Some("MountOption") {
                    field.value_added_in(37);
                }
            }
            "sysctls" => check_sysctls(spec, field),
            _ => check_common_field(field),
        }
    }
    if spec.get("shareProcessNamespace").is_true() && spec.get("hostPID").is_true() {
        spec.get("shareProcessNamespace")
            .refuse_beside(spec.get("hostPID"));
    }
    if limit_to_kept(spec.get("hostUsers")).bool_or(true) == Some(false) {
        let shared = ["hostNetwork", "hostPID", "hostIPC"]
            .into_iter()
            .map(|key| spec.get(key))
            .filter(|flag| flag.is_true());
        let devices = pod
            .containers()
            .map(|container| container.get("volumeDevices").since(34).optional());
        for field in shared.chain(devices) {
            field.forbid("with `hostUsers: false`");
        }
    }
    if let Some(os) = spec.get("os").set() {
        check_operating_system(pod, os.get("name").required());
    }
    check_host_processes(pod);
    check_profile_annotations(pod);
}

pub fn check_container(pod: &Pod, context: Field) {
    for field in context.fields() {
        check_common_field(field);
    }
    let mount = context.get("procMount").since(33);
    if mount.among(&["Default", "Unmasked"]) == Some("Unmasked")
        && pod.spec.get("hostUsers").bool_or(true) == Some(true)
    {
        mount.refuse(
            "an unmasked `/proc` needs a user namespace",
            "give the pod `hostUsers: false`",
        );
    }
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.bool_or(true) == Some(false) {
        let privileged = Some(context.get("privileged")).filter(|flag| flag.is_true());
        // The server recognizes this capability only with its `CAP_` prefix.
        let admin = context
            .at("capabilities.add")
            .items()
            .find(|capability| capability.is("CAP_SYS_ADMIN"));
        if let Some(cause) = privileged.or(admin) {
            let message =
                "privilege escalation cannot be off in a container that has every privilege";
            escalation.refuse_with(cause, "it gets them here", message, "remove one of the two");
        }
    }
}

/// Checks a field that the pod's and a container's security context both have.
fn check_common_field(field: Field) {
    match field.key() {
        "runAsUser" | "runAsGroup" => field.within(IDS),
        "seccompProfile" => check_profile(field, &INNER_PATH),
        "appArmorProfile" => check_profile(field, &APP_ARMOR_NAME),
        "windowsOptions" => {
            field.get("gmsaCredentialSpecName").check_syntax(&DNS_NAME);
            if let Some(credentials) = field.get("gmsaCredentialSpec").set() {
                credentials.required();
            }
            field.get("runAsUserName").check_syntax(&WINDOWS_USER);
        }
        _ => {}
    }
}

fn check_profile(profile: Field, names: &Syntax) {
    let name = profile.get("localhostProfile");
    match profile
        .get("type")
        .required()
        .among(&["RuntimeDefault", "Localhost", "Unconfined"])
    {
        Some("Localhost") if name.is_absent() => {
            name.required_when("with `type: Localhost`");
        }
        Some("Localhost") => name.check_syntax(names),
        Some(_) => name.forbid("without `type: Localhost`"),
        None => {}
    }
}

fn check_sysctls(spec: Field, sysctls: Field) {
    distinct(sysctls.each("name"), "sysctl");
    for name in sysctls.each("name") {
        name.required().check_syntax(&SYSCTL);
        let dotted = name.text().unwrap_or_default().replace('/', ".");
        let is_ipc = dotted.starts_with("fs.mqueue.")
            || dotted.strip_prefix("kernel.").is_some_and(|rest| {
                matches!(
                    rest,
                    "sem" | "shm" | "shmall" | "shmmax" | "shmmni" | "shm_rmid_forced"
                ) || matches!(rest, "msg" | "msgmax" | "msgmnb" | "msgmni")
            });
        for (is_affected, key) in [
            (dotted.starts_with("net."), "hostNetwork"),
            (is_ipc, "hostIPC"),
        ] {
            if is_affected && spec.get(key).is_true() {
                name.refuse(
                    format!("with `{key}`, this sysctl would change the node"),
                    "remove it",
                );
            }
        }
    }
}

fn check_operating_system(pod: &Pod, name: Field) {
    let contexts = pod
        .containers()
        .chain([pod.spec])
        .map(|container| container.get("securityContext"));
    match name.among(&["linux", "windows"]) {
        Some("linux") => {
            for context in contexts {
                context.get("windowsOptions").forbid("on a Linux pod");
            }
        }
        Some(_) => {
            let is_for_linux = |field: &Field| {
                !FOR_WINDOWS.contains(&field.key())
                    && (field.key() != "sysctls" || field.is_filled())
            };
            let own =
                ["hostUsers", "shareProcessNamespace", "resources"].map(|key| pod.spec.get(key));
            let shared = ["hostPID", "hostIPC"]
                .into_iter()
                .map(|key| pod.spec.get(key))
                .filter(|flag| flag.is_true());
            let fields = contexts
                .flat_map(Field::entries)
                .filter(is_for_linux)
                .chain(own)
                .chain(shared)
                .map(limit_to_kept);
            for field in fields {
                field.forbid("on a Windows pod");
            }
        }
        None => {}
    }
}

/// Checks Windows host processes. Either all the containers run as processes of the host, or none
/// does.
fn check_host_processes(pod: &Pod) {
    const PATH: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = pod.spec.at(PATH);
    let flags = pod
        .containers()
        .map(|container| container.at(PATH))
        .map(|own| if own.is_absent() { of_pod } else { own });
    let Some(first) = flags.clone().chain([of_pod]).find(|flag| flag.is_true()) else {
        return;
    };
    if let Some(other) = flags.chain(of_pod.set()).find(|flag| flag.is_off()) {
        let message = "`hostProcess` must be the same for the pod and all its containers";
        first.refuse_with(
            other,
            "it is off here",
            message,
            "set it once, in the pod's `securityContext`",
        );
    } else if pod.spec.get("hostNetwork").is_off() {
        first.refuse(
            "a host process needs the host's network",
            "give the pod `hostNetwork: true`",
        );
    }
}

/// Checks the annotations that Kubernetes had before the fields `seccompProfile` and
/// `appArmorProfile`.
fn check_profile_annotations(pod: &Pod) {
    let annotations = pod.metadata.get("annotations");
    if !annotations.is_set() {
        return;
    }
    let containers = containers_by_name(pod.spec);
    let of_container = |name, path| containers.get(name).map(|container| container.at(path));
    for annotation in annotations.entries() {
        let key = annotation.key();
        if key == SECCOMP_POD {
            annotation.check_syntax(&SECCOMP_ANNOTATION);
            check_same_profile(
                annotation,
                Some(pod.spec.at("securityContext.seccompProfile")),
            );
        } else if let Some(name) = key.strip_prefix(SECCOMP_CONTAINER) {
            annotation.check_syntax(&SECCOMP_ANNOTATION);
            check_same_profile(
                annotation,
                of_container(name, "securityContext.seccompProfile"),
            );
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_CONTAINER) {
            annotation.check_syntax(&APP_ARMOR_ANNOTATION);
            if containers.lacks(name) {
                annotation.refuse_key(
                    format!("the pod has no container `{name}`"),
                    "end the key with a container's name",
                );
            }
            // In a Pod object, a container with no profile of its own gets the annotation's. In a
            // template, it inherits the pod's.
            let inherited = pod.spec.at("securityContext.appArmorProfile");
            let own = of_container(name, "securityContext.appArmorProfile");
            check_same_profile(
                annotation,
                own.map(|own_profile| {
                    if own_profile.is_absent() && !pod.is_standalone {
                        inherited
                    } else {
                        own_profile
                    }
                }),
            );
        }
    }
}

/// Refuses an annotation that names another profile than the security context does.
fn check_same_profile<'a>(annotation: Field<'a>, profile: Option<Field<'a>>) {
    let Some((text, profile)) = annotation.text().zip(profile) else {
        return;
    };
    let differs = match profile.get("type").text() {
        Some("RuntimeDefault") => !matches!(text, "runtime/default" | "docker/default"),
        Some("Unconfined") => text != "unconfined",
        Some("Localhost") => text
            .strip_prefix("localhost/")
            .is_none_or(|name| profile.get("localhostProfile").is_not(name)),
        _ => false,
    };
    if differs {
        let message = format!(
            "this annotation and `{}` name different profiles",
            profile.key()
        );
        annotation.refuse_with(
            profile,
            "the other profile",
            message,
            "remove the annotation",
        );
    }
}
