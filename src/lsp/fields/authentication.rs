//! Describes each field of a TriggerAuthentication.

pub const FIELDS: &[(&str, &str)] = &[
    (
        "parameter",
        "The scaler's setting that gets this value, such as `password`.",
    ),
    (
        "secretTargetRef",
        "Settings from Secrets. A ClusterTriggerAuthentication reads them in KEDA's namespace.",
    ),
    ("secretTargetRef.name", "The Secret's name."),
    ("secretTargetRef.key", "The key in the Secret's data."),
    (
        "configMapTargetRef",
        "Settings from ConfigMaps. A ClusterTriggerAuthentication reads them in KEDA's namespace.",
    ),
    ("configMapTargetRef.name", "The ConfigMap's name."),
    ("configMapTargetRef.key", "The key in the ConfigMap's data."),
    (
        "env",
        "Settings from the environment of the scaled workload.",
    ),
    ("env.name", "The variable's name."),
    (
        "env.containerName",
        "The container that has the variable; the first by default.",
    ),
    (
        "filePath",
        "A file of settings that is mounted in KEDA's operator. Only a ClusterTriggerAuthentication may \
         have it.",
    ),
    (
        "boundServiceAccountToken",
        "Settings that are short-lived tokens of service accounts. KEDA needs the right to request them.",
    ),
    (
        "serviceAccountName",
        "The service account whose token KEDA requests.",
    ),
    (
        "podIdentity",
        "Signs in with an identity that the cloud gives to pods, and with no stored secret.",
    ),
    (
        "provider",
        "Whose identity service is used. `none` turns it off.",
    ),
    (
        "identityId",
        "The client id of the Azure identity, in place of that of KEDA's operator.",
    ),
    ("identityTenantId", "The Azure tenant of `identityId`."),
    (
        "identityAuthorityHost",
        "The Azure sign-in host for `identityTenantId`.",
    ),
    (
        "identityOwner",
        "For `aws`: whether the role is that of `keda`, the default, or of the `workload`. Not together \
         with `roleArn`.",
    ),
    ("roleArn", "The AWS role that KEDA assumes."),
    (
        "externalID",
        "The external id that the trust policy of `roleArn` asks for.",
    ),
    (
        "credentials",
        "How KEDA signs in to this store, if not by pod identity.",
    ),
    ("valueFrom", "Where the value is kept."),
    ("secretKeyRef", "One key of a Secret."),
    ("secretKeyRef.name", "The Secret's name."),
    ("secretKeyRef.key", "The key in the Secret's data."),
    ("clientId", "The id of the application that signs in."),
    (
        "clientSecret",
        "The secret with which the application signs in.",
    ),
    (
        "secrets",
        "The values to read from the store, each for one setting of the scaler.",
    ),
    ("secrets.name", "The secret's name in the store."),
    (
        "secrets.version",
        "The secret's version; the latest by default.",
    ),
    ("awsSecretManager", "Settings from AWS Secrets Manager."),
    (
        "awsSecretManager.region",
        "The AWS region that holds the secrets.",
    ),
    ("accessKey", "The id of the AWS access key."),
    ("accessSecretKey", "The secret of the AWS access key."),
    (
        "accessToken",
        "The session token of temporary AWS credentials.",
    ),
    (
        "secretKey",
        "The key to take from a secret that is JSON. Without it, the whole secret is the value.",
    ),
    ("versionId", "One version of the secret, by its id."),
    (
        "versionStage",
        "One version of the secret, by its label, such as `AWSCURRENT`.",
    ),
    ("azureKeyVault", "Settings from an Azure key vault."),
    ("vaultUri", "The vault's address."),
    ("tenantId", "The Azure tenant of the application."),
    (
        "cloud",
        "Which Azure cloud holds the vault, if not the public one.",
    ),
    (
        "cloud.type",
        "The cloud's name, or `Private` together with its two addresses.",
    ),
    (
        "activeDirectoryEndpoint",
        "The sign-in address of a private cloud.",
    ),
    (
        "keyVaultResourceURL",
        "The address for which a private cloud issues vault tokens.",
    ),
    (
        "gcpSecretManager",
        "Settings from Google Cloud's Secret Manager.",
    ),
    ("secrets.id", "The secret's id in the project."),
    ("hashiCorpVault", "Settings from HashiCorp Vault."),
    ("hashiCorpVault.address", "The Vault server's URL."),
    (
        "authentication",
        "Whether KEDA signs in with a Vault `token`, or with a `kubernetes` service account.",
    ),
    ("credential", "What KEDA signs in with."),
    (
        "credential.token",
        "A Vault token. Whoever can read this object can read the token.",
    ),
    (
        "credential.serviceAccount",
        "The path of a service account's token file in KEDA's operator.",
    ),
    (
        "hashiCorpVault.mount",
        "Where Vault's Kubernetes sign-in method is mounted.",
    ),
    (
        "hashiCorpVault.namespace",
        "The namespace in Vault, not in Kubernetes.",
    ),
    ("hashiCorpVault.role", "The Vault role to sign in as."),
    ("secrets.path", "The secret's path in Vault."),
    ("secrets.key", "The key in the secret's data."),
    (
        "secrets.type",
        "The engine that holds it: `secretV2`, `secret` or `pki`. Left out, KEDA tells the first two \
         apart itself.",
    ),
    (
        "pkiData",
        "The request for a certificate from the `pki` engine.",
    ),
    ("commonName", "The certificate's common name."),
    (
        "altNames",
        "Further host names or addresses of mail, separated by commas.",
    ),
    (
        "ipSans",
        "IP addresses for the certificate, separated by commas.",
    ),
    ("uriSans", "URIs for the certificate, separated by commas."),
    ("otherSans", "Other alternative names, each with its OID."),
    ("pkiData.ttl", "How long the certificate is valid."),
    (
        "pkiData.format",
        "The certificate's encoding, such as `pem`.",
    ),
    (
        "oauth2",
        "Gets a token from an OAuth 2 server, for the scalers that take one.",
    ),
    (
        "oauth2.type",
        "The grant. `clientCredentials` is the only one.",
    ),
    ("tokenUrl", "Where the token is requested."),
    ("tokenUrlParams", "Further parameters of the token request."),
    ("scopes", "The scopes to ask for."),
];
