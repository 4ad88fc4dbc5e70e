//! Checks CertificateSigningRequests and ClusterTrustBundles, and the volume projections that hand
//! certificates to a pod. What is inside a PEM block is not checked.

use super::config::decode;
use super::labels;
use super::syntax::FILE_PATH;
use crate::model::{is_dns_label, is_dns_subdomain};
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

const SIGNER: Syntax = syntax(
    "a signer's name",
    |name| {
        name.split_once('/').is_some_and(|(domain, path)| {
            name.len() <= 571
                && domain.len() <= 253
                && domain.contains('.')
                && domain.split('.').all(is_dns_label)
                && path.split('.').all(is_dns_subdomain)
        })
    },
    "write a domain and a name, such as `example.com/signer`",
);

const USAGES: &[&str] = &[
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];
const KEY_TYPES: &[&str] = &[
    "RSA3072",
    "RSA4096",
    "ECDSAP256",
    "ECDSAP384",
    "ECDSAP521",
    "ED25519",
];
const DAY_SECONDS: i64 = 24 * 60 * 60;

pub fn check_signing_request(spec: Field) {
    let spec = spec.required();
    let request = spec.get("request").required();
    if let Some(bytes) = decode(request)
        && !String::from_utf8_lossy(&bytes).contains("-----BEGIN CERTIFICATE REQUEST-----")
    {
        request.refuse(
            "`request` holds no PEM block of the type `CERTIFICATE REQUEST`",
            "encode the output of `openssl req -new` in base64",
        );
    }
    let signer = spec.get("signerName").required();
    signer.check_syntax(&SIGNER);
    if signer.is("kubernetes.io/legacy-unknown") {
        signer.refuse(
            "a new request cannot name the legacy signer",
            "name a signer such as `kubernetes.io/kube-apiserver-client`",
        );
    }
    spec.get("expirationSeconds").at_least(600);
    let usages = spec.get("usages").required();
    distinct(usages.items(), "usage");
    for usage in usages.items() {
        usage.among(USAGES);
    }
}

pub fn check_trust_bundle(root: Field) {
    let signer = root.at("spec.signerName");
    signer.optional().check_syntax(&SIGNER);
    if let Some(signer) = signer.text() {
        check_bundle_name(root.at("metadata.name").optional(), signer);
    }
    let bundle = root.at("spec.trustBundle").required();
    bundle.at_most_bytes(1 << 20);
    if let Some(text) = bundle.text()
        && !text.contains("-----BEGIN CERTIFICATE-----")
    {
        bundle.refuse(
            "`trustBundle` holds no PEM block of the type `CERTIFICATE`",
            "write the certificates in PEM, without a further layer of base64",
        );
    }
}

/// Checks the name of a bundle, which starts with the name of its signer if it has one.
fn check_bundle_name(name: Field, signer: &str) {
    let prefix = match signer {
        "" => String::new(),
        _ => format!("{}:", signer.replace('/', ":")),
    };
    if let Some(text) = name.text()
        && !text.strip_prefix(&prefix).is_some_and(is_dns_subdomain)
    {
        name.refuse(
            format!("`{text}` is not a name for this bundle"),
            format!("write `{prefix}NAME`, with lower-case letters, digits, `-` and `.` in NAME"),
        );
    }
}

/// Checks a `clusterTrustBundle` projection, and gives the path of its file.
pub fn check_bundle_projection(source: Field) -> Field {
    match source.one_of(&["name", "signerName"]) {
        Some(name) if name.key() == "name" => {
            name.required();
            source.get("labelSelector").refuse_beside(name);
        }
        Some(signer) => signer.check_syntax(&SIGNER),
        None => {}
    }
    labels::check_selector(source.get("labelSelector"));
    let path = source.get("path").required();
    path.check_syntax(&FILE_PATH);
    path
}

/// Checks a `podCertificate` projection, and gives the paths of its files.
pub fn check_certificate_projection(source: Field) -> [Field; 3] {
    let signer = source.get("signerName").required();
    signer.check_syntax(&SIGNER);
    source.get("keyType").required().among(KEY_TYPES);
    let domain = signer.text().and_then(|name| name.split('/').next());
    let is_own = domain.is_some_and(|name| format!(".{name}").ends_with(".kubernetes.io"));
    let most_days = if is_own { 1 } else { 91 };
    let lifetime = source.get("maxExpirationSeconds");
    lifetime.within(3600..=most_days * DAY_SECONDS);
    let paths =
        ["credentialBundlePath", "keyPath", "certificateChainPath"].map(|key| source.get(key));
    if paths.iter().all(|path| path.is_blank()) {
        paths[0].required_when("without `keyPath` or `certificateChainPath`");
    }
    for path in paths {
        path.optional().check_syntax(&FILE_PATH);
    }
    paths
}
