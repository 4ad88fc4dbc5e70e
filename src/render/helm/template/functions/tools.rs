//! Says which functions each tool gives to its templates.

use std::sync::LazyLock;

use super::function::Function;
use super::function::Parameter::{Any, Int, Str};
use super::set::FunctionSet;
use super::{
    comparisons, conditions, dates, decimals, dicts, encoding, formats, layout, letter_case, lists,
    merge, numbers, passwords, paths, patterns, strings, types, urls, version,
};

const SPRIG: [&[Function]; 20] = [
    comparisons::FUNCTIONS,
    conditions::FUNCTIONS,
    dates::FUNCTIONS,
    decimals::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    formats::SPRIG,
    layout::FUNCTIONS,
    letter_case::FUNCTIONS,
    lists::FUNCTIONS,
    merge::FUNCTIONS,
    numbers::FUNCTIONS,
    passwords::FUNCTIONS,
    paths::FUNCTIONS,
    patterns::FUNCTIONS,
    strings::FUNCTIONS,
    types::FUNCTIONS,
    urls::FUNCTIONS,
    version::FUNCTIONS,
    UNKNOWABLE,
];

/// These depend on chance, the clock, the environment or the network, or they make certificates.
const UNKNOWABLE: &[Function] = &[
    Function::unknown("now", &[]).also(&["uuidv4"]),
    Function::unknown("ago", &[Any]),
    Function::unknown("randAlphaNum", &[Int]).also(&[
        "randAlpha",
        "randAscii",
        "randNumeric",
        "randBytes",
    ]),
    Function::unknown("randInt", &[Int, Int]),
    Function::unknown("shuffle", &[Str]).also(&["bcrypt", "genPrivateKey"]),
    Function::unknown("env", &[Str]).also(&["expandenv", "getHostByName"]),
    Function::unknown("htpasswd", &[Str, Str]).also(&["encryptAES", "buildCustomCert"]),
    Function::unknown("genCA", &[Str, Int]),
    Function::unknown("genCAWithKey", &[Str, Int, Str]),
    Function::unknown("genSelfSignedCert", &[Str, Any, Any, Int]),
    Function::unknown("genSelfSignedCertWithKey", &[Str, Any, Any, Int, Str]),
    Function::unknown("genSignedCert", &[Str, Any, Any, Int, Any]),
    Function::unknown("genSignedCertWithKey", &[Str, Any, Any, Int, Any, Str]),
];

const HELM: &[Function] = &[
    // The executor runs these two itself, since they run templates.
    Function::unknown("include", &[Str, Any]).also(&["tpl"]),
    Function::new("required", &[Str, Any], conditions::required).taking_unknowns(),
    Function::unknown("lookup", &[Str, Str, Str, Str]),
    // Helm has these only after 4.2, and nothing says which release renders a chart.
    Function::unknown("mustToDuration", &[Any]).also(&[
        "durationNanoseconds",
        "durationMicroseconds",
        "durationMilliseconds",
        "durationSeconds",
        "durationMinutes",
        "durationHours",
        "durationDays",
        "durationWeeks",
    ]),
    Function::unknown("durationRoundTo", &[Any, Any]).also(&["durationTruncateTo"]),
];

const ARGO_CD: &[Function] = &[
    Function::unknown("normalize", &[Str]),
    Function::unknown("slugify", &[]).variadic(Any),
    Function::unknown("tpl", &[Str, Any]),
];

impl FunctionSet {
    /// Gives the functions of Go's `text/template` and of Sprig, on which each tool builds.
    pub fn sprig() -> FunctionSet {
        SPRIG
            .into_iter()
            .fold(FunctionSet::default(), FunctionSet::with)
    }

    pub fn helm() -> &'static FunctionSet {
        static SET: LazyLock<FunctionSet> = LazyLock::new(|| {
            FunctionSet::sprig()
                .without(&["env", "expandenv"])
                .with(formats::YAML)
                .with(formats::HELM)
                .with(HELM)
        });
        &SET
    }

    /// Gives the functions of an Argo CD ApplicationSet's templates.
    pub fn argo_cd() -> &'static FunctionSet {
        static SET: LazyLock<FunctionSet> = LazyLock::new(|| {
            FunctionSet::sprig()
                .without(&["env", "expandenv", "getHostByName"])
                .with(formats::YAML)
                .with(ARGO_CD)
        });
        &SET
    }
}
