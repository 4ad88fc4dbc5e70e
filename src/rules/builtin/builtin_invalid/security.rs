//! Security contexts, the host's namespaces and the pod's operating system.

use super::field::{Field, Syntax, syntax};
use super::lists::distinct;
use super::pod_parts::{Pod, containers_by_name};
use super::syntax::{DNS_NAME, INNER_PATH, is_inner_path};

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
const SECCOMP_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
const APP_ARMOR_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";
/// The fields of either security context that a Windows pod may have.
const FOR_WINDOWS: [&str; 2] = ["windowsOptions", "runAsNonRoot"];

const SYSCTL: Syntax = syntax(
    "a sysctl name",
    |it| {
        let is_edge = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
        let is_word = |word: &str| {
            word.starts_with(is_edge)
                && word.ends_with(is_edge)
                && word.chars().all(|it| is_edge(it) || "-_".contains(it))
        };
        it.len() <= 253 && it.split(['.', '/']).all(is_word)
    },
    "join words of lower-case letters, digits, `-` and `_` with `.` or `/`",
);
const APP_ARMOR_NAME: Syntax = syntax(
    "a profile name",
    |it| (1..4096).contains(&it.len()) && it.trim() == it,
    "write the name without white space around it",
);
const WINDOWS_USER: Syntax = syntax(
    "a Windows user name",
    |it| {
        let (domain, user) = it.split_once('\\').unwrap_or(("", it));
        domain.len() < 256
            && user.len() <= 104
            && !user.trim_matches(['.', ' ']).is_empty()
            && !user.contains(|it: char| "\"/\\:;|=,+*?<>@[]".contains(it))
            && !it.contains(|it: char| it.is_ascii_control())
    },
    "write `USER` or `DOMAIN\\USER`, with at most 104 characters in the user's name",
);
const PROFILE_SYNTAX: &str = "write `runtime/default`, `unconfined` or `localhost/NAME`";
const SECCOMP_ANNOTATION: Syntax = syntax(
    "a seccomp profile",
    |it| {
        matches!(it, "runtime/default" | "docker/default" | "unconfined")
            || it.strip_prefix("localhost/").is_some_and(is_inner_path)
    },
    PROFILE_SYNTAX,
);
const APP_ARMOR_ANNOTATION: Syntax = syntax(
    "an AppArmor profile",
    |it| matches!(it, "" | "runtime/default" | "unconfined") || it.starts_with("localhost/"),
    PROFILE_SYNTAX,
);

pub fn pod(pod: &Pod) {
    let (spec, context) = (pod.spec, pod.spec.get("securityContext"));
    for field in context.fields() {
        match field.key() {
            "fsGroup" => field.within(IDS),
            "supplementalGroups" => field.items().for_each(|it| it.within(IDS)),
            "fsGroupChangePolicy" => _ = field.among(&["OnRootMismatch", "Always"]),
            "supplementalGroupsPolicy" => _ = field.among(&["Merge", "Strict"]),
            // `MountOption` depends on a feature gate.
            "seLinuxChangePolicy" => _ = field.among(&["Recursive", "MountOption"]),
            "sysctls" => sysctls(spec, field),
            _ => common(field),
        }
    }
    if spec.get("shareProcessNamespace").is_true() && spec.get("hostPID").is_true() {
        spec.get("shareProcessNamespace")
            .refuse_beside(spec.get("hostPID"));
    }
    if spec.get("hostUsers").bool_or(true) == Some(false) {
        let shared = ["hostNetwork", "hostPID", "hostIPC"]
            .into_iter()
            .map(|key| spec.get(key))
            .filter(|it| it.is_true());
        let devices = pod
            .containers()
            .map(|it| it.get("volumeDevices").optional());
        shared
            .chain(devices)
            .for_each(|it| it.forbid("with `hostUsers: false`"));
    }
    if let Some(os) = spec.get("os").set() {
        operating_system(pod, os.get("name").required());
    }
    host_processes(pod);
    profile_annotations(pod);
}

pub fn container(pod: &Pod, context: Field) {
    context.fields().for_each(common);
    let mount = context.get("procMount");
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
        let privileged = Some(context.get("privileged")).filter(|it| it.is_true());
        // The server knows this capability only with its prefix.
        let admin = context
            .at("capabilities.add")
            .items()
            .find(|it| it.is("CAP_SYS_ADMIN"));
        if let Some(cause) = privileged.or(admin) {
            let message =
                "privilege escalation cannot be off in a container that has every privilege";
            escalation.refuse_with(cause, "it gets them here", message, "remove one of the two");
        }
    }
}

/// A field that both security contexts have.
fn common(field: Field) {
    match field.key() {
        "runAsUser" | "runAsGroup" => field.within(IDS),
        "seccompProfile" => profile(field, &INNER_PATH),
        "appArmorProfile" => profile(field, &APP_ARMOR_NAME),
        "windowsOptions" => {
            field.get("gmsaCredentialSpecName").shaped(&DNS_NAME);
            field.get("gmsaCredentialSpec").set().map(Field::required);
            field.get("runAsUserName").shaped(&WINDOWS_USER);
        }
        _ => {}
    }
}

fn profile(profile: Field, names: &Syntax) {
    let name = profile.get("localhostProfile");
    match profile
        .get("type")
        .required()
        .among(&["RuntimeDefault", "Localhost", "Unconfined"])
    {
        Some("Localhost") if name.is_absent() => _ = name.required_when("with `type: Localhost`"),
        Some("Localhost") => name.shaped(names),
        Some(_) => name.forbid("without `type: Localhost`"),
        None => {}
    }
}

fn sysctls(spec: Field, sysctls: Field) {
    distinct(sysctls.each("name"), "sysctl");
    for name in sysctls.each("name") {
        name.required().shaped(&SYSCTL);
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

fn operating_system(pod: &Pod, name: Field) {
    let contexts = pod
        .containers()
        .chain([pod.spec])
        .map(|it| it.get("securityContext"));
    match name.among(&["linux", "windows"]) {
        Some("linux") => contexts.for_each(|it| it.get("windowsOptions").forbid("on a Linux pod")),
        Some(_) => {
            let is_for_linux = |it: &Field| {
                !FOR_WINDOWS.contains(&it.key()) && (it.key() != "sysctls" || it.is_filled())
            };
            let own =
                ["hostUsers", "shareProcessNamespace", "resources"].map(|key| pod.spec.get(key));
            let shared = ["hostPID", "hostIPC"]
                .into_iter()
                .map(|key| pod.spec.get(key))
                .filter(|it| it.is_true());
            let fields = contexts
                .flat_map(Field::entries)
                .filter(is_for_linux)
                .chain(own)
                .chain(shared);
            fields.for_each(|it| it.forbid("on a Windows pod"));
        }
        None => {}
    }
}

/// On Windows, either all containers run as processes of the host or none does.
fn host_processes(pod: &Pod) {
    const PATH: &str = "securityContext.windowsOptions.hostProcess";
    let of_pod = pod.spec.at(PATH);
    let flags = pod
        .containers()
        .map(|it| it.at(PATH))
        .map(|own| if own.is_absent() { of_pod } else { own });
    let Some(first) = flags.clone().chain([of_pod]).find(|it| it.is_true()) else {
        return;
    };
    if let Some(other) = flags.chain(of_pod.set()).find(|it| it.is_off()) {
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

/// The annotations that came before `seccompProfile` and `appArmorProfile`.
fn profile_annotations(pod: &Pod) {
    let annotations = pod.metadata.get("annotations");
    if !annotations.is_set() {
        return;
    }
    let containers = containers_by_name(pod.spec);
    let of_container = |name, path| containers.get(name).map(|it| it.at(path));
    for annotation in annotations.entries() {
        let key = annotation.key();
        if key == SECCOMP_POD {
            annotation.shaped(&SECCOMP_ANNOTATION);
            agrees_with(
                annotation,
                Some(pod.spec.at("securityContext.seccompProfile")),
            );
        } else if let Some(name) = key.strip_prefix(SECCOMP_CONTAINER) {
            annotation.shaped(&SECCOMP_ANNOTATION);
            agrees_with(
                annotation,
                of_container(name, "securityContext.seccompProfile"),
            );
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_CONTAINER) {
            annotation.shaped(&APP_ARMOR_ANNOTATION);
            if containers.lacks(name) {
                annotation.refuse_key(
                    format!("the pod has no container `{name}`"),
                    "end the key with a container's name",
                );
            }
            // In a Pod, the annotation itself becomes the container's profile if that has none.
            let inherited = pod.spec.at("securityContext.appArmorProfile");
            let own = of_container(name, "securityContext.appArmorProfile");
            agrees_with(
                annotation,
                own.map(|it| {
                    if it.is_absent() && !pod.is_standalone {
                        inherited
                    } else {
                        it
                    }
                }),
            );
        }
    }
}

fn agrees_with<'a>(annotation: Field<'a>, profile: Option<Field<'a>>) {
    let Some((text, profile)) = annotation.text().zip(profile) else {
        return;
    };
    let differs = match profile.get("type").text() {
        Some("RuntimeDefault") => !matches!(text, "runtime/default" | "docker/default"),
        Some("Unconfined") => text != "unconfined",
        Some("Localhost") => text
            .strip_prefix("localhost/")
            .is_none_or(|it| profile.get("localhostProfile").is_not(it)),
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
